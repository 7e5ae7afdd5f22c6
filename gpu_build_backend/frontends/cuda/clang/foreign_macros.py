"""Hides from a .cu source the macros that clang has and nvcc lacks.

A source that saw them would take its branch for ROCm, which may count on warps of 64 or on hipBLAS.
Our prelude is read first, and may still test them.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from gpu_build_backend.backends.amd import targets
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.frontends.cuda import user_macros
from gpu_build_backend.model.target import Target

OF_THE_CPU = ("__NVPTX__", "__PTX__")
_OF_HIP = """
    __HIP__ __HIPCC__ __HIPCC_RTC__ __HIP_DEVICE_COMPILE__ __HIP_PLATFORM_AMD__ __HIP_PLATFORM_HCC__
    __HIP_NO_IMAGE_SUPPORT __HIP_NO_IMAGE_SUPPORT__ __AMD__ __AMDGPU__ __AMDGCN__ __AMDGCN_CUMODE__
    __AMDGCN_UNSAFE_FP_ATOMICS__ __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__
    __amdgcn_processor__ __amdgcn_target_id__ __HAS_FMAF__ FP_FAST_FMA FP_FAST_FMAF
""".split()
_FAMILIES = [f"__GFX{generation}__" for generation in range(6, 14)]
_HEADER = ".out/only_cudas_macros.h"


def of_amd(target: Target) -> list[str]:
    chip = targets.chip(target).replace("-", "_")
    return [*_OF_HIP, *_FAMILIES, f"__{chip}__"]


def hiding_flags(space: Workspace, names: Iterable[str]) -> list[str]:
    """Return the flags that undefine these macros, except those that the settings define."""
    hidden = sorted(set(names) - user_macros.named(space.options))
    Path(_HEADER).write_text("".join(f"#undef {name}\n" for name in hidden))
    return ["-include", _HEADER]
