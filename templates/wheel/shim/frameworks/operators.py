"""Implements `gpu.operator`: makes the function that callers see, which finds their framework."""

from __future__ import annotations

import functools
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from . import dynamo, launch_capture, libraries
from .definitions import Definition
from .tracing import Outline

# The entry is generated with the operator's own parameters, so no call has to bind its arguments.
# torch.compile traces it too, and puts the checked path into its graph.
ENTRY = """
def {name}{signature}:
    if gpu_build_hooks.is_compiling():
        return gpu_build_hooks.in_graph({names})
    return gpu_build_entries[gpu_build_type({first})]({names})
"""

_defined: Counter[tuple[str, str]] = Counter()


class Entries(dict[type, Callable[..., Any]]):
    """Maps the type of a call's first array to the function that takes the call."""

    def __init__(self, definition: Definition, checked_path: Callable[..., Any]) -> None:
        self._definition = definition
        self._checked_path = checked_path

    def __missing__(self, kind: type) -> Callable[..., Any]:
        return self._first_call

    def _first_call(self, *args: Any) -> Any:
        first = args[self._definition.arrays[0]]
        framework = None if libraries.trace_of(first) else libraries.find(first)
        if framework:
            self[type(first)] = framework.entry(self._definition, self._checked_path)
        return self._checked_path(*args)


def define(
    function: Callable[..., Any], mutates: str | Iterable[str], prepare: Callable[[], None]
) -> Callable[..., Any]:
    """Return the operator for a function.

    `prepare` imports every kind of kernel, so that a trace finds them all.
    """
    if not inspect.isfunction(function):
        raise TypeError(
            "gpu.operator decorates a Python function. Write @gpu.operator, or "
            '@gpu.operator(mutates=["out"])'
        )
    definition = Definition(function, mutates, functools.cache(prepare))
    definition.trace = lambda args: Outline(libraries.of_call(definition, args), definition, args)
    _defined[function.__module__, function.__qualname__] += 1
    definition.ordinal = _defined[function.__module__, function.__qualname__]
    made = _entry(definition, _checked_path(definition))
    made.backward = definition.set_backward
    made.for_torch = functools.partial(_for_torch, definition)
    # An exported program looks its operators up by name, before any call.
    if hasattr(sys.modules.get("torch"), "compiler"):
        _in_torch(definition)
    return made  # type: ignore[no-any-return]


def _for_torch(definition: Definition, results: int | None = None) -> Any:
    if "torch" not in sys.modules:
        raise ImportError(f"import torch before {definition.name}.for_torch()")
    return _in_torch(definition).expose(results)


def _in_torch(definition: Definition) -> Any:
    torch: Any = libraries.named("torch")
    return torch.operator_of(definition)


def _checked_path(definition: Definition) -> Callable[..., Any]:
    def operator(*given: Any) -> Any:
        for at in definition.arrays:
            if trace := libraries.trace_of(given[at]):
                args = definition.with_plain_scalars(given, trace.framework.dtype)
                with launch_capture.observed_by(trace):  # the trace may be another wheel's
                    return trace.run(definition, args)
        framework = libraries.of_call(definition, given)
        return framework.call(definition, definition.with_plain_scalars(given, framework.dtype))

    return operator


def _entry(definition: Definition, checked_path: Callable[..., Any]) -> Any:
    declared = definition.signature.parameters.values()
    bare = [each.replace(annotation=each.empty, default=each.empty) for each in declared]
    name = definition.name if definition.name.isidentifier() else "operator"
    source = ENTRY.format(
        name=name,
        signature=inspect.Signature(bare),
        names=", ".join(each.name for each in declared),
        first=definition.parameters[definition.arrays[0]].name,
    )
    scope: dict[str, Any] = {
        "gpu_build_type": type,
        "gpu_build_hooks": dynamo.hooks_for(checked_path),
        "gpu_build_entries": Entries(definition, checked_path),
    }
    exec(compile(source, f"<operator {name}>", "exec"), scope)
    made = scope[name]
    optional = [each for each in declared if each.default is not each.empty]
    made.__defaults__ = tuple(each.default for each in optional if each.kind != each.KEYWORD_ONLY)
    made.__kwdefaults__ = {
        each.name: each.default for each in optional if each.kind == each.KEYWORD_ONLY
    }
    return functools.update_wrapper(made, definition.function)
