"""The `Vendor` record for the CPU."""

from __future__ import annotations

from gpu_build_backend.backends import host
from gpu_build_backend.backends.cpu import image, targets, toolkit
from gpu_build_backend.backends.record import ImageKind, Vendor

CPU = Vendor(
    name=targets.VENDOR,
    is_gpu=False,
    group=targets.GROUP,
    parse=targets.parse,
    spellings=targets.SPELLINGS,
    examples=(targets.CHECKED,),
    sort_key=targets.sort_key,
    target_of=targets.target_of,
    archs_of=targets.archs_of,
    chips_of=targets.chips_of,
    serves=targets.serves,
    well_known={},
    packages=(host.ZIG,),
    installed={},
    present_toolchain=toolkit.present_toolchain,
    image_kinds=(ImageKind(image.KIND, ".so", image.read),),
)
