"""Finds which part of an installed library's state an expression reads or writes."""

from __future__ import annotations

import ast

from gpu_build_backend.frontends.triton.modules import Module
from gpu_build_backend.frontends.triton.statements import Dotted, dotted

_MUTATORS = frozenset("append clear extend insert pop remove setdefault update".split())
_ENVIRONMENT = ("os", "environ")
_KEYED_METHODS = ("get", "pop", "setdefault")
# Triton's compiler reads these settings, whatever the kernel names.
KNOBS = ("triton", "knobs")
PATH = ("sys", "path")  # every absolute import reads it
# The environment variables behind the knobs that change a kernel's numbers.
_KNOB_VARIABLES = frozenset(
    {"TRITON_F32_DEFAULT", "TRITON_DEFAULT_FP_FUSION", "TRITON_FORCE_DISABLE_FP_FUSION"}
)
_ONLY_READ_THE_ENVIRONMENT = ("dict", "len", "list", "print", "sorted")


def state(module: Module, node: ast.AST, path: Dotted) -> Dotted:
    """Return the part of a library's state that a dotted name refers to.

    Each environment variable is a part of its own.
    """
    if path[0] in ("random", "decimal"):  # all of their functions share one generator or context
        return path[:1]
    if path == ("os", "path", "expandvars"):
        return _ENVIRONMENT
    if path[:2] not in (_ENVIRONMENT, ("os", "getenv")):
        return path[:-1] if path[-1] in _MUTATORS else path
    match module.parents[node]:
        case ast.Subscript(_, ast.Constant(str(key))):
            return (*_ENVIRONMENT, key)
        case ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()]) if path == _ENVIRONMENT:
            return (*_ENVIRONMENT, key)
        case ast.Call(function, [ast.Constant(str(key)), *_]) if function is node:
            if path[-1] in ("getenv", *_KEYED_METHODS):
                return (*_ENVIRONMENT, key)
    return _ENVIRONMENT


def sets_a_knob(module: Module, written: Dotted) -> bool:
    """Return whether a write to the environment may set one of Triton's knobs."""
    if written != _ENVIRONMENT:
        return written[:2] == _ENVIRONMENT and written[2] in _KNOB_VARIABLES
    nodes = list(ast.walk(module.tree))
    texts = {each.value for each in nodes if isinstance(each, ast.Constant)}
    keywords = {each.arg for each in nodes if isinstance(each, ast.keyword)}
    return not _KNOB_VARIABLES.isdisjoint(texts | keywords)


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
            case ast.Call(function) if path == _ENVIRONMENT and dotted(node):
                return ".".join(dotted(function)) not in _ONLY_READ_THE_ENVIRONMENT
            case _:
                return path[0] == "random" or path[-1] in _MUTATORS
    return True
