"""Warns of a wheel that pip would install where it cannot work."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterable
from email import message_from_bytes
from pathlib import Path, PurePosixPath

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag
from packaging.utils import parse_wheel_filename

from gpu_build_backend import shim
from gpu_build_backend.model.errors import warn
from gpu_build_backend.packaging.formats import wheel

_MOST_PATCHES = 30  # of one minor release of Python
# Windows takes these for devices, in any case and before any suffix.
_RESERVED = re.compile(r"(con|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³])(\..*)?", re.IGNORECASE)


def check(path: Path, generated: Iterable[str]) -> None:
    """Warn if the wheel admits too old a Python, or has folder names that some systems cannot hold.

    `generated` has the paths of the files that the backend has added.
    """
    *_, tags = parse_wheel_filename(path.name)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        metadata = message_from_bytes(archive.read(wheel.metadata_folder(names) + "METADATA"))
    _check_pythons(metadata["Requires-Python"], tags)
    if any(tag.platform == "any" for tag in tags):
        _check_names(generated, names)


def _check_pythons(required: str | None, tags: frozenset[Tag]) -> None:
    major, oldest = shim.OLDEST_PYTHON
    try:
        admitted = SpecifierSet(required or "")
    except InvalidSpecifier:  # pip ignores an invalid one
        admitted = SpecifierSet()
    too_old = [
        f"{major}.{minor}.{patch}"
        for minor in range(oldest)
        if any(_installs_on(tag, minor) for tag in tags)
        for patch in range(_MOST_PATCHES)
    ]
    if any(version in admitted for version in too_old):
        stated = f'requires-python is "{required}"' if required else "there is no requires-python"
        warn(
            f"{stated}, so pip installs this wheel on Pythons before {major}.{oldest}, which cannot "
            f'import its kernels. Write requires-python = ">={major}.{oldest}" in [project].'
        )


def _installs_on(tag: Tag, minor: int) -> bool:
    """Return whether the tag admits this minor release of Python 3."""
    own = re.fullmatch(r"[a-z]+3(\d*)", tag.interpreter)
    return own is not None and int(own[1] or 0) <= minor


def _check_names(generated: Iterable[str], all_names: Iterable[str]) -> None:
    folders = _folders(generated)
    spellings: dict[str, str] = {}
    for folder in _folders(all_names):
        other = spellings.setdefault(folder.casefold(), folder)
        if other != folder and (folder in folders or other in folders):
            warn(
                f"{other} and {folder} are one folder on Windows and macOS, so the wheel cannot "
                "work there. Rename the module."
            )
    for folder in folders:
        if _RESERVED.fullmatch(PurePosixPath(folder).name):
            warn(
                f"Windows reserves the name of the folder {folder}, so the wheel may not install "
                "there. Rename the module."
            )


def _folders(paths: Iterable[str]) -> list[str]:
    return sorted({str(folder) for path in paths for folder in PurePosixPath(path).parents})
