"""Keeps a source's module-level code apart from the machine, and from the worker's later jobs."""

from __future__ import annotations

import builtins
import contextlib
import io
import os
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from types import FrameType
from typing import Any

from gpu_build_backend.frontends.triton.mock_modules import Unanswerable
from gpu_build_backend.frontends.triton.modules import INSTALLED

# The rest of the standard library reaches files and programs through these.
_ENTRY_POINTS = (
    (builtins, "open"),
    (io, "open"),
    *((os, name) for name in ("open", "stat", "access", "listdir", "scandir", "system")),
    (subprocess.Popen, "_execute_child"),
)
# These read only code and messages: Triton's, the standard library's and the job's own.
_READERS_OF_CODE = tuple(
    "gpu_build_backend triton importlib _frozen_importlib linecache inspect pkgutil gettext".split()
)
_FINDERS_OF_PLUGINS = ("gpu_build_backend", "triton")


@contextlib.contextmanager
def without_files(sources: Collection[str]) -> Iterator[None]:
    """Refuse every file and program that the code in these sources asks for.

    A job has only the project's Python files. So a source that looked for a table of settings would
    find none, and fall back to its defaults.
    """
    from unittest import mock  # slow to import, and only a worker needs it

    def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **named: Any) -> Any:
            if _is_asked_by(sources, sys._getframe(1), _READERS_OF_CODE):
                raise Unanswerable(
                    "a kernel depends on a file or a program, which the build cannot follow"
                )
            return function(*args, **named)

        return call

    with contextlib.ExitStack() as patches:
        for owner, name in _ENTRY_POINTS:
            patches.enter_context(mock.patch.object(owner, name, guarded(getattr(owner, name))))
        yield


@contextlib.contextmanager
def without_other_modules(sources: Collection[str], own_prefix: str) -> Iterator[None]:
    """Refuse to look by name for a module that only some machines have, and restore sys.path."""
    import importlib.metadata
    import importlib.util
    from unittest import mock

    def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(name: str, *args: Any, **named: Any) -> Any:
            is_known = name.partition(".")[0] in INSTALLED or name.startswith(own_prefix)
            if not is_known and _is_asked_by(sources, sys._getframe(1), _FINDERS_OF_PLUGINS):
                raise Unanswerable(
                    f"a kernel depends on a search for the module {name}, which the build cannot "
                    "follow. If it is the project's, use an import statement"
                )
            return function(name, *args, **named)

        return call

    finders = (
        (importlib, "import_module"),
        (importlib.util, "find_spec"),
        (importlib.metadata.Distribution, "from_name"),
    )
    with contextlib.ExitStack() as patches:
        patches.enter_context(mock.patch.object(sys, "path", list(sys.path)))
        for owner, name in finders:
            patches.enter_context(mock.patch.object(owner, name, guarded(getattr(owner, name))))
        yield


def _is_asked_by(
    sources: Collection[str], frame: FrameType | None, trusted: tuple[str, ...]
) -> bool:
    while frame and frame.f_code.co_filename not in sources:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package.startswith(trusted):
            return False
        if frame.f_code.co_name == "resolve" and package == "pathlib":
            return False  # it stats the path only to find a loop of links
        frame = frame.f_back
    return frame is not None


@contextlib.contextmanager
def triton_restored() -> Iterator[None]:
    """Undo what the block assigns to Triton's knobs, and to the names in its modules and classes."""
    from triton import knobs
    from triton.language.extra import libdevice  # noqa: F401  (a source may patch it too)

    modules = [each for name, each in sys.modules.items() if name.partition(".")[0] == "triton"]
    values = [value for module in modules for value in vars(module).values()]
    classes = {each for each in values if isinstance(each, type) and _is_tritons(each)}
    settings = [each for each in vars(knobs).values() if isinstance(each, knobs.base_knobs)]
    saved = [(owner, dict(vars(owner))) for owner in (*modules, *classes)]
    with contextlib.ExitStack() as scopes:
        for each in settings:
            scopes.enter_context(each.scope())
        try:
            yield
        finally:
            for owner, before in saved:
                _restore(owner, before)


def _is_tritons(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "triton"


def _restore(owner: object, before: dict[str, object]) -> None:
    now = vars(owner)
    for name in now.keys() - before.keys():
        # A submodule stays imported, so its package must keep its name.
        if f"{getattr(owner, '__name__', '')}.{name}" not in sys.modules:
            delattr(owner, name)
    for name, value in before.items():
        if name not in now or now[name] is not value:
            setattr(owner, name, value)
