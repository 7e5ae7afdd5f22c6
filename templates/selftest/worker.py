"""Runs in a process of its own, since a kernel's fault ruins or ends the process that launched it."""

from __future__ import annotations

import faulthandler
import sys
import traceback
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

from . import checks
from .answers import compare
from .parts import for_targets

LONGEST_LINE = 200  # of a failure
SECONDS_FOR_A_PART = 600  # after which a kernel is taken to hang


@dataclass
class Outcome:
    """Of one part on one device."""

    part: str
    count: int = 0
    failures: list[str] = field(default_factory=list)
    note: str = ""


@dataclass
class Device:
    vendor: str
    index: int
    description: str
    has_image: bool
    outcomes: list[Outcome] = field(default_factory=list)


@dataclass(frozen=True)
class Site:
    """The modules that were built for one vendor."""

    folder: str
    vendor: str
    targets: list[str]
    parts: list[str]


def survey(site: Site) -> tuple[list[Device], list[str]]:
    """The vendor's devices, or else the reasons why it has none."""
    module = _load(site, site.parts[0])
    found, reasons = _shim(module, "drivers.devices").survey([site.vendor])
    devices = []
    for device in found:
        driver = device.driver
        best_image = _shim(module, "modules").best_image
        image = best_image(module.gpu.images, driver.rank, device.arch, driver.version)
        details = [f"driver for {driver.release(driver.version)}"] if driver.version else []
        if image:
            details.append(f"image for {image.target}")
        else:
            details.append(f"none of the images for {', '.join(site.targets)} runs on it")
        description = f"{device}: {', '.join(details)}"
        devices.append(Device(site.vendor, device.index, description, bool(image)))
    return devices, reasons


def check(site: Site, index: int, name: str) -> Outcome:
    faulthandler.dump_traceback_later(SECONDS_FOR_A_PART, exit=True)
    try:
        module = _load(site, name)
        devices, _ = _shim(module, "drivers.devices").survey([site.vendor])
        outcome: Outcome = devices[index].run(lambda: _on_current_device(site, name, module))
        return outcome
    finally:
        faulthandler.cancel_dump_traceback_later()


def _on_current_device(site: Site, name: str, module: ModuleType) -> Outcome:
    part = for_targets(site.targets)[name]
    if part.group:
        count = len(part.group.functions)
        whole = for_targets([])[name].group
        assert whole
        lacking = len(whole.functions) - count
        note = f"{lacking} more need a target of a newer GPU" if lacking else ""
        differences = compare.differences(module, part.group, part.fast_math)
        return Outcome(name, count, list(differences), note)
    listed = checks.of(import_module(f"{checks.__name__}.{part.checks}"))
    outcome = Outcome(name, len(listed))
    for each in listed:
        try:
            each(module)
        except Exception as error:
            text = traceback.format_exception_only(error)
            lines = [line[:LONGEST_LINE] for line in "".join(text).splitlines() if line.strip()]
            outcome.failures.append("\n    ".join([f"{each.__name__}:", *lines]))
    if part.is_native and not type(module.nothing).__name__.startswith("Native"):
        outcome.note = "by the checked path, since the C launcher does not load here"
    return outcome


def _load(site: Site, part: str) -> ModuleType:
    if site.folder not in sys.path:
        sys.path.insert(0, site.folder)
    return import_module(for_targets(site.targets)[part].module)


def _shim(module: ModuleType, file: str) -> Any:
    return import_module(f"{type(module.gpu).__module__}.{file}")
