"""The files of an editable install: a private folder, and a finder that serves from it."""

from __future__ import annotations

import re
import zipfile

FOLDER_PREFIX = "_gpu_editable_"
STATE = "state.json"


def wrap(
    distribution: str, files: dict[str, bytes], arguments: dict[str, object]
) -> dict[str, bytes]:
    """Return `files` as a private package, with a .pth file that imports it.

    At every start of Python, that file calls the package's `start` with the arguments.
    """
    package = FOLDER_PREFIX + re.sub(r"\W", "_", distribution.lower())
    line = f"import {package}; {package}.start(**{arguments!a})\n"
    inside = {f"{package}/{name}": data for name, data in files.items()}
    # Python runs .pth files in the order of their names, and the last one's finder is asked first.
    return inside | {f"zz{package}.pth": line.encode()}


def top_level_names(inner: zipfile.ZipFile) -> set[str]:
    """Return the import names that the inner backend's editable wheel shows, which may not be all."""
    names = {re.split(r"[./]", name)[0] for name in inner.namelist() if name.endswith(".so")}
    for name in inner.namelist():
        if name.endswith(".dist-info/top_level.txt"):
            names.update(inner.read(name).decode().split())
    return names
