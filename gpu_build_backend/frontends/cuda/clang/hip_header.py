"""Adapts AMD's device header, so that host code may use the types that hipcc offers to it.

The header is made for HIP's run-time compiler, which has no host code. So there vector types, dim3,
half types and complex numbers are for the device alone.
"""

from __future__ import annotations

import re
from pathlib import Path

from gpu_build_backend.backends.amd import toolkit
from gpu_build_backend.engine.workspace import Workspace

_NAME = "hiprtc_runtime.h"
_FOR_DEVICE = b"__attribute__((device))"
_FOR_BOTH = b"__attribute__((host, device))"
# In these parts of the header, the macros for host and device have already been expanded.
_EXPANDED_PARTS = re.compile(
    rb"""struct\ HIP_vector_base; .*? \bmake_double4\b
       | struct\ dim3\ \{ .*? \bdim3\(
       | struct\ hip_bfloat16\b .*? \#define\ __device__""",
    re.VERBOSE | re.DOTALL,
)
_MACRO = b"#define __HOST_DEVICE__ "


def folder(space: Workspace) -> str:
    original = Path(toolkit.hip_header(space), _NAME)

    def make() -> dict[str, bytes]:
        return {_NAME: _for_both_sides(original.read_bytes())}

    key = "hip-system-for-host" if space.options.system else "hip-for-host"
    return space.link("hip-for-host", space.shared_files(key, make, cached=False))


def _for_both_sides(text: bytes) -> bytes:
    text = _EXPANDED_PARTS.sub(lambda part: part[0].replace(_FOR_DEVICE, _FOR_BOTH), text)
    return text.replace(_MACRO + b"__device__", _MACRO + b"__host__ __device__")
