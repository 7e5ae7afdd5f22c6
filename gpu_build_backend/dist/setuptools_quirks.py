"""Two habits of setuptools that get in the way of a project with kernels."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path


@contextlib.contextmanager
def not_packages(
    root: Path, suffixes: Collection[str], packages: Collection[str]
) -> Iterator[None]:
    """Its discovery takes a top-level folder of sources for a second package, and gives up."""
    from setuptools.discovery import FlatLayoutPackageFinder as Finder

    before = Finder.DEFAULT_EXCLUDE
    for folder in root.iterdir():
        name = folder.name
        if not folder.is_dir() or not name.isidentifier() or name in (*packages, *before):
            continue
        if not any(folder.rglob("*.py")) and any(p.suffix in suffixes for p in folder.rglob("*")):
            Finder.DEFAULT_EXCLUDE += (name, f"{name}.*")
    try:
        yield
    finally:
        Finder.DEFAULT_EXCLUDE = before


@contextlib.contextmanager
def no_new_egg_info(root: Path) -> Iterator[None]:
    """It writes one just to list its requirements, which a failed build would leave behind."""

    def found() -> set[Path]:
        return {*root.glob("*.egg-info"), *root.glob("*/*.egg-info")}

    before = found()
    try:
        yield
    finally:
        for path in found() - before:
            shutil.rmtree(path, ignore_errors=True)
