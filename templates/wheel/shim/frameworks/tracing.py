"""Runs a body on abstract arrays and skips its launches, to find its results and its faults."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

from ..arguments import Arguments
from ..arrays import View
from ..errors import show
from ..kernel import Dispatcher
from ..launch import Config
from ..values import SYMBOLS
from . import Framework, launch_capture, shape_of
from .abstract_arrays import RULE, AbstractArray, Memory
from .definitions import Definition, listed, shaped_as

NO_ADDRESS = 1 << 48  # aligned for any pointer


class Trace(launch_capture.Observer):
    gives_values = False  # whether the framework's functions may be used on its arrays now

    def __init__(self, framework: Framework, name: str) -> None:
        self.framework = framework
        self.name = name
        self.launch_count = 0
        self._allocated: list[Memory] = []

    def abstract_args(self, definition: Definition, args: Sequence[Any]) -> list[Any]:
        return [
            value if each.scalar or value is None else self.abstract_array(value)
            for each, value in zip(definition.parameters, args, strict=True)
        ]

    def abstract_array(self, array: Any, keeper: str = "") -> AbstractArray:
        memory = Memory(self.framework, tuple(array.shape), array.dtype)
        memory.strides = self.framework.strides(array)
        memory.value = array
        return AbstractArray(self, memory, keeper)

    def own(self, value: Any) -> AbstractArray:
        """Return the value if it is an abstract array of this trace.

        Otherwise raise TypeError with a message that the caller puts the argument's name in front
        of.
        """
        if isinstance(value, AbstractArray) and value.gpu_build_trace is self:
            return value
        raise TypeError(
            f"got {show(value)}, which is neither an argument of the operator {self.name} nor "
            "from gpu.empty_like or gpu.zeros_like. Pass each array as an argument"
        )

    def allocate(
        self, like: AbstractArray, shape: Any, dtype: Any, is_zeroed: bool
    ) -> AbstractArray:
        sizes = tuple(map(_size, shape_of(like, shape)))
        if any(type(size) is int and size < 0 for size in sizes):
            raise ValueError(f"no array can have the shape {sizes}")
        element = like.dtype if dtype is None else self.framework.dtype(dtype)
        memory = Memory(self.framework, sizes, element)
        memory.fill = 0 if is_zeroed else None
        self._allocated.append(memory)
        return AbstractArray(self, memory)

    def fill(self, made: AbstractArray, value: Any) -> AbstractArray:
        """Give an array that was just allocated its first value, and return it."""
        made.memory.fill = value
        return made

    def run(self, definition: Definition, args: Sequence[Any]) -> Any:
        """Trace the body and return its result.

        The result holds new abstract arrays, and those of `args` that are mutated and returned.
        """
        definition.prepare()
        inner = list(args)
        for at in definition.arrays:
            if args[at] is not None:
                inner[at] = self._handed_in(definition, at, args[at])
        first_new = len(self._allocated)
        gave_values = self.gives_values
        self.gives_values = False
        try:
            with launch_capture.observed_by(self):
                result = definition.body(*inner)
        finally:
            self.gives_values = gave_values
        # These are the arrays that the body may return, each at most once.
        allowed = {id(each): AbstractArray(self, each) for each in self._allocated[first_new:]}
        for at in definition.mutated:
            if args[at] is not None:
                allowed[id(inner[at].memory)] = args[at]
        results = [self._handed_out(definition, each, allowed) for each in listed(result)]
        return shaped_as(result, results)

    def _handed_in(self, definition: Definition, at: int, value: Any) -> AbstractArray:
        parameter = definition.parameters[at]
        try:
            outer = self.own(value)
        except TypeError as error:
            raise TypeError(f"{definition.name}: {parameter.name!r} {error}") from None
        keeper = outer.keeper
        if not parameter.is_mutated:
            keeper = f"{parameter.name!r}, which is not in the `mutates` of {definition.name}"
        return AbstractArray(self, outer.memory, keeper)

    def _handed_out(self, definition: Definition, value: Any, allowed: dict[int, Any]) -> Any:
        if value is None:
            return None
        if not isinstance(value, AbstractArray):
            raise TypeError(
                f"{definition.name} returned {show(value)}. An operator returns an array that it "
                "has allocated, None, or a tuple of those"
            )
        if id(value.memory) not in allowed:
            raise TypeError(
                f"{definition.name} returned one array twice, or an input that is not in its "
                "`mutates`. Each result needs memory of its own"
            )
        return allowed.pop(id(value.memory))

    def view_of(self, value: object) -> View | None:
        abstract = self.own(value)
        is_known = all(type(size) is int for size in abstract.shape)
        size = math.prod(abstract.shape) * abstract.itemsize if is_known else 0
        return self.traced_view(abstract.dtype, size)

    def traced_view(self, dtype: Any, size: int) -> View:
        view = View(NO_ADDRESS, size, self.framework.dtype_name(dtype), None)
        view.item_size = self.framework.item_size(dtype)
        view.is_traced = True
        return view

    def takes_launch(self, dispatcher: Dispatcher, config: Config, arguments: Arguments) -> bool:
        kernel = dispatcher.signature.name
        if config.stream is not None or config.device is not None:
            raise TypeError(
                f"{self.name} gives {kernel} a stream or a device. An operator runs on those of "
                "its caller"
            )
        for use in arguments.uses:
            abstract = self.own(use.view.value)
            if abstract.keeper and not use.pointer.const:
                raise may_write(kernel, use.label, abstract.keeper)
            abstract.memory.layouts.add(use.pointer.strided)
        self.launch_count += 1
        return True

    def refuse(self, what: str) -> None:
        raise TypeError(f"{self.name} uses {what}. {RULE}")


def may_write(kernel: str, label: str, keeper: str) -> TypeError:
    return TypeError(
        f"{kernel}: {label} may write to {keeper}. If the kernel only reads it, make the pointer "
        "const. Otherwise give it an array from gpu.empty_like or zeros_like"
    )


def _size(given: Any) -> Any:
    return given if type(given).__name__ in SYMBOLS else operator.index(given)


class Outline:
    """A summary of what a body does with arguments like these, found by tracing it."""

    def __init__(self, framework: Framework, definition: Definition, args: Sequence[Any]) -> None:
        trace = Trace(framework, definition.name)
        abstract_args = trace.abstract_args(definition, args)
        self._result = trace.run(definition, abstract_args)
        self.launches = bool(trace.launch_count)
        arrays = [at for at in definition.arrays if args[at] is not None]
        self._positions = {id(abstract_args[at]): at for at in arrays}
        # The positions of the inputs that go to `strided` pointers alone.
        self.strided = {at for at in arrays if abstract_args[at].memory.layouts == {True}}
        self.new = self.new_among(self._result)

    def new_among(self, result: Any) -> list[Any]:
        """Return the arrays that the body has allocated, from a result like the traced one."""
        pairs = zip(listed(self._result), listed(result), strict=True)
        return [each for own, each in pairs if own is not None and id(own) not in self._positions]

    def result_from(self, new: Sequence[Any], args: Sequence[Any]) -> Any:
        """Rebuild a result from its new arrays and the arguments. This undoes `new_among`."""
        values = {key: args[at] for key, at in self._positions.items()}
        values.update(zip(map(id, self.new), new, strict=True))
        return shaped_as(self._result, [values.get(id(each)) for each in listed(self._result)])
