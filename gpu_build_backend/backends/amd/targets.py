"""AMD's targets: a chip or a generic family, then its features, as in gfx90a:xnack-."""

from __future__ import annotations

import re

from gpu_build_backend import shim
from gpu_build_backend.backends.record import Targets
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import Target

VENDOR = "amd"
TRIPLE = "amdgcn-amd-amdhsa"
# LLVM reads global memory through the scalar cache where the address is uniform, even after a fence
# or a lock. Nothing refreshes that cache during a launch, so the value may be stale. With this
# option, only a kernel's arguments and constant memory are read that way.
NO_SCALAR_GLOBAL_LOADS = "-amdgpu-scalarize-global-loads=false"
_OLDEST = "600 601 602 700 701 702 703 704 705 801 802 803 805 810"
# Every processor of the pinned clang.
CHIPS = (
    *(f"gfx{number}" for number in f"{_OLDEST} 908 90a 1250 1251".split()),
    *shim.GENERICS,
    *(name for members in shim.GENERICS.values() for name in members),
)
_INSTINCT = ("gfx90a", "gfx942", "gfx950")
_RADEON_FAMILIES = ("gfx10-3-generic", "gfx11-generic", "gfx12-generic")
# For ROCm up to 6.3, which knows no generic target.
_RADEONS_OF_OLDER_ROCM = ("gfx1030", "gfx1100", "gfx1101", "gfx1102")
GROUP = tuple(
    Target(VENDOR, name) for name in (*_INSTINCT, *_RADEON_FAMILIES, *_RADEONS_OF_OLDER_ROCM)
)
_SHARED_KIB = {"gfx950": 160, "gfx1250": 320, "gfx1251": 320}
_HAS_FEATURE = {
    "sramecc": re.compile(r"gfx9(06|08|0a|42|50|-4-generic)"),
    "xnack": re.compile(r"gfx(801|810|9.*|101.|10-1-generic)"),
}


def chip(target: Target) -> str:
    return target.name.split(":")[0]


def features(target: Target) -> list[str]:
    return target.name.split(":")[1:]


def code_object_version(target: Target) -> int:
    """Return 6 for a generic target, which needs it, and otherwise 5, which older runtimes load."""
    return 6 if "generic" in target.name else 5


def lanes(target: Target, options: Options) -> int:
    return 64 if _is_before_gfx10(target) or "-mwavefrontsize64" in options.hip_flags else 32


def has_gws(target: Target) -> bool:
    """Return whether the target has global wave synchronisation, which gfx11 was the last to have."""
    return not target.name.startswith("gfx12")


def _is_before_gfx10(target: Target) -> bool:
    return not target.name.startswith("gfx1")


def parse(word: str) -> Targets:
    name, *given = word.split(":")
    if name not in CHIPS:
        return ()
    offered = [feature for feature, chips in _HAS_FEATURE.items() if chips.fullmatch(name)]
    switched = {feature[:-1] for feature in given if feature.endswith(("+", "-"))}
    if len(switched) != len(given) or not switched <= set(offered):
        allowed = " and ".join(f":{each}+ or :{each}-" for each in offered) or "no features"
        raise BuildError(f"target {word!r} is not valid: {name} takes {allowed}.")
    return (Target(VENDOR, ":".join([name, *sorted(given)])),)


def sort_key(target: Target) -> tuple[bool, str]:
    return not _is_before_gfx10(target), target.name


def target_of(arch: str) -> Target:
    """Return a device's target without its features, so that the image runs however they are set."""
    return Target(VENDOR, arch.split(":")[0])


def archs_of(target: Target) -> list[str]:
    return list(shim.GENERICS.get(target.name, [target.name]))


def max_shared(arch: str) -> int:
    return 1024 * _SHARED_KIB.get(target_of(arch).name, 64)


def chips_of(target: Target) -> list[str]:
    return list(shim.GENERICS.get(chip(target), [chip(target)]))


def serves(targets: Targets, exact: Target) -> bool:
    """Return whether one of `targets` runs on the chip `exact`, as gfx11-generic does on gfx1100."""
    names = [target.name for target in targets]
    return shim.best_target(names, shim.Device(VENDOR, exact.name)) is not None
