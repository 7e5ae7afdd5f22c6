"""Parses, sorts and narrows lists of targets, across all vendors."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gpu_build_backend import shim
from gpu_build_backend.backends import table
from gpu_build_backend.backends.record import Targets
from gpu_build_backend.backends.table import VENDORS
from gpu_build_backend.model.errors import BuildError, did_you_mean
from gpu_build_backend.model.target import Target

NATIVE = "native"


def words(value: str | Iterable[object]) -> list[str]:
    text = value if isinstance(value, str) else " ".join(map(str, value))
    return [word for word in re.split(r"[\s,;]+", text.lower()) if word]


def parse(value: str | Iterable[object]) -> Targets:
    """Return the targets that the words name, in a fixed order and without repeats."""
    found = {target for word in words(value) for target in _expand(word)}
    if not found:
        raise BuildError('the list of targets is empty. Write targets = ["nvidia", "amd"].')
    return in_order(found)


def named_in(declared: Iterable[str]) -> Targets:
    """Return the targets that these words name on every machine, and so none for `native`."""
    return in_order(target for word in declared if word != NATIVE for target in _expand(word))


def by_vendor(targets: Iterable[Target]) -> dict[str, Targets]:
    """Return the targets of each vendor that has any, in a fixed order and without repeats."""
    found: dict[str, set[Target]] = {name: set() for name in VENDORS}
    for target in targets:
        found[table.named(target.vendor).name].add(target)
    return {
        name: tuple(sorted(own, key=VENDORS[name].sort_key)) for name, own in found.items() if own
    }


def in_order(targets: Iterable[Target]) -> Targets:
    return tuple(target for own in by_vendor(targets).values() for target in own)


def narrow(targets: Targets, wanted: Iterable[str]) -> Targets:
    """Return the part of `targets` that one source asks for. A vendor's name keeps all of its own."""
    offered = by_vendor(targets)
    kept: list[Target] = []
    for word in wanted:
        if word in VENDORS:
            kept += offered.get(word, ())
            continue
        for exact in _expand(word):
            own = offered.get(exact.vendor, ())
            if exact in own or table.named(exact.vendor).serves(own, exact):
                kept.append(exact)
    return in_order(kept)


def of_device(device: shim.Device) -> Target:
    return table.named(device.vendor).target_of(device.arch)


def _expand(word: str) -> Targets:
    if word in VENDORS:
        return VENDORS[word].group
    if word == NATIVE:
        return _native()
    for vendor in VENDORS.values():
        if found := vendor.parse(word):
            return found
    raise _unknown(word)


def _native() -> Targets:
    devices, reasons = shim.survey(table.GPU_VENDORS)
    if not devices:
        raise BuildError(
            f"the target 'native' needs a GPU in this machine, and none was found "
            f"({'; '.join(reasons)}). Name the targets instead, such as sm_90 or gfx942."
        )
    return tuple(map(of_device, devices))


def _unknown(word: str) -> BuildError:
    vendors = VENDORS.values()
    known = [*VENDORS, NATIVE, *(name for vendor in vendors for name in vendor.spellings)]
    hint = did_you_mean(word, known)
    for vendor in vendors:
        hint = hint or did_you_mean(vendor.respell(word), known)
    examples = [*VENDORS, *(name for vendor in vendors for name in vendor.examples)]
    return BuildError(
        f"unknown target {word!r}.{hint} Targets look like {', '.join(examples[:-1])} or "
        f"{examples[-1]}."
    )
