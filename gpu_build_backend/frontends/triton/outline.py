"""Picks out the few nodes of a statement through which it can have an effect on a global.

They depend on the file's text alone, so all the sources of a package share them.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable, Iterator

from gpu_build_backend.frontends.triton import statements
from gpu_build_backend.frontends.triton.modules import Module

NAMESPACE_ATTRIBUTES = ("f_globals", "__globals__")
_SETTERS = (("setattr",), ("delattr",), ("__setattr__",), ("object",))  # the last is mock.patch's
_CACHED = 65536


@functools.lru_cache(maxsize=_CACHED)
def of_statement(module: Module, unit: ast.AST) -> list[ast.AST]:
    """Return the imports, globals, functions and notable attributes outside of functions' bodies."""
    return list(_notable(module, [unit]))


@functools.lru_cache(maxsize=_CACHED)
def of_body(module: Module, function: statements.Function) -> list[ast.AST]:
    """Return the same for the statements of a function."""
    return list(_notable(module, function.body))


def attribute_set_by(node: ast.AST) -> tuple[ast.expr, str] | None:
    """Return the owner and the name of the attribute that the node sets or deletes, if it does."""
    match node:
        case ast.Attribute(owner, name, ast.Store() | ast.Del()):
            return owner, name
        case ast.Call(function, [owner, ast.Constant(str(name)), *_]):
            if statements.dotted(function)[-1:] in _SETTERS:
                return owner, name
    return None


def _notable(module: Module, roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    waiting = list(roots)
    for node in waiting:
        if isinstance(node, ast.Name):
            if not module.scope_of(node):
                yield node
        elif isinstance(node, statements.Function):
            yield node
            waiting += statements.head_of(node)
        elif isinstance(node, statements.Import):
            yield node
        else:
            is_namespace = isinstance(node, ast.Attribute) and node.attr in NAMESPACE_ATTRIBUTES
            if is_namespace or attribute_set_by(node):
                yield node
            waiting += ast.iter_child_nodes(node)
