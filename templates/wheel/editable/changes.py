"""Compares a build's state, which lists what it was made from, with what is there now."""

from __future__ import annotations

import glob
import hashlib
import os
import sys
from typing import Any

from .packages import find_folder

State = dict[str, Any]


def digest(path: str | os.PathLike[str]) -> str | None:
    try:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).hexdigest()
    except OSError:
        return None


def matches(pattern: str, root: str | os.PathLike[str]) -> list[str]:
    return sorted(glob.glob(pattern, root_dir=root, recursive=True))


def search_path(state: State) -> list[str]:
    """Return where to look for packages with headers: here, and then where the build found them."""
    return [*(os.path.abspath(entry) for entry in sys.path if entry), *state.get("search_path", [])]


def first_change(state: State) -> str | None:
    """Return the name of an input that differs from the build's, or None if it is up to date.

    The states of released installs lack some of the keys.
    """
    return _changed_file(state) or _changed_package_header(state) or _changed_variable(state)


def environment(state: State) -> dict[str, str | None]:
    """Return this process's values of the variables that bear on the build."""
    names = [*state.get("variables", {}), *state.get("overrides", {})]
    return {name: os.environ.get(name) for name in names}


def _changed_file(state: State) -> str | None:
    for path, recorded in state["digests"].items():
        if digest(path) != recorded:
            return str(path)
    for pattern, recorded in state["patterns"].items():
        if matches(pattern, state["root"]) != recorded:
            return str(pattern)
    return None


def _changed_package_header(state: State) -> str | None:
    for entry in state.get("packages", []):
        folder = find_folder(entry["package"], entry["path"], search_path(state))
        if folder is None:
            continue  # only an isolated build had the package, so nothing here can differ from it
        for name, recorded in entry["digests"].items():
            path = os.path.join(folder, name)
            if digest(path) != recorded:
                return path
    return None


def _changed_variable(state: State) -> str | None:
    """Name a changed environment variable, or return None.

    A variable that was set only for the install keeps its recorded value, so it is no change.
    """
    for name, recorded in state.get("variables", {}).items():
        if os.environ.get(name, recorded) != recorded:
            return f"the variable {name}"
    for name, in_effect in state.get("overrides", {}).items():
        if os.environ.get(name, "").strip() not in ("", in_effect):
            return f"the variable {name}"
    return None
