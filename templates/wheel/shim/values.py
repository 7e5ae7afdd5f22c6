"""Converts Python values to the bytes of C's numbers and pointers.

A bad value raises TypeError or ValueError. The caller puts the argument's name in front of the
message.
"""

from __future__ import annotations

import ctypes
import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from .errors import show
from .manifest import Layout

AddressOf = Callable[[Layout, Any], int]
Encode = Callable[[Layout, Any, AddressOf], bytes]

PLAIN_KINDS = ("int", "uint", "bool", "float", "pointer")  # the others need compound.py
_LETTERS = {
    "int": {1: "b", 2: "h", 4: "i", 8: "q"},
    "uint": {1: "B", 2: "H", 4: "I", 8: "Q"},
    "float": {2: "e", 4: "f", 8: "d"},
    "bool": {1: "?"},
}
_HANDLES_OF_CUPY = ("TextureObject", "SurfaceObject")
_HANDLES_OF_CUDA_PYTHON = (
    "CUtexObject",
    "CUsurfObject",
    "cudaTextureObject_t",
    "cudaSurfaceObject_t",
)
SYMBOLS = ("SymInt", "SymFloat", "SymBool")  # PyTorch's, while it compiles
_SIMPLE_CTYPE: Any = ctypes.c_int.__base__


def letter(layout: Layout) -> str:
    """Return the struct module's letter for a scalar type, or "" for any other type."""
    return _LETTERS.get(layout.kind, {}).get(layout.size, "")


def encode(layout: Layout, value: Any, address_of: AddressOf) -> bytes:
    if layout.kind == "pointer":
        return address_of(layout, value).to_bytes(8, "little")
    if layout.kind == "float":
        return real(value, layout.size)
    return integer(layout.kind, value, 8 * layout.size).to_bytes(layout.size, "little")


def integer(kind: str, value: Any, bits: int) -> int:
    """Return the value's two's complement in that many bits."""
    value = _scalar(plain_handle(value) if bits == 64 else value)
    if bits == 8 and kind != "bool" and isinstance(value, bytes) and len(value) == 1:
        return value[0]
    if type(value).__name__ in ("bool", "bool_"):  # NumPy's bool has no __index__
        value = bool(value)
    try:
        number = operator.index(value)
    except TypeError:
        wanted = "a bool" if kind == "bool" else "an integer"
        raise TypeError(f"expects {wanted}, and got {show(value)}") from None
    low, high = _range(kind, bits)
    if not low <= number <= high:
        got = number if number.bit_length() < 256 else "a larger number"
        raise ValueError(f"expects a value from {low} to {high}, and got {got}")
    return number % (1 << bits)


def plain_handle(value: Any) -> Any:
    """Return the handle of a texture or a surface, and any other value unchanged."""
    name = type(value).__name__
    if name in _HANDLES_OF_CUPY:
        return value.ptr
    return int(value) if name in _HANDLES_OF_CUDA_PYTHON else value


def _range(kind: str, bits: int) -> tuple[int, int]:
    half = 1 << (bits - 1)
    if kind == "bool":
        return 0, 1
    if kind == "int":
        return -half, half - 1
    if kind == "word":  # of PTX, which may be signed or not
        return -half, 2 * half - 1
    return 0, 2 * half - 1


def real(value: Any, size: int) -> bytes:
    value = _scalar(value)
    unreal = isinstance(value, (complex, str, bytes)) or "complex" in type(value).__name__
    if unreal or not hasattr(value, "__float__") or getattr(value, "shape", None):
        raise TypeError(f"expects a real number, and got {show(value)}")
    try:
        number = float(value)
        if math.isinf(number) and number != value:
            raise OverflowError
        return struct.pack("<" + _LETTERS["float"][size], number)
    except OverflowError:
        raise ValueError(f"got a number that is too large for float{8 * size}") from None


def example_of(value: Any) -> Any:
    """Return an example value for one of PyTorch's symbols, and any other value unchanged.

    Only a skipped launch gets a symbol. Calling int() on it would tie the graph to one size.
    """
    return (value.node.hint or 1) if type(value).__name__ in SYMBOLS else value


def _scalar(value: Any) -> Any:
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array_interface__"):
        raise TypeError(f"expects a number, and got {show(value)}; pass its .item()")
    if type(value).__name__ in ("MaskedArray", "MaskedConstant"):
        raise TypeError("expects a number, and got a masked one; pass its .filled()")
    return value.value if isinstance(value, _SIMPLE_CTYPE) else example_of(value)
