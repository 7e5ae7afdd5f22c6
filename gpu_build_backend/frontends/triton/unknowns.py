"""Rewrites the statements that the build runs, so that none takes the worker's state for the user's.

An excerpt runs under other module names, among other modules and without most of its classes. Only
the expressions that ask about those are replaced, so a function that is never called does no harm.
"""

from __future__ import annotations

import ast
import copy
from typing import Any

from gpu_build_backend.frontends.triton import effects, libraries, statements
from gpu_build_backend.frontends.triton.mock_modules import KNOWN, UNKNOWN
from gpu_build_backend.frontends.triton.modules import Module, Project

# These become mocks, which may be handed around and called. So a source may log, but not ask how.
_MOCKED = (
    *"__name__ __package__ __spec__ __loader__ sys.argv sys.flags".split(),
    *"logging.getLogger logging.root warnings.filters gc.get_objects gc.get_referrers".split(),
)
# A call of a mock of these would lose its effect, so they are refused at once.
_REFUSED = (
    *"sys.modules sys.meta_path sys.path_hooks site runpy pkgutil.iter_modules".split(),
    *"importlib.reload importlib.machinery importlib.util.spec_from_file_location".split(),
)


class Rewriter:
    def __init__(self, project: Project, module: Module) -> None:
        self._project = project
        self._module = module

    def rewritten(self, node: ast.AST) -> Any:
        """Return a changed copy of the node. The module's own tree is shared between jobs."""
        if replacement := self._replacement(node):
            return ast.copy_location(replacement, node)
        result = copy.copy(node)
        for name, value in ast.iter_fields(node):
            setattr(result, name, self._child(value))
        if isinstance(result, ast.Compare) and any(map(_is_identity, result.ops)):
            # No mock can see that it is an operand of `is`.
            result.left, *result.comparators = map(_known, [result.left, *result.comparators])
        return result

    def _child(self, value: object) -> object:
        if isinstance(value, list):
            return list(map(self._child, value))
        return self.rewritten(value) if isinstance(value, ast.AST) else value

    def _replacement(self, node: ast.AST) -> ast.AST | None:
        if isinstance(node, statements.Import) and self._probes_torch(node):
            return ast.Expr(_known(_unknown(f"whether `{ast.unparse(node)}` fails")))
        if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
            return None
        if isinstance(node, ast.Attribute) and node.attr == "__subclasses__":
            return _unknown(ast.unparse(node))
        name = self._project.library_name(self._module, node)
        if name in _MOCKED and not self._takes_any_name(node):
            return _unknown(name)
        if name in _REFUSED and not self._finds_own_module(node):
            return _known(_unknown(name))
        if name == "builtins" and libraries.is_written(self._module, node, (name,)):
            return _known(_unknown("a change to builtins"))
        return None

    def _takes_any_name(self, node: ast.expr) -> bool:
        """Return whether this is a use of `__name__` in which the build's own name does as well."""
        if statements.dotted(node) != ("__name__",):
            return False
        match self._module.parents[node]:
            case ast.Compare(left, _, [right]):
                return "'__main__'" in (ast.unparse(left), ast.unparse(right))
            case ast.Call(function) | ast.Subscript(function) if statements.dotted(function):
                name = self._project.library_name(self._module, function)
                if name == "pkgutil.extend_path" or self._finds_own_module(function):
                    return True
        return any(isinstance(each, ast.Raise) for each in self._module.around(node))

    def _finds_own_module(self, node: ast.expr) -> bool:
        parent = self._module.parents[node]
        whole = parent if isinstance(parent, ast.Attribute) else node
        return effects.own_namespace(self._project, self._module, whole) is not None

    def _probes_torch(self, node: statements.Import) -> bool:
        """Return whether a `try` sets a variable by whether a part of PyTorch can be imported.

        The mock has every part. What the import itself binds is a mock too, and needs no check.
        """
        names = [each.name for each in node.names]
        if isinstance(node, ast.ImportFrom):
            names = [] if node.level else [f"{node.module}.{each}" for each in names]
        guard = self._module.guard_of(node)
        if not guard or not any(each.startswith("torch.") for each in names):
            return False
        imported = set[str]().union(*map(statements.defined, statements.imports_in(guard)))
        returns = any(isinstance(each, ast.Return) for each in ast.walk(guard))
        return returns or bool(statements.assigned(guard) - imported)


def _is_identity(operator: ast.cmpop) -> bool:
    return isinstance(operator, ast.Is | ast.IsNot)


def _unknown(spelling: str) -> ast.expr:
    return ast.Call(ast.Name(UNKNOWN, ast.Load()), [ast.Constant(spelling)], [])


def _known(value: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(KNOWN, ast.Load()), [value], [])
