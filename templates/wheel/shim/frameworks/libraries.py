"""Finds the framework of an array, and allocates in its library."""

from __future__ import annotations

import string
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from ..arguments import running
from ..errors import show
from ..values import SYMBOLS, integer
from . import Framework, Shape, gates
from .definitions import Definition
from .scalars import ANNOTATIONS, number

# Each framework's file, with the module whose import shows that its library is in use.
LIBRARIES = {"torch": "torch", "jax": "jax", "cupy": "cupy", "numpy": "numpy", "own": "builtins"}
KINDS = "an array of PyTorch, JAX, CuPy, NumPy or `gpu`"

_by_name: dict[str, Framework] = {}
_by_type: dict[type, Framework] = {}


def named(name: str) -> Framework:
    if name not in _by_name:
        library = sys.modules[LIBRARIES[name]]
        _by_name.setdefault(name, import_module(f".{name}", __package__).Framework(library))
        if gates:
            cases = [case for each in list(_by_name.values()) for case in each.allocations()]
            gates.set_cases(empty_like, cases)
    return _by_name[name]


def find(value: object) -> Framework | None:
    if type(value) not in _by_type:
        in_use = [name for name, module in LIBRARIES.items() if sys.modules.get(module)]
        found = next((named(name) for name in in_use if named(name).takes(value)), None)
        if not found:
            return None
        _by_type[type(value)] = found
    return _by_type[type(value)]


def trace_of(value: object) -> Any:
    """Return the trace of an abstract array, or None. The array may come from another wheel."""
    return vars(value)["gpu_build_trace"] if hasattr(type(value), "gpu_build_trace") else None


def of_call(definition: Definition, args: Sequence[Any]) -> Framework:
    arrays = {definition.parameters[at].name: args[at] for at in definition.arrays}
    found = {}
    for name, value in arrays.items():
        if value is None:
            continue
        framework = find(value)
        if not framework:
            raise TypeError(
                f"{definition.name}: {name!r} expects {KINDS}, and got {show(value)}. Any "
                f"other parameter must be annotated as {ANNOTATIONS}"
            )
        found[name] = framework
    if not found:
        raise TypeError(f"{definition.name} needs an array, and got None for each")
    for framework in found.values():
        if all(own is framework or framework.adopts(arrays[name]) for name, own in found.items()):
            return framework
    each = ", ".join(f"{name!r} is of {framework.name}" for name, framework in found.items())
    raise TypeError(f"{definition.name} takes the arrays of one library at a time: {each}")


def _of_array(what: str, array: object) -> Framework:
    framework = find(array)
    if not framework:
        raise TypeError(f"gpu.{what} expects {KINDS}, and got {show(array)}")
    return framework


def _empty_like(array: Any, shape: Any = None, dtype: Any = None) -> Any:
    """Return an uninitialised dense array of the same library, on the same device."""
    framework = _by_type.get(type(array))
    if not framework and (trace := trace_of(array)):
        return trace.allocate(array, shape, dtype, is_zeroed=False)
    return _noted((framework or _of_array("empty_like", array)).empty_like(array, shape, dtype))


empty_like = gates.new_gate(_empty_like) if gates else _empty_like


def zeros_like(array: Any, shape: Any = None, dtype: Any = None) -> Any:
    """Return a dense array of zeros of the same library, on the same device."""
    if trace := trace_of(array):
        return trace.allocate(array, shape, dtype, is_zeroed=True)
    return _noted(_of_array("zeros_like", array).zeros_like(array, shape, dtype))


def full_like(array: Any, value: Any, shape: Any = None, dtype: Any = None) -> Any:
    """Return a dense array of the same library, on the same device, filled with a number."""
    trace = trace_of(array)
    framework = trace.framework if trace else _of_array("full_like", array)
    element = array.dtype if dtype is None else framework.dtype(dtype)
    value = _element_of(framework.dtype_name(element), value)
    if not trace:
        return _noted(framework.full_like(array, value, shape, dtype))
    return trace.fill(trace.allocate(array, shape, dtype, is_zeroed=False), value)


def _noted(made: Any) -> Any:
    """Return a new array, which the running body may now return."""
    call = running.call
    if call is not None and call.allocated is not None:
        call.allocated.append(id(made))
    return made


def _element_of(dtype: str, value: Any) -> Any:
    """Return a number that the type can hold, since libraries differ on those that it cannot."""
    if dtype.startswith("complex") and "complex" in type(value).__name__:
        return complex(value)
    try:
        value = number("number", value)
        if type(value).__name__ in SYMBOLS:
            return value
        if dtype == "bool":
            return bool(value)
        kind = dtype.rstrip(string.digits)
        if kind not in ("int", "uint"):
            return float(value)
        whole = int(value) if value % 1 == 0 else value
        integer(kind, whole, int(dtype.removeprefix(kind)))
        return whole
    except (TypeError, ValueError) as error:
        raise type(error)(f"gpu.full_like: the value for {dtype} {error}") from None


def strides(array: Any) -> Shape:
    """Return the strides in elements, whatever the library."""
    if trace_of(array):
        return tuple(array.memory.strides)
    return _of_array("strides", array).strides(array)
