"""Serves the generated modules of an editable install, and notices when their sources change.

A .pth file imports this at every start of Python, so all else is imported when it is needed.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

HERE = os.path.dirname(__file__)
NO_COMPILER = 3  # the exit status of a rebuild that lacks its compilers


class Finder:
    def __init__(self, packages: list[str]) -> None:
        self.packages, self.folder = packages, ""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.packages:
            return None
        from importlib.util import spec_from_file_location

        self.folder = self.folder or current_folder()
        return spec_from_file_location(
            name, os.path.join(self.folder, *name.split("."), "__init__.py")
        )


class Parents(Finder):
    """Asked last: makes a module's parent package where the project itself has none."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not any(package.startswith(f"{name}.") for package in self.packages):
            return None
        from importlib.machinery import ModuleSpec

        return ModuleSpec(name, None, is_package=True)


def install(packages: list[str]) -> None:
    if not any(isinstance(finder, Finder) for finder in sys.meta_path):  # .pth files may run twice
        sys.meta_path[:] = [Finder(packages), *sys.meta_path, Parents(packages)]


def first_change(state: dict[str, Any]) -> str | None:
    import glob
    import hashlib

    for path, digest in state["digests"].items():
        try:
            with open(path, "rb") as file:
                found = hashlib.sha256(file.read()).hexdigest()
        except OSError:
            found = None
        if found != digest:
            return str(path)
    for pattern, matches in state["patterns"].items():
        if sorted(glob.glob(pattern, root_dir=state["root"], recursive=True)) != matches:
            return str(pattern)
    return None


def current_folder() -> str:
    import json

    with open(os.path.join(HERE, "state.json")) as file:
        state = json.load(file)
    changed = first_change(state)
    if changed is None:
        return os.path.join(HERE, "files")

    import shlex
    import subprocess
    import warnings
    from importlib.util import find_spec

    if find_spec("gpu_build_backend"):
        command = [sys.executable, "-m", "gpu_build_backend.cli.rebuild", "editable"]
        done = subprocess.run(command, input=json.dumps(state), capture_output=True, text=True)
        if done.returncode == 0:
            return done.stdout.strip()
        if done.returncode != NO_COMPILER:
            raise ImportError(f"{changed} has changed, and the rebuild failed:\n{done.stderr}")
    warnings.warn(
        f"{changed} has changed, and the GPU kernels that were built before that are in use. "
        f"Rebuild them with: pip install -e {shlex.quote(state['root'])}",
        RuntimeWarning,
        stacklevel=2,
    )
    return os.path.join(HERE, "files")
