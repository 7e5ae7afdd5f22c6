"""Tells whether an import leads to another copy of the project than the editable install."""

from __future__ import annotations

import os
import re
import sys

SITE = os.path.dirname(os.path.dirname(__file__))  # the folder that holds the install


def leads_to_a_wheel(name: str, distribution: str) -> bool:
    """Return whether Python takes this name, or a package around it, from an installed wheel."""
    entry = _entry_of_parent(name)
    entries = _entries_before_site() if entry is None else [entry]
    return any(not _same(each, SITE) and has_wheel(each, distribution, name) for each in entries)


def has_wheel(entry: str, distribution: str, name: str) -> bool:
    """Return whether an entry of sys.path has this distribution, or these kernels already built."""
    if os.path.isfile(os.path.join(entry, *name.split("."), "images.bin")):
        return True
    try:
        installed = [each for each in os.listdir(entry or ".") if each.endswith(".dist-info")]
    except OSError:
        return False
    return any(_normalised(each.partition("-")[0]) == distribution for each in installed)


def other_checkout(module: str, root: str) -> str | None:
    """Return the folder of another checkout of the project, if the module's package is from one."""
    entry = _entry_of_parent(module)
    if entry is None:
        return None
    for folder in (entry, os.path.dirname(entry)):  # the flat layout, and the one with src/
        if _same(folder, root):
            return None
        if _declares(os.path.join(folder, "pyproject.toml"), module):
            return folder
    return None


def _declares(pyproject: str, module: str) -> bool:
    try:
        with open(pyproject, encoding="utf-8", errors="replace") as file:
            text = file.read()
    except OSError:
        return False
    from .declared import modules_in

    return module in modules_in(text)


def _entry_of_parent(name: str) -> str | None:
    """Return the entry of sys.path that holds the nearest regular package around this name."""
    parts = name.split(".")
    for depth in range(len(parts) - 1, 0, -1):
        path: str | None = getattr(sys.modules.get(".".join(parts[:depth])), "__file__", None)
        if path:
            return os.path.abspath(os.path.join(os.path.dirname(path), *[os.pardir] * depth))
    return None


def _entries_before_site() -> list[str]:
    entries = []
    for entry in sys.path:
        if _same(entry, SITE):
            break
        entries.append(entry)
    return entries


def _same(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def _normalised(distribution: str) -> str:
    return re.sub(r"[-_.]+", "_", distribution).lower()
