"""Resolves imports to the project's Python files and names to their variables, without running any.

A module is known by its stem, which is its path without `.py`.
"""

from __future__ import annotations

import ast
import builtins
import posixpath
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from gpu_build_backend.frontends.triton import statements
from gpu_build_backend.frontends.triton.statements import Dotted, Import
from gpu_build_backend.model.errors import BuildError

# No file of the project can shadow one of these modules.
INSTALLED = frozenset({*sys.stdlib_module_names, "triton", "packaging"})
_NEVER_THE_PROJECTS = INSTALLED | {"torch"}
LIBRARY = ""  # the stem of every module that is not the project's
EVERY_NAME = "*"
_SCOPES = statements.Function | ast.Lambda | statements.Comprehension


class Variable(NamedTuple):
    """A module's global name, or EVERY_NAME for the module itself, or a library."""

    stem: str
    name: str


class Reference(NamedTuple):
    variable: Variable
    attributes: Dotted  # the attributes that are read from its value


def parse(text: bytes, file: str) -> ast.Module:
    try:
        return ast.parse(text, file)
    except SyntaxError as error:
        raise BuildError(f"{file}:{error.lineno}: {error.msg}. Correct that line.") from None


class _Parents(dict[ast.AST, ast.AST]):
    """The parent of each node. Kernels' bodies are large, so they are left out until one is read."""

    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        waiting: list[ast.AST] = [tree]
        for node in waiting:
            is_kernel = statements.is_jit(node)
            for child in statements.head_of(node) if is_kernel else ast.iter_child_nodes(node):
                self[child] = node
                waiting.append(child)

    def __missing__(self, wanted: ast.AST) -> ast.AST:
        nodes = ast.walk(self._tree)
        found = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.update(found)
        return found[wanted]


class Module:
    """A parsed Python file, or a folder that has no __init__.py."""

    def __init__(self, stem: str, file: str, tree: ast.Module) -> None:
        self.stem = stem
        self.file = file
        self.tree = tree
        # Each statement and each `if`'s test that an import may run, with the tests around it.
        self.units = dict(statements.top_level(tree.body))
        self.binders: dict[str, list[ast.AST]] = defaultdict(list)
        for unit in self.units:
            for name in statements.defined(unit):
                self.binders[name].append(unit)

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return _Parents(self.tree)

    @cached_property
    def imports(self) -> dict[str, list[tuple[Import, ast.alias]]]:
        """Return the imports by the name that they bind, with those inside functions."""
        found = defaultdict(list)
        for node in statements.imports_in(self.tree):
            for alias in node.names:
                found[statements.alias_name(alias)].append((node, alias))
        return dict(found)

    @cached_property
    def rebound(self) -> set[str]:
        """Return the names that some function declares global."""
        return statements.declared_global(self.tree)

    @cached_property
    def assigned(self) -> set[str]:
        """Return the names to which anything but an import gives a value."""
        return self.rebound.union(*map(statements.assigned, self.units))

    def may_compute(self, name: str) -> bool:
        """Return whether the module's own `__getattr__` would be asked for this name."""
        is_bound = name in self.assigned or name in self.imports or hasattr(builtins, name)
        return "__getattr__" in self.binders and not is_bound and not name.startswith("__")

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield the nodes that hold this one, the innermost first."""
        while node is not self.tree:
            node = self.parents[node]
            yield node

    def guard_of(self, node: ast.AST) -> ast.Try | ast.With | None:
        """Return the `try` or the `with suppress()` that may catch what this node raises."""
        for outer in self.around(node):
            match outer:
                case ast.Try(body, [_, *_]) if node in body:
                    return outer
                case ast.With([ast.withitem(ast.Call(function))]):
                    if statements.dotted(function)[-1:] == ("suppress",):
                        return outer
            node = outer
        return None

    def scope_of(self, name: ast.Name) -> ast.AST | None:
        """Return the function or comprehension to which this name is local, or None for a global."""
        node: ast.AST = name
        for parent in self.around(name):
            if isinstance(parent, _SCOPES) and statements.is_local(name.id, parent, node):
                return parent
            node = parent
        return None


@lru_cache(maxsize=1024)  # the sources of one package import the same files
def _parsed(stem: str, file: str, text: bytes) -> Module:
    return Module(stem, file, parse(text, file))


class Project:
    def __init__(self, exists: Callable[[str], bool], read: Callable[[str], bytes]) -> None:
        self._exists = exists
        self._read = read
        self._modules: dict[str, Module] = {}
        self._files: dict[str, str] = {}
        self._references: dict[tuple[str, Dotted], set[Reference]] = {}

    def module(self, stem: str) -> Module:
        if stem not in self._modules:
            file = self.file(stem)
            self._modules[stem] = _parsed(stem, file, self._read(file) if file else b"")
        return self._modules[stem]

    def file(self, stem: str) -> str:
        if stem not in self._files:
            names = (inside(stem, "__init__.py"), f"{stem}.py")
            self._files[stem] = next(filter(self._exists, names), "")
        return self._files[stem]

    def has_submodule(self, module: Module, path: Dotted) -> bool:
        """Return whether the path may start with a module inside this package."""
        is_package = posixpath.basename(module.file) in ("", "__init__.py")
        ends = range(1, len(path) + 1)
        return is_package and any(self.file(inside(module.stem, *path[:end])) for end in ends)

    def packages_around(self, stem: str) -> list[str]:
        """Return the packages whose __init__.py runs before this module, the outermost first."""
        folder = inside(stem, "..")
        if folder.startswith((".", "/")) or not self._exists(inside(folder, "__init__.py")):
            return []
        return [*self.packages_around(folder), folder]

    def locate(self, importer: str, name: str, level: int, members: Iterable[str]) -> str | None:
        """Return the stem of an imported module, if it is the project's."""
        folder = posixpath.dirname(importer) or "."
        parts = name.split(".") if name else []
        if level:
            upwards = [".."] * (level - 1)
            stem = inside(folder, *upwards, *parts)
            return None if stem.startswith("..") else stem
        if parts[0] in _NEVER_THE_PROJECTS:
            return None
        for root in self._roots(folder):
            stem = inside(root, *parts)
            if self.file(stem) or any(self.file(inside(stem, each)) for each in members):
                return stem
        return None

    def _roots(self, folder: str) -> Iterator[str]:
        """Yield the folders that may be on the path when a file of this one is imported."""
        while folder != ".":
            if not self._exists(inside(folder, "__init__.py")):
                yield folder
            folder = inside(folder, "..")
        yield from (".", "src")

    def source_of(self, module: Module, node: Import, alias: ast.alias) -> str | None:
        """Return the stem that an import names: `a.b` in `import a.b` and in `from a.b import c`."""
        if isinstance(node, ast.Import):
            return self.locate(module.file, alias.name, 0, ())
        members = [each.name for each in node.names]
        return self.locate(module.file, node.module or "", node.level, members)

    def run_by(self, module: Module, node: Import) -> Iterator[str]:
        """Yield the project's modules that an import runs, in their order."""
        for alias in node.names:
            if stem := self.source_of(module, node, alias):
                yield from (*self.packages_around(stem), stem)
                is_member = isinstance(node, ast.ImportFrom) and alias.name != "*"
                if is_member and self.has_submodule(self.module(stem), (alias.name,)):
                    yield inside(stem, alias.name)

    def hidden_submodules(self, module: Module, node: ast.AST) -> dict[str, ast.alias]:
        """Return the submodules that `from package import name` runs only if it finds no attribute."""
        if not isinstance(node, ast.ImportFrom):
            return {}
        found = {}
        for alias in node.names:
            stem = self.source_of(module, node, alias)
            if stem and self._may_hide(self.module(stem), alias.name):
                found[inside(stem, alias.name)] = alias
        return found

    def _may_hide(self, package: Module, name: str) -> bool:
        """Return whether the package has a submodule of this name, and may bind it without that."""
        if not self.has_submodule(package, (name,)):
            return False
        if name in package.assigned or "*" in package.imports or "__getattr__" in package.binders:
            return True
        imports = package.imports.get(name, ())
        submodule = inside(package.stem, name)
        return any(submodule not in self.run_by(package, node) for node, _ in imports)

    def resolve(self, stem: str, path: Dotted) -> set[Reference]:
        """Return every variable that a dotted name may mean in a module, following its imports."""
        if (stem, path) not in self._references:
            self._references[stem, path] = set()  # ends the recursion of circular imports
            self._references[stem, path] = set(self._resolve(self.module(stem), path))
        return self._references[stem, path]

    def _resolve(self, module: Module, path: Dotted) -> Iterator[Reference]:
        if not path or path[0] == "__dict__":
            yield Reference(Variable(module.stem, EVERY_NAME), path)
            return
        name, rest = path[0], path[1:]
        is_submodule = self.has_submodule(module, path)
        if is_submodule:
            yield from self.resolve(inside(module.stem, name), rest)
        if name in module.assigned or not (is_submodule or name in module.imports):
            yield Reference(Variable(module.stem, name), rest)
        for binder in module.binders.get(name, ()):
            yield from self._library_alias(module, binder, rest)
        for node, alias in module.imports.get(name, ()):
            yield from self._imported(module, node, alias, rest)
        for node, alias in module.imports.get("*", ()):
            if stem := self.source_of(module, node, alias):
                yield from self.resolve(stem, path)

    def _library_alias(self, module: Module, binder: ast.AST, rest: Dotted) -> Iterator[Reference]:
        """Yield what `env.update` means in a library, after `env = os.environ`."""
        match binder:
            case ast.Assign([ast.Name()], value):
                path = statements.dotted(value)
                for variable, attributes in self.resolve(module.stem, path) if path else ():
                    if variable.stem == LIBRARY:
                        yield Reference(variable, (*attributes, *rest))

    def _imported(
        self, module: Module, node: Import, alias: ast.alias, rest: Dotted
    ) -> set[Reference]:
        stem = self.source_of(module, node, alias)
        if isinstance(node, ast.ImportFrom):
            if stem:
                return self.resolve(stem, (alias.name, *rest))
            path = (*(node.module or "").split("."), alias.name, *rest)
        elif stem:
            return self.resolve(stem if alias.asname else top_of(stem, alias.name), rest)
        else:
            named = alias.name.split(".") if alias.asname else [statements.alias_name(alias)]
            path = (*named, *rest)
        return {Reference(Variable(LIBRARY, path[0]), path[1:])}

    def binders(self, variable: Variable) -> list[ast.AST]:
        if variable.stem == LIBRARY:
            return []
        return self.module(variable.stem).binders.get(variable.name, [])

    def library_name(self, module: Module, node: ast.AST) -> str:
        """Return the name in a library that an expression means, such as "triton.cdiv" or "len".

        Return "" if it is not a dotted name, or if it may mean something of the project's.
        """
        path = statements.dotted(node)
        if not path or module.scope_of(statements.root_of(node)):
            return ""
        names = set()
        for variable, attributes in self.resolve(module.stem, path):
            if variable.stem == LIBRARY:
                names.add(".".join([variable.name, *attributes]))
            elif (
                variable.name == EVERY_NAME or variable.name in self.module(variable.stem).assigned
            ):
                return ""
        return min(names, default=".".join(path))


def stem_of(source: str) -> str:
    stem = source.removesuffix(".py")
    return inside(stem, "..") if posixpath.basename(stem) == "__init__" else stem


def top_of(stem: str, imported: str) -> str:
    """Return the stem of the package `a`, given the stem and the name of the module `a.b.c`."""
    return inside(stem, *[".."] * imported.count("."))


def root_of(stem: str, imported: str) -> str:
    """Return the folder on the path that gives the module with this stem this name."""
    return inside(top_of(stem, imported), "..")


@lru_cache(maxsize=16384)
def inside(folder: str, *parts: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *parts))
