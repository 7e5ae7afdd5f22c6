"""Operators: one Python function for every array library. Only in wheels that define one.

Each library has a file here with a `Framework`, and a line in libraries.py.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .definitions import Definition

try:
    from ..native import gates as gates
except ImportError:  # there is no C launcher, so each call takes the checked path
    gates = None  # type: ignore[assignment]

Shape = tuple[Any, ...]  # PyTorch's sizes may be symbols


class Framework:
    """What operators need of one array library. It is created only after that is imported."""

    name: str

    def __init__(self, library: Any) -> None:
        self.library = library

    @abstractmethod
    def takes(self, value: object) -> bool: ...

    def adopts(self, value: object) -> bool:
        """Return whether another library's array may be passed along with this library's."""
        return False

    @abstractmethod
    def dtype(self, given: Any) -> Any:
        """Return the library's own object for an element type."""

    @abstractmethod
    def dtype_name(self, dtype: Any) -> str: ...

    @abstractmethod
    def item_size(self, dtype: Any) -> int: ...

    def strides(self, array: Any) -> Shape:
        """Return the array's strides in elements."""
        return dense_strides(array.shape)

    @abstractmethod
    def empty_like(self, array: Any, shape: Any = None, dtype: Any = None) -> Any: ...

    @abstractmethod
    def zeros_like(self, array: Any, shape: Any = None, dtype: Any = None) -> Any: ...

    @abstractmethod
    def full_like(self, array: Any, value: Any, shape: Any = None, dtype: Any = None) -> Any:
        """Return an array that is filled with a number, which its element type can hold."""

    def allocations(self) -> list[Any]:
        """Return the cases in which the gate of gpu.empty_like goes straight to the library."""
        return []

    def entry(self, definition: Definition, checked_path: Callable[..., Any]) -> Callable[..., Any]:
        """Return the function to call when the first array is of this library.

        `checked_path` takes any call.
        """
        return checked_path

    @abstractmethod
    def call(self, definition: Definition, args: Sequence[Any]) -> Any:
        """Run an operator.

        The arrays are this library's, and scalars have their annotated types.
        """


def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def shape_of(array: Any, given: Any) -> Shape:
    if given is None:
        return tuple(array.shape)
    return tuple(given) if hasattr(given, "__iter__") else (given,)
