"""NVIDIA's targets: sm_NN is a cubin and compute_NN is PTX, and either may end in a or f."""

from __future__ import annotations

import re

from gpu_build_backend import shim
from gpu_build_backend.backends.record import Targets
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import Target

VENDOR = "nvidia"
SM_BY_CUDA = {
    "12": (50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 103, 120, 121),
    "13": (75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121),
}
_SM = sorted({number for numbers in SM_BY_CUDA.values() for number in numbers})
_FIRST_WITH_SUFFIX = {"": 0, "a": 90, "f": 100}
_SHARED_KIB = {70: 96, 72: 96, 75: 64, 80: 163, 87: 163}
_SHARED_KIB |= dict.fromkeys((86, 88, 89, 120, 121), 99) | dict.fromkeys(
    (90, 100, 101, 103, 110), 227
)
_WORD = re.compile(
    r"(?:(?P<prefix>sm|compute)[_-]?(?P<named>[0-9]{2,3})"
    r"|(?P<major>[0-9]{1,2})\.(?P<minor>[0-9])|(?P<bare>[0-9]{2,3}))"
    r"(?P<suffix>[af]?)(?P<form>\+ptx|-real|-virtual)?"
)
SPELLINGS = tuple(f"{prefix}_{number}" for prefix in ("sm", "compute") for number in _SM)


def named(name: str) -> Target:
    return Target(VENDOR, name)


GROUP = tuple(map(named, ("sm_75", "sm_80", "sm_90", "sm_100", "sm_120", "compute_75")))
_OLDEST_FOR_JIT = named("sm_75")


def is_ptx(target: Target) -> bool:
    return target.name.startswith("compute_")


def has_suffix(target: Target) -> bool:
    return target.name.endswith(("a", "f"))


def sm_number(target: Target) -> int:
    return int(target.name.partition("_")[2].rstrip("af"))


def as_ptx(target: Target) -> Target:
    return named(target.name.replace("sm_", "compute_"))


def as_cubin(target: Target) -> Target:
    return named(target.name.replace("compute_", "sm_"))


def parse(word: str) -> Targets:
    match = _WORD.fullmatch(word)
    if not match:
        return ()
    number = int(match["named"] or match["bare"] or match["major"] + match["minor"])
    if number not in _SM or number < _FIRST_WITH_SUFFIX[match["suffix"]]:
        return ()
    cubin = named(f"sm_{number}{match['suffix']}")
    form = match["form"]
    if form == "-virtual" or match["prefix"] == "compute":
        return (as_ptx(cubin),)
    # A bare number is CMake's spelling, and there it means both.
    if form == "+ptx" or (match["bare"] and not form):
        return (cubin, as_ptx(cubin))
    return (cubin,)


def respell(word: str) -> str:
    return "sm_" + word.replace(".", "")


def sort_key(target: Target) -> tuple[bool, int, str]:
    return is_ptx(target), sm_number(target), target.name


def archs_of(target: Target) -> list[str]:
    return [f"sm_{sm_number(target)}"]


def max_shared(arch: str) -> int:
    return 1024 * _SHARED_KIB.get(sm_number(named(arch)), 48)


def chips_of(target: Target) -> list[str]:
    return [target.name]


def serves(targets: Targets, exact: Target) -> bool:
    """Return whether one of `targets` runs on the chip of `exact`, as sm_90 does on that of sm_90a.

    Only cubins serve a cubin's target, and only PTX serves a PTX target.
    """
    alike = [target.name for target in targets if is_ptx(target) == is_ptx(exact)]
    (arch,) = archs_of(exact)
    return shim.best_target(alike, shim.Device(VENDOR, arch)) is not None


def images_for(targets: Targets, options: Options, named_by_source: bool) -> Targets:
    if not options.use_ptxas:
        return tuple(map(as_ptx, targets))
    if not options.jit or any(map(is_ptx, targets)):
        return targets
    # A narrowed source may need its own target's features.
    choices = targets if named_by_source else (_OLDEST_FOR_JIT, *targets)
    return (*targets, as_ptx(min(choices, key=sm_number)))


def check(targets: Targets, options: Options) -> None:
    for target in targets:
        if sm_number(target) not in SM_BY_CUDA[options.cuda]:
            other = "13" if options.cuda == "12" else "12"
            raise BuildError(
                f'CUDA {options.cuda} cannot compile for {target}. Set cuda = "{other}", or drop '
                "the target."
            )
