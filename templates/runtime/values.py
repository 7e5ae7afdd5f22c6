"""Converts Python values to the bytes of C's numbers and pointers."""

import ctypes
import math
import operator
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Layout = dict[str, Any]
AddressOf = Callable[[Layout, Any], int]
PLAIN_KINDS = ("int", "uint", "bool", "float", "pointer")  # the others need compound.py
_CODES = {"int": "bhiq", "uint": "BHIQ", "float": "efd", "bool": "?"}
_LETTERS = {(kind, struct.calcsize(each)): each for kind in _CODES for each in _CODES[kind]}
_SIMPLE_CTYPE: Any = ctypes.c_int.__base__


def code(layout: Layout) -> str:
    """The struct module's letter for a scalar type, or nothing."""
    return _LETTERS.get((layout["kind"], layout["size"]), "")


def show(value: object) -> str:
    scalar = isinstance(value, (int, float, str, complex)) and len(f"{value!r}") < 60
    return f"{type(value).__name__} {value!r}" if scalar else type(value).__name__


def encode(layout: Layout, value: Any, address_of: AddressOf) -> bytes:
    """Raises TypeError or ValueError with the rest of a sentence that starts with a name."""
    kind, size = layout["kind"], layout["size"]
    if kind not in PLAIN_KINDS or "values" in layout:
        from . import compound

        return compound.encode(layout, value, address_of)
    if kind == "pointer":
        return address_of(layout, value).to_bytes(8, "little")
    if kind == "float":
        return real(value, size)
    return integer(kind, value, 8 * size).to_bytes(size, "little")


def _scalar(value: Any) -> Any:
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array_interface__"):
        raise TypeError(f"expects a number, and got {show(value)}; pass its .item()")
    if type(value).__name__ in ("MaskedArray", "MaskedConstant"):
        raise TypeError("expects a number, and got a masked one; pass its .filled()")
    return value.value if isinstance(value, _SIMPLE_CTYPE) else value


def integer(kind: str, value: Any, bits: int) -> int:
    """The value's two's complement in that many bits."""
    value = _scalar(value)
    if bits == 8 and kind != "bool" and isinstance(value, bytes) and len(value) == 1:
        return value[0]
    try:
        number = operator.index(bool(value) if type(value).__name__ in ("bool", "bool_") else value)
    except TypeError:
        wanted = "a bool" if kind == "bool" else "an integer"
        raise TypeError(f"expects {wanted}, and got {show(value)}") from None
    low = -(2 ** (bits - 1)) if kind in ("int", "word") else 0  # a word may be signed or not
    high = {"bool": 1, "int": -low - 1}.get(kind, 2**bits - 1)
    if not low <= number <= high:
        got = number if number.bit_length() < 256 else "a larger number"
        raise ValueError(f"expects a value from {low} to {high}, and got {got}")
    return number % (1 << bits)


def real(value: Any, size: int) -> bytes:
    value = _scalar(value)
    unreal = isinstance(value, (complex, str, bytes)) or "complex" in type(value).__name__
    if unreal or not hasattr(value, "__float__") or getattr(value, "shape", None):
        raise TypeError(f"expects a real number, and got {show(value)}")
    with suppress(OverflowError):
        if not math.isinf(number := float(value)) or number == value:
            return struct.pack("<" + _LETTERS["float", size], number)
    raise ValueError(f"got a number that is too large for float{8 * size}")
