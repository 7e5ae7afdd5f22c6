"""Finds the imports that cannot run a module, because an earlier import has certainly started it.

Python runs a module at its first import alone. A large package imports its utilities in hundreds of
places, and only the first of those decides when they run.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping

from gpu_build_backend.frontends.triton.modules import Module, Project
from gpu_build_backend.frontends.triton.statements import Import


class ImportOrder:
    """The order of events in `import source`. Time is the number of modules certainly started."""

    def __init__(self, project: Project, source: str, imports: Mapping[ast.AST, set[str]]) -> None:
        """`imports` has the modules that each top-level statement may import, through calls too."""
        self._project = project
        self._imports = imports
        self._started: dict[str, int] = {}  # the latest time at which each module starts
        self._reached: dict[ast.AST, int] = {}  # the earliest time at which each statement runs
        self._possible: set[str] = set()  # the modules that may have run before their latest time
        self._run(source)

    def may_start(self, unit: ast.AST, stem: str) -> bool:
        """Return whether this top-level statement may be the first to import the module."""
        return stem not in self._started or self._reached.get(unit, 0) < self._started[stem]

    def _run(self, stem: str) -> None:
        for package in self._project.packages_around(stem):
            self._run(package)
        if stem in self._started:
            return
        self._started[stem] = len(self._started) + 1
        module = self._project.module(stem)
        for unit, tests in module.units.items():
            self._reached.setdefault(unit, len(self._started))
            if isinstance(unit, Import) and not tests:
                self._run_import(module, unit)
            else:
                self._may_run(self._imports.get(unit, ()))

    def _run_import(self, module: Module, node: Import) -> None:
        hidden = self._project.hidden_submodules(module, node)
        for stem in self._project.run_by(module, node):
            if stem in hidden:
                self._may_run([stem])
            else:
                self._run(stem)

    def _may_run(self, stems: Iterable[str]) -> None:
        """Note that these modules, and all that they import, may run now."""
        waiting = list(stems)
        for stem in waiting:
            if stem in self._started or stem in self._possible:
                continue
            self._possible.add(stem)
            waiting += self._project.packages_around(stem)
            for unit in self._project.module(stem).units:
                self._reached.setdefault(unit, len(self._started))
                waiting += self._imports.get(unit, ())
