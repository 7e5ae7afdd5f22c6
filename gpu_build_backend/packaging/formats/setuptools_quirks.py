"""Works around the habits of setuptools that get in the way of a project with kernels."""

from __future__ import annotations

import configparser
import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from gpu_build_backend.packaging.formats import environment

_EXTRA_CONFIG = "DIST_EXTRA_CONFIG"  # names a file that it reads after setup.cfg


@contextlib.contextmanager
def not_packages(
    root: Path, is_source: Callable[[Path], bool], modules: Collection[str]
) -> Iterator[None]:
    """Keep setuptools from taking a top-level folder of kernel sources for a package.

    Otherwise its discovery gives up if there is another package, and leaves out the project's
    module if that is a single file.
    """
    from setuptools.discovery import FlatLayoutModuleFinder
    from setuptools.discovery import FlatLayoutPackageFinder as Finder

    before = Finder.DEFAULT_EXCLUDE

    def exclude(names: Iterable[str]) -> None:
        Finder.DEFAULT_EXCLUDE = (*before, *(each + tail for each in names for tail in ("", ".*")))

    folders = [path for path in root.iterdir() if path.is_dir() and path.name.isidentifier()]
    names = {
        folder.name
        for folder in folders
        if folder.name not in before
        and (folder.name in modules or _only_sources(folder, is_source))
    }
    try:
        exclude(names)
        if not Finder.find(str(root)) and not FlatLayoutModuleFinder.find(str(root)):
            # Nothing competes with a folder that is named like a module's package, and it may
            # hold data files.
            exclude(names - {name.partition(".")[0] for name in modules})
        yield
    finally:
        Finder.DEFAULT_EXCLUDE = before


def _only_sources(folder: Path, is_source: Callable[[Path], bool]) -> bool:
    return all(map(is_source, folder.rglob("*.py"))) and any(map(is_source, folder.rglob("*")))


@contextlib.contextmanager
def extensions_compiled_again() -> Iterator[None]:
    """Make setuptools compile every extension again within the context.

    By itself it compiles one only if a source file is newer, even if a header has changed.
    """
    config = configparser.ConfigParser(interpolation=None)
    config.read(os.environ.get(_EXTRA_CONFIG, []), encoding="utf-8")
    config.read_dict({"build_ext": {"force": "1"}})
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="gpu-build-") as file:
        config.write(file)
        file.flush()
        with environment.changed(_EXTRA_CONFIG, file.name):
            yield


def leftover(root: Path, name: str) -> Path | None:
    """Return the path of a file in build/lib if the project itself has no such file, or else None.

    setuptools puts all of build/lib into a wheel, with the files that the project no longer has.
    """
    found = [folder / name for folder in root.glob("build/lib*") if (folder / name).exists()]
    if not found:
        return None
    for parent, children, files in os.walk(root):
        if "pyvenv.cfg" in files or Path(parent) == root / "build":
            children.clear()
        elif Path(parent, name).exists():
            return None
    return found[0].relative_to(root)


@contextlib.contextmanager
def no_new_egg_info(root: Path) -> Iterator[None]:
    """Remove each .egg-info folder that appears within the context.

    setuptools writes one just to list its requirements, and a failed build would leave it behind.
    """

    def found() -> set[Path]:
        return {*root.glob("*.egg-info"), *root.glob("*/*.egg-info")}

    before = found()
    try:
        yield
    finally:
        for path in found() - before:
            shutil.rmtree(path, ignore_errors=True)
