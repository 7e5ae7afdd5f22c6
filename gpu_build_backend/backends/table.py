"""The vendors. Their order here is that of a module's images."""

from __future__ import annotations

from gpu_build_backend.backends.amd.vendor import AMD
from gpu_build_backend.backends.cpu.vendor import CPU
from gpu_build_backend.backends.nvidia.vendor import NVIDIA
from gpu_build_backend.backends.record import ImageKind, Vendor
from gpu_build_backend.model.errors import BuildError

VENDORS = {vendor.name: vendor for vendor in (NVIDIA, AMD, CPU)}
GPU_VENDORS = [name for name, vendor in VENDORS.items() if vendor.is_gpu]

IMAGE_KINDS = {kind.name: kind for vendor in VENDORS.values() for kind in vendor.image_kinds}


def named(name: str) -> Vendor:
    if name not in VENDORS:
        raise BuildError(f"unknown vendor {name!r}. The vendors are: {', '.join(VENDORS)}.")
    return VENDORS[name]


def image_kind(name: str) -> ImageKind:
    if name not in IMAGE_KINDS:
        raise BuildError(f"unknown kind of image {name!r}. Upgrade gpu-build-backend.")
    return IMAGE_KINDS[name]
