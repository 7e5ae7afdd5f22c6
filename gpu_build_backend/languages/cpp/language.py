"""The record of CUDA C++ and HIP C++, which are one language because they link together."""

from __future__ import annotations

from gpu_build_backend.languages.cpp import (
    assumed_gpu,
    clang,
    clang_cpu,
    common,
    cuda_flags,
    headers,
    nvidia_route,
    prepare,
)
from gpu_build_backend.languages.record import FileType, Language
from gpu_build_backend.vendors.amd.vendor import AMD
from gpu_build_backend.vendors.cpu.vendor import CPU
from gpu_build_backend.vendors.nvidia.vendor import NVIDIA

NO_KERNEL_CURE = (
    "Mark a function __global__. A template is no kernel until it is instantiated: "
    'instantiate = { scale_f32 = "scale<float>" }.'
)
CPP = Language(
    name="C++",
    file_types=(FileType(common.CUDA_SUFFIX), FileType(common.HIP_SUFFIX, only_for=(AMD.name,))),
    header_suffixes=headers.SUFFIXES,
    configure=cuda_flags.configure,
    variables=(cuda_flags.PREPENDED, cuda_flags.APPENDED),
    for_targets=assumed_gpu.choose,
    reach=headers.reach,
    prepare=prepare.prepare,
    links=True,
    routes={
        NVIDIA.name: nvidia_route.route,
        AMD.name: clang.route,
        CPU.name: clang_cpu.route,
    },
    no_kernel_cure=NO_KERNEL_CURE,
    implied_keys=nvidia_route.implied_keys,
)
