"""Converts between Python values and the C types beyond plain numbers and pointers.

Only in wheels that have such a parameter, a variable or a host function.
"""

import ctypes
import struct
from typing import Any

from . import values
from .values import AddressOf, Layout, show


def encode(layout: Layout, value: Any, address_of: AddressOf) -> bytes:
    kind, size = layout["kind"], layout["size"]
    if kind in ("struct", "union", "array"):
        return _encode_members(layout, value, address_of)
    if "values" in layout:
        return _integer(layout, value, 8 * size).to_bytes(size, "little")
    if kind == "bfloat":
        return _encode_bfloat(struct.unpack("<d", values.real(value, 8))[0])
    return _encode_untyped(layout, value, address_of)


def _integer(layout: Layout, value: Any, bits: int) -> int:
    """An enum also takes an enumerator's name, or a Python enum."""
    names = layout.get("values", {})
    if names and isinstance(value, str):
        if value not in names:
            raise ValueError(f"expects one of {', '.join(names)}, and got {value!r}")
        return int(names[value] % (1 << bits))
    return values.integer(layout["kind"], getattr(value, "value", value) if names else value, bits)


def _encode_bfloat(number: float) -> bytes:
    try:
        bits = int.from_bytes(struct.pack("<f", number), "little")
        single = struct.unpack("<f", bits.to_bytes(4, "little"))[0]
        # Rounding to float first must not turn a near miss into a tie.
        up = bits >> 16 & 1 if single == number else abs(number) > abs(single)
        rounded = bits + 0x7FFF + up >> 16 if number == number else 0x7FC0
        if rounded & 0x7FFF == 0x7F80 and bits & 0x7FFFFFFF != 0x7F800000:
            raise OverflowError
        return rounded.to_bytes(2, "little")
    except OverflowError:
        raise ValueError("got a number that is too large for bfloat16") from None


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


def _field(record: ctypes.Structure, name: str, kind: Any) -> Any:
    """ctypes would cut an array of characters at its first zero."""
    if issubclass(kind, ctypes.Array) and kind._type_ is ctypes.c_char:
        place = getattr(type(record), name)
        return bytes(record)[place.offset : place.offset + place.size]
    return getattr(record, name)


def _encode_members(layout: Layout, value: Any, address_of: AddressOf) -> bytes:
    members, size = _members(layout), layout["size"]
    names = [member["name"] for member in members]
    if isinstance(value, (bytes, bytearray)):
        if len(value) == size or (len(value) < size == layout.get("count")):
            return bytes(value).ljust(size, b"\0")
        raise ValueError(f"expects {size} bytes, and got {len(value)}")
    # Records and ctypes structs go by their fields' names, because their padding may differ.
    if isinstance(value, ctypes.Structure):
        value = {name: _field(value, name, kind) for name, kind, *_ in value._fields_}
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
                data = values.encode(member["layout"], item, address_of)
        except (TypeError, ValueError) as error:
            raise type(error)(f"at {member['name']!r} {error}") from None
        out[start : start + len(data)] = data
    return bytes(out)


def decode(layout: Layout, data: bytes) -> Any:
    """A struct becomes a dict, an array a list, and a pointer its address."""
    kind, size = layout["kind"], layout["size"]
    if letter := "Q" if kind == "pointer" else values.code(layout):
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
