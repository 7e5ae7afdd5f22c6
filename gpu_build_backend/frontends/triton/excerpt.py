"""Finds the statements that a kernel needs, in its own file and in the project's other files.

A kernel needs the statements that bind what it reads, and those that may change those values. Only
these are ever run. So a file's host code needs none of its libraries, and planning knows every file
without running any.
"""

from __future__ import annotations

import ast
import contextlib
import copy
import gc
from collections.abc import Callable, Iterable, Iterator

from gpu_build_backend.frontends.triton import (
    effects,
    libraries,
    modules,
    statements,
    unknowns,
    uses,
)
from gpu_build_backend.frontends.triton.effects import Code, Effects
from gpu_build_backend.frontends.triton.modules import LIBRARY, Module, Project, Reference, Variable
from gpu_build_backend.frontends.triton.statements import Dotted, Import
from gpu_build_backend.model.errors import BuildError

LOAD = "__gpu_build_load__"  # the loader's function that runs the module with a stem


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """Pause the garbage collector, which would walk a package's trees many times as they grow."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Excerpt:
    def __init__(self, exists: Callable[[str], bool], read: Callable[[str], bytes]) -> None:
        self.project = Project(exists, read)
        self.modules: dict[str, Module] = {}  # the modules that are run, by stem
        self.for_effect: set[str] = set()  # the modules that are run only for side effects
        self._packages: set[str] = set()  # the packages that contain the sources
        self._effects = Effects(self.project)
        self._asked: set[tuple[str, Dotted]] = set()
        self._needed: set[Variable] = set()
        self._read: set[Reference] = set()  # what kept statements read, with its attributes
        self._library_state: set[Dotted] = set()  # the parts that kept statements read
        self._imported: set[str] = set()  # modules that run for the names that they give
        self._kept: dict[ast.AST, Module] = {}
        self._ordering: set[ast.AST] = set()  # imports that are kept for the modules that they run
        self._guarded: set[str] = set()  # modules whose failure to import would be caught

    @_without_collection()
    def add_kernel(self, source: str, name: str) -> str:
        """Keep all that the kernel needs, and return the source's stem."""
        stem = modules.stem_of(source)
        self._effects.scan(stem)
        self._packages.update(self.project.packages_around(stem))
        self._imported |= {stem, *self._packages}
        self._need(stem, (name,))
        count = 0
        while count != len(self._kept):
            count = len(self._kept)
            self._keep_changers(stem)
        return stem

    def pruned(self, stem: str) -> ast.Module:
        """Return a module with only the statements that are kept."""
        body = self._pruned(stem, self.modules[stem].tree.body)
        return ast.fix_missing_locations(ast.Module(list(body), type_ignores=[]))

    def _pruned(self, stem: str, body: list[ast.stmt]) -> Iterator[ast.stmt]:
        rewritten = unknowns.Rewriter(self.project, self.modules[stem]).rewritten
        for statement in body:
            if isinstance(statement, ast.If):
                if statement.test in self._kept:
                    branch = copy.copy(statement)
                    branch.test = rewritten(statement.test)
                    branch.body = list(self._pruned(stem, statement.body)) or [ast.Pass()]
                    branch.orelse = list(self._pruned(stem, statement.orelse))
                    yield branch
            elif isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
                yield statement
            elif statement in self._kept and isinstance(statement, Import):
                yield from self._pruned_import(stem, statement)
            elif statement in self._kept:
                yield rewritten(statement)

    def _pruned_import(self, stem: str, statement: Import) -> Iterator[ast.stmt]:
        if statement in self._ordering:
            hidden = self.project.hidden_submodules(self.modules[stem], statement)
            for each in self.project.run_by(self.modules[stem], statement):
                if each in self.modules and each not in hidden:
                    load = ast.Call(ast.Name(LOAD, ast.Load()), [ast.Constant(each)], [])
                    yield ast.copy_location(ast.Expr(load), statement)
        fewer = copy.copy(statement)
        fewer.names = [each for each in statement.names if self._is_wanted(stem, each)]
        if fewer.names:
            yield fewer

    def _is_wanted(self, stem: str, alias: ast.alias) -> bool:
        if alias.name == "*":
            return any(each.stem == stem for each in self._needed)
        return Variable(stem, statements.alias_name(alias)) in self._needed

    def _keep_changers(self, source: str) -> None:
        bound = {
            Variable(module.stem, name)
            for unit, module in self._kept.items()
            for name in statements.assigned(unit)
        }
        changes = self._effects.changers(self._needed, bound)
        changes |= self._effects.library_changers(self._library_state)
        changes |= self._effects.attribute_changers(self._read)
        knobs = self._effects.library_changers({libraries.KNOBS})
        if not self._keep_single_setter(source, {each.statement for each in knobs}):
            changes |= knobs
        imported = set(self._imported)
        self._keep_all(each.statement for each in changes)
        # Such a module may be imported for this effect alone, and the order of imports matters.
        meddling = {code.module.stem for code, each in changes if code.module.stem != each.stem}
        if meddling:
            self._keep_imports_of(source, meddling, imported)

    def _keep_single_setter(self, source: str, setters: set[Code]) -> bool:
        """Keep the statements that set Triton's knobs, if one module that always runs has them all.

        The compiler reads the knobs last. So one chain of imports will do, of the many that a large
        package has to such a module.
        """
        stems = {code.module.stem for code in setters}
        chain = self._plain_imports(source, stems.pop()) if len(stems) == 1 else None
        if chain is None:
            return False
        codes = {*setters, *chain}
        self.for_effect.update(code.module.stem for code in codes)
        self._keep_all(codes)
        for code in chain:
            self._keep_for_order(code.module, code.unit)
        return True

    def _plain_imports(self, start: str, end: str) -> list[Code] | None:
        """Return the shortest chain of unconditional imports between two modules, if there is one."""
        chains: dict[str, list[Code]] = {start: []}
        waiting = [start]
        for stem in waiting:
            if stem == end:
                return chains[end]
            module = self.project.module(stem)
            for unit in (each for each in module.tree.body if isinstance(each, Import)):
                for imported in self.project.run_by(module, unit):
                    if imported not in chains:
                        chains[imported] = [*chains[stem], Code(module, unit, is_called=False)]
                        waiting.append(imported)
        return None

    def _keep_imports_of(self, source: str, stems: set[str], imported: set[str]) -> None:
        """Keep each chain of first imports from the `imported` modules to those in `stems`.

        Also keep the plain imports that may start any module that runs, since their order matters.
        """
        first = self._effects.first_importers(source)
        found = {code for stem in self.modules for code in first[stem]}
        found = {code for code in found if isinstance(code.unit, Import)}
        waiting = sorted(stems - imported)
        for stem in waiting:
            if place := self._effects.imported_by_text.get(stem):
                raise BuildError(
                    f"{place}: {self.project.file(stem)} may change what a kernel reads, and the "
                    "build cannot follow an import by text. Use an import statement."
                )
            importers = first[stem]
            waiting += sorted({code.module.stem for code in importers} - imported - set(waiting))
            found |= importers
        self.for_effect.update(
            waiting, stems & self._packages, (code.module.stem for code in found)
        )
        for code in sorted(found, key=_place):
            self._keep_for_order(code.module, code.unit)

    def _keep_for_order(self, module: Module, unit: ast.AST) -> None:
        """Keep a statement for the modules that it runs, whether or not its names are needed."""
        self._ordering.add(unit)
        self._keep(module, unit)
        # Only the import itself can tell whether it gets an attribute or runs a submodule.
        for alias in self.project.hidden_submodules(module, unit).values():
            self._need(module.stem, (statements.alias_name(alias),))

    def _keep_all(self, codes: Iterable[Code]) -> None:
        for code in sorted(codes, key=_place):
            self._keep(code.module, code.unit)

    def _need(self, stem: str, path: Dotted) -> None:
        """Keep the statements that bind the first part of a dotted name in a module."""
        if (stem, path) in self._asked:
            return
        self._asked.add((stem, path))
        module = self.modules[stem] = self.project.module(stem)
        self._effects.scan(stem)
        if not path:
            return
        is_submodule = self.project.has_submodule(module, path)
        if path[0] in module.binders or not is_submodule:
            self._needed.add(Variable(stem, path[0]))
        if path[0] not in module.binders:
            self._library_state.add(("builtins", path[0]))
        if not is_submodule and module.may_compute(path[0]):
            self._need(stem, ("__getattr__",))
        for unit in [*module.binders.get(path[0], ()), *module.binders.get("*", ())]:
            self._keep(module, unit)
            for node in statements.imports_in(unit):
                self._follow(module, node, path)
        if is_submodule:
            self._need(modules.inside(stem, path[0]), path[1:])

    def _need_every_name(self, module: Module) -> None:
        for name in list(module.binders):
            self._need(module.stem, (name,))

    def _keep(self, module: Module, unit: ast.AST) -> None:
        if unit in self._kept:
            return
        self._kept[unit] = module
        self._need(module.stem, ())
        for test in module.units[unit]:
            self._keep(module, test)
        if isinstance(unit, Import):
            return
        called = _only_called(module, unit)
        for path in sorted(statements.read(unit)):
            self._need(module.stem, path)
            self._read |= self.project.resolve(module.stem, path)
            for variable, attributes in sorted(self.project.resolve(module.stem, path)):
                if variable.name == modules.EVERY_NAME and (attributes or path not in called):
                    # A module is used as a value, or through its `__dict__`.
                    self._need_every_name(self.project.module(variable.stem))
        for node in statements.dotted_names(unit):
            self._note_library_state(module, node)
            if effects.reads_by_text(self.project, module, node):
                self._need_every_name(module)
        # An import inside a function or a `try` runs whole.
        for inner in statements.imports_in(unit):
            paths = {statements.dotted(each) for each in ast.walk(unit)} - {()}
            for path in sorted(paths | {(statements.alias_name(each),) for each in inner.names}):
                self._follow(module, inner, path)
            if module.guard_of(inner):
                self._keep_failures(module, inner)

    def _keep_failures(self, module: Module, node: Import) -> None:
        """Keep each `raise`, `assert` and import by which the imported modules may fail to load."""
        for stem in self.project.run_by(module, node):
            if stem in self._guarded:
                continue
            self._guarded.add(stem)
            self.for_effect.add(stem)
            self._need(stem, ())
            imported = self.modules[stem]
            for unit in imported.units:
                if isinstance(unit, ast.Raise | ast.Assert):
                    self._keep(imported, unit)
                elif isinstance(unit, Import):
                    self._keep_import(imported, unit)

    def _keep_import(self, module: Module, node: Import) -> None:
        self._keep_for_order(module, node)
        self._keep_failures(module, node)
        for alias in node.names:
            if not self.project.source_of(module, node, alias):
                self._needed.add(Variable(module.stem, statements.alias_name(alias)))

    def _note_library_state(self, module: Module, node: ast.expr) -> None:
        match module.parents[node]:
            case ast.Subscript(table, _, ast.Store()) as item if table is node:
                if isinstance(module.parents[item], ast.Assign):
                    return  # it only sets an item
        for variable, attributes in self.project.resolve(module.stem, statements.dotted(node)):
            if variable.stem == LIBRARY:
                self._library_state.add(libraries.state(module, node, (variable.name, *attributes)))

    def _follow(self, module: Module, node: Import, path: Dotted) -> None:
        """Keep what binds `path` in the imported module, if this import may bind its first part."""
        for alias in node.names:
            is_source = statements.alias_name(alias) in (path[0], "*")
            stem = self.project.source_of(module, node, alias) if is_source else None
            if not stem:
                continue
            self._imported.add(stem)
            if not getattr(node, "level", 0):
                self._library_state.add(libraries.PATH)
            if alias.name == "*":
                self._need(stem, ("__all__",))
                self._need(stem, path)
            elif isinstance(node, ast.ImportFrom):
                self._need(stem, (alias.name, *path[1:]))
            else:
                self._need(stem, path[1:] if alias.asname else ())
                _, *inner = alias.name.split(".")
                top = modules.top_of(stem, alias.name)
                self._need(top, tuple(inner) if alias.asname else path[1:])


def _only_called(module: Module, unit: ast.AST) -> set[Dotted]:
    """Return the dotted names that a statement only calls or indexes, so that none is a module."""
    nodes = set(statements.dotted_names(unit))
    called = {each for each in nodes if uses.is_never_a_module(module, each)}
    return set(map(statements.dotted, called)) - set(map(statements.dotted, nodes - called))


def _place(code: Code) -> tuple[str, int]:
    return code.module.stem, list(code.module.units).index(code.unit)
