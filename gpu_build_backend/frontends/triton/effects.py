"""Finds the top-level statements that may change what a kernel reads.

A statement counts as running every function and class that it names, and those that they name. It
is needless only if none of that code rebinds a needed name, or may change a watched value.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gpu_build_backend.frontends.triton import libraries, outline, statements, uses
from gpu_build_backend.frontends.triton.import_order import ImportOrder
from gpu_build_backend.frontends.triton.modules import (
    EVERY_NAME,
    LIBRARY,
    Module,
    Project,
    Reference,
    Variable,
)
from gpu_build_backend.frontends.triton.mutability import Kind, Kinds

_OWN_NAMESPACE = ("globals", "vars", "locals")
_RUN_TEXT = ("exec", "eval")
_IMPORTERS = ("importlib.import_module", "__import__")
_FINDERS = (*_IMPORTERS, "sys.modules", "sys.modules.get")
_REFLECTIVE = (*_OWN_NAMESPACE, *_RUN_TEXT, "modules", "import_module", "__import__", "global_enum")


class Code(NamedTuple):
    """A top-level statement. It includes the bodies of its functions only if `is_called` is set."""

    module: Module
    unit: ast.AST
    is_called: bool


class Change(NamedTuple):
    statement: Code
    variable: Variable


class _Mention(NamedTuple):
    code: Code
    node: ast.expr  # the expression whose value is the variable's


class Effects:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._kinds = Kinds(project)
        self._uses = uses.Uses(project, self._kinds, self._watch)
        self.scanned: dict[str, Module] = {}  # the modules that importing a source may run
        self._seen: set[Code] = set()
        self._mentions: dict[Variable, list[_Mention]] = defaultdict(list)
        self._rebinders: dict[Variable, set[Code]] = defaultdict(set)
        self._library_writers: dict[statements.Dotted, set[Code]] = defaultdict(set)
        self._attribute_writers: dict[str, set[Code]] = defaultdict(set)  # by the attribute
        self._callers: dict[Code, set[Code]] = defaultdict(set)
        self.imported_by_text: dict[str, str] = {}  # the place of an import_module(), by stem
        self._importers: dict[str, set[Code]] = defaultdict(set)  # by the stem that they import
        self._watched: dict[Variable, Kind] = {}
        self._waiting: list[Variable] = []

    def scan(self, stem: str) -> None:
        """Read all code that may run when this module is imported."""
        waiting = [*self._top_level(*self._project.packages_around(stem), stem)]
        while waiting:
            code = waiting.pop()
            if code not in self._seen:
                self._seen.add(code)
                waiting += self._read(code)

    def changers(self, needed: set[Variable], kept: set[Variable]) -> set[Change]:
        """Return the statements that may rebind a needed variable or mutate a needed or kept one."""
        kinds = {each: self._kinds.of(each) for each in needed | kept}
        namespaces = {Variable(each.stem, EVERY_NAME) for each in needed}
        kinds |= dict.fromkeys(namespaces, Kind.DATA)
        writes = []
        for variable in filter(self._starts_flat, list(kinds)):
            own = self._writes({variable: Kind.FLAT})
            if all(self._keeps_flat(*each) for each in own):
                writes += own
                del kinds[variable]
        writes += self._writes(kinds)
        found = {variable: set(self._rebinders[variable]) for variable in needed | namespaces}
        for variable, mention in writes:
            if not self._is_only_a_tuners(mention):
                found.setdefault(variable, set()).add(mention.code)
        return {Change(code, each) for each in found for code in self.running(found[each])}

    def _is_only_a_tuners(self, mention: _Mention) -> bool:
        """Return whether the mention is a call that only a subclass of Triton's Autotuner can run.

        Such a tuner fills its caches at a launch, to choose among the configurations.
        """
        call = mention.code.module.parents[mention.node]
        if not isinstance(call, ast.Call) or call.func is not mention.node:
            return False
        waiting = [mention.code]
        for code in waiting:
            if not code.is_called:
                return False
            bases = code.unit.bases if isinstance(code.unit, ast.ClassDef) else []
            names = [self._project.library_name(code.module, each) for each in bases]
            if not any(each.startswith("triton.") and each.endswith("Autotuner") for each in names):
                waiting += self._callers[code].difference(waiting)
        return True

    def _writes(self, kinds: dict[Variable, Kind]) -> list[tuple[Variable, _Mention]]:
        """Return the mentions that may change these values, through their aliases too."""
        self._watched = dict(kinds)
        self._waiting = list(kinds)
        found = []
        while self._waiting:
            variable = self._waiting.pop()
            for mention in self._mentions[variable]:
                if self._uses.may_change(
                    mention.code.module, mention.node, self._watched[variable]
                ):
                    found.append((variable, mention))
        return found

    def _starts_flat(self, variable: Variable) -> bool:
        return not self._rebinders[variable] and self._kinds.starts_flat(variable)

    def _keeps_flat(self, variable: Variable, write: _Mention) -> bool:
        if self._watched[variable] < Kind.FLAT or not self.running({write.code}):
            return True
        is_flat = self._watched[variable] == Kind.FLAT
        return is_flat and self._kinds.stays_flat(write.code.module, write.node)

    def library_changers(self, read: set[statements.Dotted]) -> set[Change]:
        """Return the statements that may change these parts of the libraries' state."""
        return {
            Change(code, Variable(LIBRARY, written[0]))
            for written, writers in self._library_writers.items()
            if any(libraries.overlap(written, each) for each in read)
            for code in self.running(writers)
        }

    def attribute_changers(self, read: set[Reference]) -> set[Change]:
        """Return the statements that may set these attributes of classes, functions and constants.

        Such values are handed around freely, so any object's attribute of that name counts.
        """
        return {
            Change(code, variable)
            for variable, attributes in read
            if variable.stem != LIBRARY and self._kinds.of(variable) <= Kind.CODE
            for name in attributes
            for code in self.running(self._attribute_writers[name])
        }

    def first_importers(self, source: str) -> dict[str, set[Code]]:
        """Return the top-level statements that may be the first to import each module."""
        importers = {stem: self.running(codes) for stem, codes in self._importers.items()}
        imports = defaultdict(set)
        for stem, codes in importers.items():
            for code in codes:
                imports[code.unit].add(stem)
        order = ImportOrder(self._project, source, imports)
        return {
            stem: {code for code in importers.get(stem, ()) if order.may_start(code.unit, stem)}
            for stem in self.scanned
        }

    def running(self, codes: set[Code]) -> set[Code]:
        """Return the top-level statements that may run any of this code."""
        found = set(codes)
        waiting = list(codes)
        while waiting:
            callers = self._callers[waiting.pop()] - found
            found |= callers
            waiting += callers
        return {each for each in found if not each.is_called}

    def _watch(self, variable: Variable, kind: Kind) -> None:
        if kind > self._watched.get(variable, -1):
            self._watched[variable] = kind
            self._waiting.append(variable)

    def _top_level(self, *stems: str) -> Iterator[Code]:
        for stem in stems:
            if stem not in self.scanned:
                module = self.scanned[stem] = self._project.module(stem)
                yield from (Code(module, unit, is_called=False) for unit in module.units)

    def _read(self, code: Code) -> Iterator[Code]:
        """Note what the code mentions, and yield the code that it may run."""
        module = code.module
        for node in self._nodes(code, outline.of_statement(module, code.unit)):
            if attribute := self._attribute_set_by(module, node):
                self._attribute_writers[attribute].add(code)
            if isinstance(node, statements.Import):
                for stem in self._project.run_by(module, node):
                    self._importers[stem].add(code)
                    yield from self._top_level(stem)
            elif isinstance(node, ast.Attribute) and node.attr in outline.NAMESPACE_ATTRIBUTES:
                self._mentions[Variable(module.stem, EVERY_NAME)].append(_Mention(code, node))
            elif isinstance(node, ast.Name):
                for variable in self._note_name(code, node):
                    for called in self._definitions(variable):
                        if code.is_called or not self._only_names_a_definition(code):
                            self._callers[called].add(code)
                        yield called

    def _attribute_set_by(self, module: Module, node: ast.AST) -> str:
        """Return the attribute that the node sets, unless its owner is `self` or a library's."""
        if not (found := outline.attribute_set_by(node)):
            return ""
        owner, name = found
        is_self = statements.dotted(owner) == ("self",)
        return "" if is_self or self._project.library_name(module, owner) else name

    def _nodes(self, code: Code, nodes: list[ast.AST]) -> Iterator[ast.AST]:
        """Yield an outline's nodes, with those in the bodies of the functions that may run."""
        for node in nodes:
            if not isinstance(node, statements.Function):
                yield node
            elif statements.is_jit(node):
                continue
            elif code.is_called or not self._is_defined_only(code.module, node):
                yield from self._nodes(code, outline.of_body(code.module, node))

    def _is_defined_only(self, module: Module, node: statements.Function) -> bool:
        if self._kinds.has_own_decorator(module, node):
            return False
        owner = module.parents[node]
        if not isinstance(owner, ast.ClassDef):
            return True
        # A base class, a metaclass or a decorator of the project's may call a method at once.
        bases = [*owner.bases, *(each.value for each in owner.keywords)]
        has_own_base = not all(self._project.library_name(module, each) for each in bases)
        return not has_own_base and not self._kinds.has_own_decorator(module, owner)

    def _only_names_a_definition(self, code: Code) -> bool:
        """Return whether the statement only makes an alias, as `apply = Function.apply` does."""
        match code.unit:
            case ast.Assign([ast.Name()], value) if path := statements.dotted(value):
                variables = [
                    each.variable for each in self._project.resolve(code.module.stem, path)
                ]
                binders = [
                    each for variable in variables for each in self._project.binders(variable)
                ]
                return all(isinstance(each, statements.Definition) for each in binders)
        return False

    def _definitions(self, variable: Variable) -> Iterator[Code]:
        """Yield the code that may run when the variable's value is called."""
        if variable.stem != LIBRARY:
            module = self._project.module(variable.stem)
            is_whole = variable.name == EVERY_NAME
            for unit in module.units if is_whole else self._project.binders(variable):
                if not isinstance(unit, statements.Import):
                    yield Code(module, unit, is_called=True)

    def _note_name(self, code: Code, name: ast.Name) -> Iterator[Variable]:
        """Note a global's use or assignment, and yield the variables whose values it uses."""
        module = code.module
        chain: list[ast.Name | ast.Attribute] = [name]
        while isinstance(parent := module.parents[chain[-1]], ast.Attribute):
            chain.append(parent)
        path = statements.dotted(chain[-1])
        if not isinstance(chain[-1].ctx, ast.Load):
            self._note_assignment(code, path)
        if not uses.is_read(module, name):
            return
        if path[-1] in _REFLECTIVE or path[-2:] == ("modules", "get"):
            self._note_reflection(code, chain[-1])
        for variable, attributes in self._project.resolve(module.stem, path):
            node = chain[max(len(chain) - len(attributes) - 1, 0)]
            if variable.stem == LIBRARY:
                self._note_library_write(code, chain[-1], (variable.name, *attributes))
            elif variable.name == EVERY_NAME and uses.is_never_a_module(module, node):
                continue
            elif uses.is_read(module, node):
                self._mentions[variable].append(_Mention(code, node))
                yield variable

    def _note_library_write(self, code: Code, node: ast.expr, path: statements.Dotted) -> None:
        if libraries.is_written(code.module, node, path):
            written = libraries.state(code.module, node, path)
            self._library_writers[written].add(code)
            if libraries.sets_a_knob(code.module, written):
                self._library_writers[libraries.KNOBS].add(code)

    def _note_assignment(self, code: Code, path: statements.Dotted) -> None:
        """Note an assignment to a name that is declared global, or to an attribute of a module.

        A name's own top-level assignments are left to the excerpt, which keeps them all.
        """
        stem = code.module.stem
        if len(path) == 1 and path[0] in code.module.rebound:
            self._rebinders[Variable(stem, path[0])].add(code)
        for owner, attributes in self._project.resolve(stem, path[:-1]) if path[1:] else ():
            if owner.name == EVERY_NAME and not attributes:
                self._rebinders[Variable(owner.stem, path[-1])].add(code)

    def _note_reflection(self, code: Code, node: ast.expr) -> None:
        """Note the use of globals(), exec() or the like, which need not spell a variable's name."""
        module = code.module
        if namespace := own_namespace(self._project, module, node):
            variable = Variable(module.stem, EVERY_NAME)
            self._mentions[variable].append(_Mention(code, namespace))
            return
        name = self._project.library_name(module, node)
        match module.parents[node]:
            case _ if name == "enum.global_enum":
                self._rebinders[Variable(module.stem, EVERY_NAME)].add(code)
            case (
                ast.Call(_, [ast.Constant(str(text)), *_])
                | ast.Subscript(_, ast.Constant(str(text)))
            ) as lookup if name in _FINDERS:
                self._note_lookup(code, lookup, text, is_import=name in _IMPORTERS)
            case ast.Call() if name == "exec" or (name == "eval" and not code.is_called):
                self._rebinders[Variable(module.stem, EVERY_NAME)].add(code)

    def _note_lookup(self, code: Code, lookup: ast.expr, name: str, is_import: bool) -> None:
        """Note an expression that gives the module of this name, if that is the project's."""
        bare = name.lstrip(".")
        stem = self._project.locate(code.module.file, bare, len(name) - len(bare), ())
        if not stem:
            return
        variable = Variable(stem, EVERY_NAME)
        if isinstance(getattr(lookup, "ctx", None), ast.Store):
            self._rebinders[variable].add(code)
        else:
            for node in uses.holders(code.module, lookup):
                if not self._reads_a_constant(code.module, node, stem):
                    self._mentions[variable].append(_Mention(code, node))
        if is_import:
            self._importers[stem].add(code)
            self.imported_by_text[stem] = f"{code.module.file}:{lookup.lineno}"
            self.scan(stem)

    def _reads_a_constant(self, module: Module, node: ast.expr, stem: str) -> bool:
        """Return whether `node`, which gives the module of this stem, is only asked for a constant."""
        match module.parents[node]:
            case ast.Attribute(_, name, ast.Load()) | ast.Call(
                ast.Name("getattr"), [_, ast.Constant(str(name)), *_]
            ):
                found = self._project.resolve(stem, (name,))
                return all(self._kinds.of(each.variable) == Kind.CONSTANT for each in found)
        return False


def own_namespace(project: Project, module: Module, node: ast.expr) -> ast.expr | None:
    """Return the `globals()` or `sys.modules[__name__]` that starts with this name, if one does."""
    match module.parents[node]:
        case ast.Call(function, []) as call if function is node:
            name = project.library_name(module, node)
            is_top_level = not any(
                isinstance(each, statements.Function) for each in module.around(node)
            )
            return call if name == "globals" or (name in _OWN_NAMESPACE and is_top_level) else None
        case ast.Subscript(_, ast.Name("__name__")) as item:
            return item if project.library_name(module, node) == "sys.modules" else None
        case ast.Call(function, [ast.Name("__name__"), *_]) as call if function is node:
            name = project.library_name(module, node)
            return call if name in ("sys.modules.get", *_IMPORTERS) else None
    return None


def reads_by_text(project: Project, module: Module, node: ast.expr) -> bool:
    """Return whether a dotted name is globals, eval or the like, which can read any global."""
    if statements.dotted(node)[-1] not in _REFLECTIVE:
        return False
    has_namespace = own_namespace(project, module, node) is not None
    return has_namespace or project.library_name(module, node) in _RUN_TEXT
