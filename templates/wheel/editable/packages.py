"""Finds the folder that an entry `{ package, path }` of include-dirs names. Nothing is imported.

The backend uses this too, so that an editable install watches the folder that a build would read.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder

OWN_PREFIX = "_gpu_editable_"  # of the package that holds these files in each editable install


def find_folder(package: str, inside: str, search_path: Sequence[str]) -> str | None:
    """Return the path of the folder `inside` in a package, or None if that is not installed.

    `package` is an import name or a distribution's name. The folder itself may not exist.
    """
    fallback = None
    for base in filter(os.path.isdir, _bases(package, search_path)):
        folder = os.path.join(base, inside)
        if os.path.isdir(folder):
            return folder
        fallback = fallback or folder
    return fallback


def _bases(package: str, search_path: Sequence[str]) -> Iterator[str]:
    """Yield the places where the package may be, the cheapest to find first."""
    entries = [os.path.abspath(entry) for entry in search_path if entry]
    top, *inner = package.split(".")
    for entry in entries:
        yield os.path.join(entry, top, *inner)
    for folder in _through_import_hooks(top):
        yield os.path.join(folder, *inner)

    import importlib.metadata

    for distribution in importlib.metadata.distributions(name=package, path=entries):
        tops = dict.fromkeys(file.parts[0] for file in distribution.files or ())
        yield from (str(distribution.locate_file(each)) for each in ("", *tops) if each != "..")


def _through_import_hooks(name: str) -> Iterator[str]:
    """Yield the folders of a package that is on no path, as in setuptools' editable installs."""
    for finder in list(sys.meta_path):
        # Our own finders know only generated modules, and would ask this question again.
        is_ours = type(finder).__module__.startswith(OWN_PREFIX)
        if is_ours or finder is PathFinder or not hasattr(finder, "find_spec"):
            continue
        spec = finder.find_spec(name, None)
        if spec and spec.submodule_search_locations:
            yield from spec.submodule_search_locations
