"""Lets torch.compile put a function into its graph without tracing into it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def hooks_for(function: Callable[..., Any]) -> Any:
    """Return an object with `is_compiling()`, and `in_graph`, which is the function.

    It is a module because torch.compile does not trace a module's `__getattr__`, but runs it. So
    PyTorch may be imported later, and its compiler, which is slow to import, is not until it runs.
    """
    hooks = ModuleType("gpu_build_hooks")

    def attribute(name: str) -> Any:
        compiler = getattr(sys.modules.get("torch"), "compiler", None)
        if name == "is_compiling":
            found = getattr(compiler, "is_dynamo_compiling", None)
            if not found:
                return bool  # which returns False
        elif name == "in_graph" and compiler:
            found = compiler.allow_in_graph(function)
        else:
            raise AttributeError(name)
        return vars(hooks).setdefault(name, found)

    vars(hooks)["__getattr__"] = attribute
    return hooks
