"""Lets a .cu source include hip/ headers. From AMD's own header it gets only what CUDA lacks."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from gpu_build_backend.engine.workspace import ToolError, Workspace
from gpu_build_backend.frontends.cuda import common
from gpu_build_backend.frontends.cuda.includes import forwarding_headers
from gpu_build_backend.frontends.files import as_argument, code_of
from gpu_build_backend.model.options import Options

_HEADER = re.compile(rb"\bhip/\w+\.h\b")
_BEHIND_EVERY_HEADER = "amd/hip_in_cuda.h"
_RAW_HALF = re.compile(rb"\b__(?:nv_)?half_raw\b")
_NATIVE_HALF = re.compile(rb"\b_Float16|(?:\.|->)\s*data\b(?!\s*\()")

# AMD's header defines these for a whole wavefront, or takes a name that a source may want.
_LEFT_FREE = """
    __lane_id __lanemask_lt __lanemask_gt __lanemask_eq __smid __match_any __match_all lane_mask
    uchar ullong ucharHolder uchar2Holder powi powif unsafeAtomicAdd safeAtomicAdd texture
""".split()
_GLOBAL_NAME = re.compile(r"(?m)^.-DeclarationName '(\w+)'$")
# The compiler or the device libraries define these, and both headers mean the same by them.
_SHARED = re.compile(r"__(builtin|hip_atomic|atomic|ocml|ockl)_|(__u?int128_t|printf|std)$")


def mentions_a_header(files: Mapping[str, bytes], options: Options) -> bool:
    """Return whether the text names a hip/ header in any branch.

    AMD's header is downloaded only if it does.
    """
    return bool(_HEADER.search(_code(files, options)))


def includes_a_header(space: Workspace, clang: list[str | Path], source: str) -> bool:
    """Return whether the preprocessor includes a hip/ header in a branch that it takes."""
    if not mentions_a_header(space.job.files, space.options):
        return False
    try:
        headers = space.run("clang", *clang, "-E", "-H", as_argument(source), "-o", ".out/asked")
    except ToolError as error:
        headers = str(error)  # the compile that follows reports the fault
    return _BEHIND_EVERY_HEADER in headers


def fills_raw_half_by_value(files: Mapping[str, bytes], options: Options) -> bool:
    """Return whether the source may put a _Float16 into a __half_raw.

    HIP allows that, whereas CUDA's __half_raw holds only the bits.
    """
    code = _code(files, options)
    return bool(_RAW_HALF.search(code) and _NATIVE_HALF.search(code))


def _code(files: Mapping[str, bytes], options: Options) -> bytes:
    texts = [code_of(text) for name, text in files.items() if not name.endswith(common.HIP_SUFFIX)]
    settings = (*options.defines, *options.cuda_flags, *options.hip_flags)
    return b"\n".join([*texts, *map(str.encode, settings)])


def renaming_headers(space: Workspace, clang: list[str | Path]) -> str:
    """Return the folder with the two headers that hide and restore CUDA's names.

    amd/hip_header.h includes them. `clang` is a command that reads our prelude.
    """

    def make() -> dict[str, bytes]:
        names = sorted({*_our_names(space, clang), *_LEFT_FREE})
        hide = "".join(f"#define {name} __hip_own_{name}\n" for name in names)
        show = "".join(f"#undef {name}\n" for name in names)
        return {"hide_cuda_names.h": hide.encode(), "show_cuda_names.h": show.encode()}

    return space.link("renamed", space.shared_files("hip-renamed", make, cached=False))


def _our_names(space: Workspace, clang: list[str | Path]) -> list[str]:
    """Return the global names that our headers declare. Clang lists them, since macros make many."""
    source = Path(".out/names.cu")
    source.write_text(
        "".join(f"#include <cuda/{name}>\n" for name in forwarding_headers.CUDA_HEADERS)
    )
    listing = space.run("clang", *clang, "-fsyntax-only", "-Xclang", "-ast-dump-lookups", source)
    return [name for name in _GLOBAL_NAME.findall(listing) if not _SHARED.match(name)]
