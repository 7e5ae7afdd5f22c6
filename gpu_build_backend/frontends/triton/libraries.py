"""Finds which part of an installed library's state an expression reads or writes."""

from __future__ import annotations

import ast

from gpu_build_backend.frontends.triton.modules import Module
from gpu_build_backend.frontends.triton.statements import Dotted

_MUTATORS = frozenset("append clear extend insert pop remove setdefault update".split())
_ENVIRONMENT = ("os", "environ")
_KEYED_METHODS = ("get", "pop", "setdefault")
# Triton's compiler reads these settings, whatever the kernel names.
ALWAYS_READ = frozenset({("triton", "knobs")})


def state(module: Module, node: ast.AST, path: Dotted) -> Dotted:
    """Return the part of a library's state that a dotted name refers to.

    Each environment variable is a part of its own.
    """
    if path[0] in ("random", "decimal"):  # all of their functions share one generator or context
        return path[:1]
    if path[:2] not in (_ENVIRONMENT, ("os", "getenv")):
        return path[:-1] if path[-1] in _MUTATORS else path
    match module.parents[node]:
        case ast.Subscript(_, ast.Constant(str(key))):
            return (*_ENVIRONMENT, key)
        case ast.Call(function, [ast.Constant(str(key)), *_]) if function is node:
            if path[-1] in ("getenv", *_KEYED_METHODS):
                return (*_ENVIRONMENT, key)
    return _ENVIRONMENT


def overlap(first: Dotted, second: Dotted) -> bool:
    """Return whether one state is, or is a part of, the other."""
    return first[: len(second)] == second[: len(first)]


def is_written(module: Module, node: ast.AST, path: Dotted) -> bool:
    """Return whether the use changes a library's state.

    Examples are `tl.x = 1`, `os.environ.update()` and `random.seed()`.
    """
    if path[0] == "torch":  # the build has only a mock of it
        return False
    while isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        match module.parents[node]:
            case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner) if inner is node:
                node = module.parents[node]
            case ast.Call(ast.Name("setattr" | "delattr"), [first, *_]) if first is node:
                return True
            case _:
                return path[0] == "random" or path[-1] in _MUTATORS
    return True
