"""The `Vendor` record for AMD."""

from __future__ import annotations

from gpu_build_backend.backends import host
from gpu_build_backend.backends.amd import hsaco, targets, toolkit
from gpu_build_backend.backends.record import ImageKind, Vendor

AMD = Vendor(
    name=targets.VENDOR,
    group=targets.GROUP,
    parse=targets.parse,
    spellings=targets.CHIPS,
    examples=("gfx942",),
    sort_key=targets.sort_key,
    target_of=targets.target_of,
    archs_of=targets.archs_of,
    chips_of=targets.chips_of,
    serves=targets.serves,
    well_known={
        "MI100": "gfx908:sramecc+:xnack-",
        "MI250X": "gfx90a:sramecc+:xnack-",
        "MI300X": "gfx942:sramecc+:xnack-",
        "MI355X": "gfx950:sramecc+:xnack-",
        "RX6900XT": "gfx1030",
        "RX7900XTX": "gfx1100",
        "RX9070XT": "gfx1201",
    },
    max_shared=targets.max_shared,
    packages=(host.ZIG, toolkit.HIP_HEADER, toolkit.DEVICE_LIBRARIES),
    installed={
        "clang": toolkit.system_clang,
        "ld.lld": toolkit.system_lld,
        "AMD device libraries": toolkit.system_device_libraries,
        "HIP device header": toolkit.system_hip_builtins,
    },
    present_toolchain=toolkit.present_toolchain,
    image_kinds=(ImageKind("hsaco", ".hsaco", hsaco.read, hsaco.ELF),),
)
