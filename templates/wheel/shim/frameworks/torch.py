"""PyTorch's tensors.

A plain call runs the body directly, and any other call goes through PyTorch's dispatcher.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import Shape, eager, shape_of, torch_fast
from .definitions import Definition
from .torch_autograd import Gradient
from .torch_library import Registered
from .torch_modes import Modes


class Framework(eager.Eager):
    name = "PyTorch"

    def __init__(self, library: Any) -> None:
        super().__init__(library)
        self.modes = Modes(library)
        self._empty_like = library.empty_like
        self._dense = library.contiguous_format

    def takes(self, value: object) -> bool:
        return isinstance(value, self.library.Tensor)

    def dtype(self, given: Any) -> Any:
        if isinstance(given, self.library.dtype):
            return given
        name = getattr(given, "name", None) or getattr(given, "__name__", given)
        # PyTorch reads these two as 32 bits, and NumPy as 64.
        is_vague = name in ("float", "int")
        found = None if is_vague else getattr(self.library, str(name), None)
        if not isinstance(found, self.library.dtype):
            raise TypeError(f"dtype must be a name such as 'float32', and is {given!r}")
        return found

    def dtype_name(self, dtype: Any) -> str:
        return str(dtype).removeprefix("torch.")

    def item_size(self, dtype: Any) -> int:
        return int(dtype.itemsize)

    def strides(self, array: Any) -> Shape:
        return tuple(array.stride())

    def is_dense(self, array: Any) -> bool:
        return bool(array.is_contiguous())

    def dense_copy(self, array: Any) -> Any:
        return array.contiguous()

    def empty_like(self, array: Any, shape: Any = None, dtype: Any = None) -> Any:
        if shape is None and dtype is None:
            return self._empty_like(array, memory_format=self._dense)
        element = None if dtype is None else self.dtype(dtype)
        return array.new_empty(shape_of(array, shape), dtype=element)

    def zeros_like(self, array: Any, shape: Any = None, dtype: Any = None) -> Any:
        return self.empty_like(array, shape, dtype).zero_()

    def full_like(self, array: Any, value: Any, shape: Any = None, dtype: Any = None) -> Any:
        made = self.empty_like(array, shape, dtype)
        is_real = type(value) is float and made.is_floating_point()
        # PyTorch refuses a number that is too large, and other libraries round it.
        if is_real and abs(value) > self.library.finfo(made.dtype).max:
            value = self.library.tensor(value, dtype=self.library.float64).to(made.dtype)
        return made.fill_(value)

    def operator_of(self, definition: Definition) -> Operator:
        if self not in definition.states:
            definition.states.setdefault(self, Operator(self, definition))
        operator: Operator = definition.states[self]
        return operator

    def call(self, definition: Definition, args: Sequence[Any]) -> Any:
        return self.operator_of(definition).call(args)

    def entry(self, definition: Definition, checked_path: Callable[..., Any]) -> Callable[..., Any]:
        return self.operator_of(definition).entry(checked_path)


class Operator:
    """An operator's definition in PyTorch."""

    def __init__(self, framework: Framework, definition: Definition) -> None:
        self._framework = framework
        self._definition = definition
        self._modes = framework.modes
        self._gradient = Gradient(self._modes, definition)
        self._usual: set[object] = set()  # the kinds of call that the fast path may take
        self.registered = Registered(framework, self._modes, definition, self._gradient, self.run)

    def entry(self, checked_path: Callable[..., Any]) -> Callable[..., Any]:
        definition = self._definition
        run = self._run_as_given if definition.mutated else definition.body
        return torch_fast.entry(
            definition, self._modes, self._gradient, self._usual, run, checked_path
        )

    def call(self, args: Sequence[Any]) -> Any:
        self._modes.refuse_transforms(self._definition.name, args)
        if not self._modes.are_plain(args):
            return self.registered.call(args)
        if self._modes.need_gradient(args):
            return self._gradient.apply(self.run, *args)
        return self.run(*args)

    def run(self, *args: Any) -> Any:
        dense = self._framework.for_body(self._definition, args)
        kind = self._definition.kind_of(args)
        # The fast path does not look for lazily conjugated views.
        is_real = not any(each.is_complex() for each in self._modes.tensors(args))
        if is_real and kind in self._framework.checked(self._definition):
            self._usual.add(kind)
        return self._run_as_given(*dense)

    def _run_as_given(self, *args: Any) -> Any:
        self._modes.note_writes(self._definition, args)
        return self._definition.body(*args)
