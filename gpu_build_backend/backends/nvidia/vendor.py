"""The `Vendor` record for NVIDIA."""

from __future__ import annotations

from gpu_build_backend.backends import host
from gpu_build_backend.backends.nvidia import cubin, ptx, targets, toolkit
from gpu_build_backend.backends.record import ImageKind, Vendor

NVIDIA = Vendor(
    name=targets.VENDOR,
    group=targets.GROUP,
    parse=targets.parse,
    spellings=targets.SPELLINGS,
    respell=targets.respell,
    examples=("sm_90", "compute_80"),
    sort_key=targets.sort_key,
    target_of=targets.named,
    archs_of=targets.archs_of,
    chips_of=targets.chips_of,
    serves=targets.serves,
    well_known={
        "V100": "sm_70",
        "T4": "sm_75",
        "A100": "sm_80",
        "RTX3090": "sm_86",
        "Orin": "sm_87",
        "RTX4090": "sm_89",
        "L40S": "sm_89",
        "H100": "sm_90",
        "H200": "sm_90",
        "B200": "sm_100",
        "B300": "sm_103",
        "RTX5090": "sm_120",
    },
    max_shared=targets.max_shared,
    configure=toolkit.configure,
    images_for=targets.images_for,
    check=targets.check,
    packages=tuple(package for release in toolkit.CUDA.values() for package in release.values()),
    installed={"nvcc": toolkit.system_nvcc, "C++ compiler": host.compiler},
    present_toolchain=toolkit.present_toolchain,
    image_kinds=(
        ImageKind("cubin", ".cubin", cubin.read, cubin.ELF, cubin.target_agrees),
        ImageKind("ptx", ".ptx", ptx.read),
    ),
)
