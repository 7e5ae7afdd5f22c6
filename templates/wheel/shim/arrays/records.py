"""Checks that an array's records match the struct that a pointer points to.

Both layouts become a map with one entry for each byte, and the maps are compared. So fields may
have other names, and either side may leave bytes unexplained, as padding, a union or a bit-field
does. Only wheels with a pointer to a struct have this file.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ..manifest import Field, Layout

# In a map, a number's first byte is its size, plus REAL if it is not an integer. Unexplained is 0.
REAL = 64
FOLLOWING = 255


@lru_cache(maxsize=256)
def check(pointer: Layout, dtype: Any) -> None:
    """Raise TypeError unless a NumPy dtype of the struct's size also has its layout."""
    ours = _map_of_fields(pointer.fields, pointer.stride)
    theirs = _map_of_dtype(dtype)
    clash = ours != theirs and any(a and b and a != b for a, b in zip(ours, theirs, strict=True))
    if clash or _is_any_moved(pointer.fields, dtype):
        wanted = ", ".join(
            f"{field.name} ({_spelled(field.layout)}) at {field.offset}" for field in pointer.fields
        )
        raise TypeError(
            f"expects records with {wanted}, and got {dtype}; give the dtype the struct's fields "
            "in their order, with align=True"
        )


def _spelled(layout: Layout) -> str:
    is_number = layout.kind in ("int", "uint", "float", "bfloat")
    return f"{layout.kind}{8 * layout.size}" if is_number else layout.kind


def _is_any_moved(fields: Iterable[Field], dtype: Any) -> bool:
    """Return whether a field is at another offset than the dtype's field of the same name.

    The maps do not show that two fields of one type have changed places.
    """
    for field in fields:
        if field.name in (dtype.names or ()) and not field.bits:
            inner, offset, *_ = dtype.fields[field.name]
            layout = field.layout
            while layout.element:
                layout = layout.element
            if offset != field.offset:
                return True
            if layout.kind == "struct" and _is_any_moved(layout.fields, inner.base):
                return True
    return False


def _number(size: int, is_real: bool) -> bytes:
    first = REAL + size if is_real else size
    return bytes([first, *[FOLLOWING] * (size - 1)])


def _map_of_fields(fields: Iterable[Field], size: int) -> bytes:
    found = bytearray(size)
    for field in fields:
        if not field.bits:
            found[field.offset : field.offset + field.layout.size] = _map_of_layout(field.layout)
    return bytes(found)


def _map_of_layout(layout: Layout) -> bytes:
    if layout.element:
        return _map_of_layout(layout.element) * layout.count
    if layout.kind == "struct" and not layout.dtypes:
        return _map_of_fields(layout.fields, layout.size)
    # An array of characters often holds data of any type, and NumPy has no bfloat16.
    if layout.kind in ("int", "uint", "pointer", "float") and 1 < layout.size <= 8:
        return _number(layout.size, layout.kind == "float")
    return bytes(layout.size)


def _map_of_dtype(dtype: Any) -> bytes:
    size: int = dtype.itemsize
    if dtype.shape:
        return _map_of_dtype(dtype.base) * math.prod(map(int, dtype.shape))
    if dtype.names:
        found = bytearray(size)
        for name in dtype.names:
            inner, offset, *_ = dtype.fields[name]
            found[offset : offset + inner.itemsize] = _map_of_dtype(inner)
        return bytes(found)
    if not dtype.isnative:
        return bytes([FOLLOWING]) * size
    if dtype.kind == "c":
        return _number(size // 2, True) * 2
    if dtype.kind in "biufmM":
        return _number(size, dtype.kind == "f")
    return bytes(size)
