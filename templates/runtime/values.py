"""Converts between Python values and the bytes of C types."""

from __future__ import annotations

import ctypes
import operator
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Layout = dict[str, Any]
    AddressOf = Callable[[Layout, Any], int]

_CODES = {"int": " bh i   q", "uint": " BH I   Q", "float": "  e f   d", "bool": " ?"}
_SIMPLE_CTYPE = ctypes.c_int.__mro__[1]


def code(layout: Layout) -> str:
    """The struct module's letter for a scalar type, or nothing."""
    return _CODES.get(layout["kind"], "")[layout["size"] :][:1].strip()


def show(value: object) -> str:
    scalar = isinstance(value, (int, float, str, complex)) and len(f"{value!r}") < 60
    return f"{type(value).__name__} {value!r}" if scalar else type(value).__name__


def encode(layout: Layout, value: Any, address_of: AddressOf) -> bytes:
    """Raises TypeError or ValueError with the rest of a sentence that starts with a name."""
    kind, size = layout["kind"], layout["size"]
    if kind == "pointer":
        return address_of(layout, value).to_bytes(8, "little")
    if kind in ("struct", "union", "array"):
        return _encode_members(layout, value, address_of)
    if kind not in ("int", "uint", "bool", "float", "bfloat"):
        return _encode_untyped(layout, value, address_of)
    if isinstance(value, _SIMPLE_CTYPE):
        value = value.value  # type: ignore[attr-defined]
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array_interface__"):
        raise TypeError(f"expects a number, and got {show(value)}; pass its .item()")
    if kind in ("float", "bfloat"):
        return _encode_float(kind, size, value)
    return _integer(layout, value, 8 * size).to_bytes(size, "little")


def _integer(layout: Layout, value: Any, bits: int) -> int:
    """The value's two's complement in that many bits."""
    kind, names = layout["kind"], layout.get("values", {})
    if names and isinstance(value, str):
        if value not in names:
            raise ValueError(f"expects one of {', '.join(names)}, and got {value!r}")
        return int(names[value] % (1 << bits))
    if type(value).__name__ in ("bool", "bool_"):
        value = bool(value)
    elif bits == 8 and isinstance(value, bytes) and len(value) == 1:
        return value[0]
    elif names:
        value = getattr(value, "value", value)
    try:
        number = operator.index(value)
    except TypeError:
        wanted = "a bool" if kind == "bool" else "an integer"
        raise TypeError(f"expects {wanted}, and got {show(value)}") from None
    low = -(1 << bits - 1) if kind in ("int", "word") else 0
    high = 1 if kind == "bool" else (1 << bits - (kind == "int")) - 1
    if not low <= number <= high:
        got = number if number.bit_length() < 256 else "a larger number"
        raise ValueError(f"expects a value from {low} to {high}, and got {got}")
    return number % (1 << bits)


def _encode_float(kind: str, size: int, value: Any) -> bytes:
    inexact = isinstance(value, (complex, str, bytes)) or "complex" in type(value).__name__
    if inexact or not hasattr(value, "__float__") or getattr(value, "shape", None):
        raise TypeError(f"expects a real number, and got {show(value)}")
    try:
        number = float(value)
        if kind == "float":
            return struct.pack("<" + _CODES[kind][size], number)
        bits = int.from_bytes(struct.pack("<f", number), "little")
        single = struct.unpack("<f", bits.to_bytes(4, "little"))[0]
        # Rounding to float first must not turn a near miss into a tie.
        up = bits >> 16 & 1 if single == number else abs(number) > abs(single)
        rounded = bits + 0x7FFF + up >> 16 if number == number else 0x7FC0
        if rounded & 0x7FFF == 0x7F80 and bits & 0x7FFFFFFF != 0x7F800000:
            raise OverflowError
        return rounded.to_bytes(2, "little")
    except OverflowError:
        raise ValueError(f"got a number that is too large for {kind}{8 * size}") from None


def _encode_untyped(layout: Layout, value: Any, address_of: AddressOf) -> bytes:
    size = layout["size"]
    if layout["kind"] == "word" and isinstance(value, int):
        return _integer(layout, value, 8 * size).to_bytes(size, "little")
    is_array = hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")
    if size == 8 and (value is None or is_array):
        return address_of({"kind": "pointer", "const": True}, value).to_bytes(8, "little")
    try:
        data = memoryview(value).tobytes()
    except TypeError:
        data = b""
    if len(data) != size:
        raise TypeError(
            f"has no known type, so it expects {size} bytes, as a NumPy scalar, a ctypes value "
            f"or bytes, and got {show(value)}"
        )
    return data


def _members(layout: Layout) -> list[dict[str, Any]]:
    if element := layout.get("element"):
        indices = range(layout.get("count", 0))
        return [{"name": i, "offset": i * element["size"], "layout": element} for i in indices]
    return list(layout.get("fields", ()))


def _encode_members(layout: Layout, value: Any, address_of: AddressOf) -> bytes:
    members, size = _members(layout), layout["size"]
    names = [member["name"] for member in members]
    if isinstance(value, (bytes, bytearray)):
        if len(value) == size or (len(value) < size == layout.get("count")):
            return bytes(value).ljust(size, b"\0")
        raise ValueError(f"expects {size} bytes, and got {len(value)}")
    # Records and ctypes structs go by their fields' names, because their padding may differ.
    if isinstance(value, ctypes.Structure):
        value = {field[0]: getattr(value, field[0]) for field in value._fields_}
    elif getattr(getattr(value, "dtype", None), "names", None) and not value.shape:
        value = {name: value[name] for name in value.dtype.names}
    elif isinstance(value, tuple) and set(getattr(value, "_fields", ())) & set(names):
        value = dict(zip(value._fields, value, strict=True))  # type: ignore[attr-defined]
    elif "complex" in type(value).__name__:
        value = (value.real, value.imag)
    if not isinstance(value, dict):
        if isinstance(value, (str, set, frozenset)) or not hasattr(value, "__len__"):
            raise TypeError(
                f"expects a tuple or dict of {len(names)} values, and got {show(value)}"
            )
        if len(names) == 1 and len(value) != 1 and "count" not in layout:
            value = (value,)  # a wrapper such as std::array takes its contents directly
        if len(value) != len(names):
            raise ValueError(f"expects {len(names)} values, and got {len(value)}")
        value = dict(zip(names, value, strict=True))
    count = 1 if layout["kind"] == "union" else len(names)
    if len(value) != count or not value.keys() <= set(names):
        wanted = "one of the fields" if count != len(names) else "the fields"
        raise ValueError(f"expects {wanted} {names}, and got {list(value)}")
    out = bytearray(size)
    for member in (member for member in members if member["name"] in value):
        item, start = value[member["name"]], member["offset"]
        try:
            if bits := member.get("bits"):
                number = _integer(member["layout"], item, bits) << member.get("shift", 0)
                number |= int.from_bytes(out[start : start + 9], "little")
                data = number.to_bytes(min(9, size - start), "little")
            else:
                data = encode(member["layout"], item, address_of)
        except (TypeError, ValueError) as error:
            raise type(error)(f"at {member['name']!r} {error}") from None
        out[start : start + len(data)] = data
    return bytes(out)


def decode(layout: Layout, data: bytes) -> Any:
    """A struct becomes a dict, an array a list, and a pointer its address."""
    kind, size = layout["kind"], layout["size"]
    if letter := "Q" if kind == "pointer" else code(layout):
        return struct.unpack_from("<" + letter, data)[0]
    if kind in ("int", "uint"):
        return int.from_bytes(data[:size], "little", signed=kind == "int")
    if kind == "bfloat":
        return struct.unpack("<f", b"\0\0" + data[:2])[0]
    if kind not in ("struct", "union", "array"):
        return bytes(data[:size])
    found = {}
    for member in _members(layout):
        inner, start = member["layout"], member["offset"]
        if bits := member.get("bits"):
            number = int.from_bytes(data[start : start + 9], "little") >> member.get("shift", 0)
            half = 1 << bits - 1 if inner["kind"] == "int" else 0
            found[member["name"]] = (number + half) % (1 << bits) - half
        else:
            found[member["name"]] = decode(inner, data[start : start + inner["size"]])
    return list(found.values()) if kind == "array" else found
