"""The CPU's targets: cpu or cpu-checked, and then an architecture, as in cpu-aarch64."""

from __future__ import annotations

from dataclasses import dataclass

from gpu_build_backend import shim
from gpu_build_backend.backends.record import Targets
from gpu_build_backend.model.target import Target

VENDOR = "cpu"
CHECKED = "cpu-checked"


@dataclass(frozen=True)
class Architecture:
    machine: str  # as a triple has it
    flags: tuple[str, ...]

    @property
    def triple(self) -> str:
        return f"{self.machine}-unknown-linux-gnu"


ARCHITECTURES = {
    "x86_64": Architecture("x86_64", ("-march=x86-64",)),
    "x86_64_v3": Architecture("x86_64", ("-march=x86-64-v3",)),  # with AVX2 and FMA
    "aarch64": Architecture("aarch64", ("-march=armv8-a", "-mno-outline-atomics")),
}
GROUP = tuple(Target(VENDOR, f"{VENDOR}-{name}") for name in ARCHITECTURES)
CHECKED_GROUP = tuple(Target(VENDOR, f"{CHECKED}-{name}") for name in ARCHITECTURES)
_ALL = {target.name: target for target in GROUP + CHECKED_GROUP}
SPELLINGS = (CHECKED, *_ALL)


def parse(word: str) -> Targets:
    if word == CHECKED:
        return CHECKED_GROUP
    return (_ALL[word],) if word in _ALL else ()


def is_checked(target: Target) -> bool:
    return target in CHECKED_GROUP


def arch_of(target: Target) -> str:
    return target.name.rpartition("-")[2]


def architecture(target: Target) -> Architecture:
    return ARCHITECTURES[arch_of(target)]


def sort_key(target: Target) -> tuple[int]:
    return (list(_ALL).index(target.name),)


def target_of(arch: str) -> Target:
    return Target(VENDOR, f"{VENDOR}-{arch}")


def archs_of(target: Target) -> list[str]:
    return [arch_of(target)]


def chips_of(target: Target) -> list[str]:
    """Return no chips, because the C header launches only on GPUs."""
    return []


def serves(targets: Targets, exact: Target) -> bool:
    alike = [target.name for target in targets if is_checked(target) == is_checked(exact)]
    return shim.best_target(alike, shim.Device(VENDOR, arch_of(exact))) is not None
