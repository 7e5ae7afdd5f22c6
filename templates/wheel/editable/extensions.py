"""Keeps up with extensions that hold copies of the images, in a project with a c-header."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterator, Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from . import builds


def find_through(
    finders: list[Any], name: str, path: Sequence[str] | None, target: ModuleType | None
) -> ModuleSpec | None:
    """Find a module with the other finders, and warn if it is an extension with stale images.

    Some backends compile their extensions again at the first import of one of their modules, so the
    generated headers are up to date and on CPATH while the finders run.
    """
    build = builds.last_or_current()
    if path is None:  # a top-level name, which is always imported before its submodules
        build = builds.current()
        _update_headers(build)
    with _on_cpath(build.state["headers"]):
        specs = (
            each.find_spec(name, path, target) for each in finders if hasattr(each, "find_spec")
        )
        spec: ModuleSpec | None = next(filter(None, specs), None)
    if spec and spec.origin and spec.origin.endswith(tuple(EXTENSION_SUFFIXES)):
        _check_copies(spec.origin, builds.current())
    return spec


def _update_headers(build: builds.Build) -> None:
    folder = Path(build.state["headers"])
    with contextlib.suppress(OSError):  # an extension that stays behind is then reported
        for new in Path(build.folder, "include").iterdir():
            data = new.read_bytes()
            old = folder / new.name
            if not old.exists() or old.read_bytes() != data:
                folder.mkdir(parents=True, exist_ok=True)
                partial = folder / f"partial-{os.getpid()}"
                partial.write_bytes(data)
                partial.replace(old)


@contextlib.contextmanager
def _on_cpath(folder: str) -> Iterator[None]:
    before = os.environ.get("CPATH")
    os.environ["CPATH"] = os.pathsep.join(filter(None, [folder, before]))
    try:
        yield
    finally:
        if before is None:
            os.environ.pop("CPATH", None)
        else:
            os.environ["CPATH"] = before


def _check_copies(extension: str, build: builds.Build) -> None:
    data = Path(extension).read_bytes()
    for prefix, stamp in build.state["stamps"].items():
        if data.count(prefix.encode()) != data.count(stamp.encode()):
            warnings.warn(
                f"{extension} holds GPU kernels from before their sources changed. Rebuild it "
                f"with: {build.advice}",
                RuntimeWarning,
                stacklevel=1,
            )
            return
