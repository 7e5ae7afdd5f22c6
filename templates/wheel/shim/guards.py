"""Guards: the records by which a fast path tests that a value is like one that passed the checks.

A getter is any function of one value. The C launcher has quicker ways for the kinds here.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter, methodcaller
from typing import Any

Getter = Callable[[Any], Any]


class Attribute:
    """Gets an attribute, with two names an attribute of that, and with none the value itself."""

    def __init__(self, *names: str) -> None:
        self.names = names
        self.get: Getter = attrgetter(".".join(names)) if names else lambda value: value

    def __call__(self, value: Any) -> Any:
        return self.get(value)


class Method:
    """Calls a method that takes no arguments."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.get = methodcaller(name)

    def __call__(self, value: Any) -> Any:
        return self.get(value)


class Call:
    """Calls a function that takes no arguments, whatever the value is."""

    def __init__(self, function: Callable[[], Any]) -> None:
        self.function = function

    def __call__(self, value: Any) -> Any:
        return self.function()


class Variable:
    """Gets a variable of a module, whatever the value is."""

    def __init__(self, module: object, name: str) -> None:
        self.module = module
        self.name = name

    def __call__(self, value: Any) -> Any:
        return getattr(self.module, self.name)


class Guard:
    """Passes if the getter gives the expected value, or else if the guard `otherwise` passes."""

    def __init__(self, getter: Getter, expected: object, otherwise: Guard | None = None) -> None:
        self.getter = getter
        self.expected = expected
        self.otherwise = otherwise

    def passes(self, value: Any = None) -> bool:
        if self.getter(value) == self.expected:
            return True
        return bool(self.otherwise and self.otherwise.passes(value))


class Reader:
    """How a fast path reads later arrays of one type, and tests them."""

    # DLPack's C exchange API, where the type has it, answers these three itself.
    dtype: Guard | None = None
    device: tuple[Guard, ...] = ()
    layout: Guard | None = None
    guards: tuple[Guard, ...] = ()  # the others

    # The memory comes from one of these three.
    address: Attribute | Method | None = None
    exporter: Any = None  # of DLPack
    is_buffer = False

    # These go with `address`. Without them, no array of the type has strides.
    is_dense: Getter | None = None
    strides: Getter | None = None
    strides_step = 1  # their unit, in bytes
    # It is asked, with the array and its address, if that is below LOW_ADDRESS.
    has_memory: Callable[[Any, int], bool] | None = None

    # These are for an array that the kernel writes.
    write_guards: tuple[Guard, ...] = ()
    note_writes: Callable[[tuple[Any, ...]], object] | None = None

    # Whether an operator's gate tests `guards` and `launch_guards` for the launches of its body.
    is_tested_by_operators = False

    # These are for a library that has a current stream, or other state that bears on a launch.
    ask_stream: Callable[[], Any] | None = None
    stream_handle: Getter | None = None  # of what `ask_stream` gives, unless that is the handle
    launch_guards: tuple[Guard, ...] = ()
