"""Hands the generated C headers to the inner backend, and checks that it used them."""

from __future__ import annotations

import contextlib
import os
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from gpu_build_backend.config.model import Project
from gpu_build_backend.emit import c_header, copies
from gpu_build_backend.emit.files import Built
from gpu_build_backend.engine.cache import update_tree, write_tree
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.manifest import Module
from gpu_build_backend.packaging.formats import environment, setuptools_quirks


@contextlib.contextmanager
def on_path(project: Project, headers: dict[str, bytes]) -> Iterator[None]:
    """Write the headers to a folder, and put that folder on CPATH within the context.

    Every C and C++ compiler searches CPATH, so no inner backend needs a setting.
    """
    if not headers:
        yield
        return
    with contextlib.ExitStack() as stack:
        try:
            folder = _written(project.root / c_header.FOLDER, headers)
        except OSError:  # the source tree is read-only
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="gpu-build-"))
            folder = write_tree(Path(scratch), headers)
        stack.enter_context(setuptools_quirks.extensions_compiled_again())
        search_path = os.pathsep.join(filter(None, [str(folder), os.environ.get("CPATH")]))
        stack.enter_context(environment.changed("CPATH", search_path))
        yield


def _written(folder: Path, headers: dict[str, bytes]) -> Path:
    update_tree(folder, headers)
    update_tree(folder.parent, {".gitignore": b"*\n"})
    for path in folder.glob("*.h"):
        if path.name not in headers:
            path.unlink()
    return folder


def check_copies(archive: zipfile.ZipFile, modules: list[Built]) -> None:
    originals = [Module(built.manifest, built.images) for built in modules]
    for name in archive.namelist():
        if stale := copies.stale_in(archive.read(name), originals):
            raise BuildError(
                f"{name} holds the images of {', '.join(stale)} from an earlier build. Delete the "
                "inner backend's build folder, and any copy of the c-header that lies beside the "
                "sources or on their include path. Then build again."
            )
