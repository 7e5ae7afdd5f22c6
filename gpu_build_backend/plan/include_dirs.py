"""Finds the folders that include-dirs names, and gives each its name in a job."""

from __future__ import annotations

import os
import posixpath
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gpu_build_backend import shim
from gpu_build_backend.config.kinds import IncludeDir
from gpu_build_backend.config.model import Module
from gpu_build_backend.frontends.tree import FOREIGN, Tree
from gpu_build_backend.model.errors import BuildError


@dataclass(frozen=True)
class Folder:
    name: str  # the same on every machine
    path: Path
    entry: IncludeDir | None = None  # for another package's folder


def find(tree: Tree, module: Module, packages: bool, search_path: Sequence[str]) -> list[Folder]:
    """Without `packages`, other packages' folders are left out and need not be installed."""
    folders = []
    for index, entry in enumerate(module.include_dirs):
        foreign = f"{FOREIGN}{index}/_"
        if not entry.package:
            folders.append(_by_path(tree, module.name, entry.path, foreign))
        elif packages:
            name = posixpath.normpath(f"{foreign}/{entry.path.strip('/')}")
            path = _in_package(entry.package, entry.path, [*search_path, *sys.path])
            folders.append(Folder(name, path, entry))
    return folders


def _by_path(tree: Tree, module: str, written: str, foreign: str) -> Folder:
    path = tree.path(written)
    if not os.path.isdir(path):
        raise BuildError(
            f"include-dirs of module {module}: {written!r} is not a folder. "
            "Paths start at the folder of pyproject.toml."
        )
    name = tree.name_of(written)
    if os.path.isabs(name):
        name = f"{foreign}/{path.name.replace('..', '_')}"
    return Folder(name, path)


def _in_package(package: str, inside: str, search_path: Sequence[str]) -> Path:
    folder = shim.find_package_folder(package, inside, search_path)
    if folder is None:
        raise BuildError(
            f"include-dirs: package {package} is not installed. Add it to build-system.requires. "
            "For a build without isolation, or an editable install's rebuild, install it here."
        )
    if not os.path.isdir(folder):
        raise BuildError(f"include-dirs: package {package} has no folder {inside!r} ({folder}).")
    return Path(folder)
