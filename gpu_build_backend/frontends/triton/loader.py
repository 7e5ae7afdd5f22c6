"""Runs an excerpt of a job's files, to get Triton's objects for a kernel."""

from __future__ import annotations

import builtins
import contextlib
import itertools
import linecache
import os
import posixpath
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any

from gpu_build_backend.frontends.triton import excerpt, isolation, mock_modules, modules
from gpu_build_backend.model.errors import BuildError

_PREFIX = "gpu_build_source_"  # of its modules' names, which end up in the names of symbols
_HINT = (
    "The build runs the statements that the kernel needs, and those that may change what it reads, "
    "with only Triton, the standard library and the project's modules. Write that value out, or make "
    "it a constexpr parameter. Put host code that runs on import under "
    '`if __name__ == "__main__":`, or in a function.'
)


class _Loader:
    def __init__(self, files: Mapping[str, bytes], target: Any) -> None:
        self.excerpt = excerpt.Excerpt(files.__contains__, files.__getitem__)
        self._torch = mock_modules.torch(target)
        self._builtins = {"__import__": self._import, excerpt.LOAD: self.load}
        self._own_path = list(sys.path)

    def load(self, stem: str) -> ModuleType:
        """Run a module once, after the packages around it."""
        for package in self.excerpt.project.packages_around(stem):
            if package in self.excerpt.modules:
                self.load(package)
        name = f"{_PREFIX}{list(self.excerpt.modules).index(stem)}"
        if name not in sys.modules:
            found = self.excerpt.modules[stem]
            linecache.getlines(found.file)  # a job asks for a withheld file by reading it from disk
            module = sys.modules[name] = ModuleType(name)
            scope = vars(module)
            scope["__file__"] = found.file
            if posixpath.basename(found.file) == "__init__.py":
                scope["__path__"] = [posixpath.dirname(found.file)]
            scope["__builtins__"] = vars(builtins) | mock_modules.BUILTINS | self._builtins
            submodule = scope["__getattr__"] = partial(self._attribute, stem, None)
            exec(compile(self.excerpt.pruned(stem), found.file, "exec", dont_inherit=True), scope)
            if scope["__getattr__"] is not submodule:
                scope["__getattr__"] = partial(self._attribute, stem, scope["__getattr__"])
            if "__all__" in scope:
                scope["__all__"] = [each for each in scope["__all__"] if hasattr(module, each)]
        return sys.modules[name]

    def _attribute(self, stem: str, own: Callable[[str], object] | None, name: str) -> object:
        """Return a submodule, or else what the module's own `__getattr__` gives."""
        inner = posixpath.normpath(posixpath.join(stem, name))
        if inner in self.excerpt.modules:
            return self.load(inner)
        if own:
            return own(name)
        raise AttributeError(f"{stem} has no {name!r}")

    def _import(
        self,
        name: str,
        scope: Any = None,
        local: Any = None,
        members: Sequence[str] | None = (),
        level: int = 0,
    ) -> object:
        project = self.excerpt.project
        stem = project.locate(scope["__file__"], name, level, members or ()) if scope else None
        if stem in self.excerpt.modules:
            if not level:
                self._check_path(name, stem)
            module = self.load(stem)
            return module if members else self.load(modules.top_of(stem, name))
        top, *inner = name.split(".")
        if top == "torch" and not level:
            found = self._torch
            for each in inner if members else ():
                found = getattr(found, each)
            return found
        if level:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if top not in modules.INSTALLED:
            return mock_modules.other_library(name, members or ())
        return builtins.__import__(name, None, None, members or ())

    def _check_path(self, name: str, stem: str) -> None:
        """Refuse an import if a source has put a folder on sys.path that may hide the module."""
        inserted = itertools.takewhile(lambda each: each != self._own_path[-1], sys.path)
        first = next((each for each in inserted if each not in self._own_path), None)
        if first and os.path.abspath(first) != os.path.abspath(modules.root_of(stem, name)):
            raise mock_modules.Unanswerable(
                f"a kernel depends on where a changed sys.path finds {name}, which the build cannot "
                "follow. Import it by its full name, or relatively"
            )


@contextlib.contextmanager
def loaded(files: Mapping[str, bytes], source: str, name: str, target: Any) -> Iterator[Any]:
    """Run the excerpt for `name`, and yield the source's object of that name, or None.

    The files must be in the current folder.
    """
    from triton.runtime import driver

    linecache.clearcache()  # an earlier job had other files of these names
    driver.set_active(mock_modules.driver(target))
    loader = _Loader(files, target)
    stem = loader.excerpt.add_kernel(source, name)
    try:
        with (
            isolation.triton_restored(),
            isolation.without_files(files),
            isolation.without_other_modules(files, _PREFIX),
        ):
            try:
                module = loader.load(stem)
            except Exception as error:
                raise BuildError(f"{_place(error, files, source)}: {error!r}. {_HINT}") from None
            yield vars(module).get(name)
    except mock_modules.Unanswerable as error:
        raise BuildError(f"{_place(error, files, source)}: {error}. {_HINT}") from None
    finally:
        for each in [each for each in sys.modules if each.startswith(_PREFIX)]:
            del sys.modules[each]


def _place(error: BaseException, files: Mapping[str, bytes], source: str) -> str:
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in files]
    return f"{frames[-1].filename}:{frames[-1].lineno}" if frames else source
