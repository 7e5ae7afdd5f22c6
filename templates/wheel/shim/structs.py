"""The structs that params[i].new() gives. Only in wheels with a parameter that is a struct.

A struct keeps its bytes packed, and beside them what each of its pointers was given. compound.py
and the fast paths read both. Its other attributes are the fields, which may have any name.
"""

from __future__ import annotations

import keyword
import sys
from collections.abc import Callable, Iterator
from types import MappingProxyType
from typing import Any

from . import compound
from .arguments import Arguments
from .guards import Guards
from .launch_specs import Input
from .manifest import Layout, Param
from .modules import Module

MAX_KINDS = 8  # how many kinds of value get a quick setter for one field

SETTER = """
def set_field(struct, value):
    try:
        if {tests}:
            struct.gpu_build_bytes[{start:d}:{end:d}] = pack({packed})
            {keep}
            return None
    except refusals:
        pass
    return fallback(struct, value)
"""


class Struct:
    __slots__ = ("gpu_build_bytes", "gpu_build_pointers")
    gpu_build_layout: Layout

    def __init__(self, data: bytearray, pointers: list[Any]) -> None:
        self.gpu_build_bytes = data
        self.gpu_build_pointers = pointers  # in the order of compound.pointers_in

    def __bytes__(self) -> bytes:
        return bytes(self.gpu_build_bytes)

    def __copy__(self) -> Struct:
        return type(self)(self.gpu_build_bytes.copy(), self.gpu_build_pointers.copy())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {compound.decode(self.gpu_build_layout, bytes(self))}>"


class Inner:
    """A struct within a struct. Its fields are attributes of the outer one, with dotted names."""

    __slots__ = ("gpu_build_outer", "gpu_build_path")

    def __init__(self, outer: Struct, path: str) -> None:
        object.__setattr__(self, "gpu_build_outer", outer)
        object.__setattr__(self, "gpu_build_path", path)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.gpu_build_outer, f"{self.gpu_build_path}.{name}")

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.gpu_build_outer, f"{self.gpu_build_path}.{name}", value)


class Field:
    """One field of a struct type.

    It gets a quick setter for each kind of value that is set twice.
    """

    def __init__(self, owner: StructType, path: str, member: compound.Member) -> None:
        self._owner = owner
        self._member = member
        self.path = path
        self.start = member.offset
        self.size = (member.shift + member.bits + 7) // 8 if member.bits else member.layout.size
        # The pointers that share bytes with this field, by offset. In a union, they may belong to
        # other fields.
        self._slots = {
            each.offset: each.key
            for each in compound.pointers_in(owner.layout)
            if self.start - 8 < each.offset < self.start + self.size
        }
        self.setter: Callable[[Struct, Any], None] = self._set
        self.native: Any = None  # the C launcher's descriptor
        self._times: dict[object, int] = {}

    def get(self, struct: Struct) -> Any:
        if self._member.layout.kind in compound.STRUCTS:
            return Inner(struct, self.path)
        return self._read(struct, self._member)

    def _read(self, struct: Struct, member: compound.Member) -> Any:
        """Return a member's value.

        A pointer returns its array, so that assigning the result again keeps the array alive and
        checked. An aggregate is returned as a copy, which is read-only so that a write to it fails.
        """
        layout = member.layout
        if layout.kind == "pointer":
            held = struct.gpu_build_pointers[self._slots[member.offset]]
            return (compound.read(bytes(struct), member) or None) if held is None else held
        if layout.kind not in compound.AGGREGATES:
            return compound.read(bytes(struct), member)
        found = {
            each.key: self._read(struct, each._replace(offset=member.offset + each.offset))
            for each in compound.members_of(layout)
        }
        return tuple(found.values()) if layout.kind == "array" else MappingProxyType(found)

    def _set(self, struct: Struct, value: Any) -> None:
        """Set the field with every check. A value that is refused changes nothing."""
        member = self._member
        arguments = Arguments(self._owner.module, self._owner.name)
        label = f"field {self.path!r}"
        if member.bits:
            with compound.naming(f"{self._owner.name}: {label}"):
                data = compound.with_bit_field(struct.gpu_build_bytes, member, value)
        else:
            arguments.add(label, member.layout, value)
            data = arguments.items[0].data
        pointers = compound.pointer_values(member.layout, value, self.start)
        held = {each.offset: each.value for each in pointers}
        struct.gpu_build_bytes[self.start : self.start + len(data)] = data
        for offset, slot in self._slots.items():
            struct.gpu_build_pointers[slot] = held.get(offset)
        if not member.bits and not sys.is_finalizing():
            self._learn(Input(self._owner.module, arguments.views, member.layout, value, 0))

    def _learn(self, item: Input) -> None:
        is_pointer = item.layout.kind == "pointer"
        is_simple = len(self._slots) == is_pointer and item.way not in ("borrowed", "struct")
        if not is_simple or not item.is_repeatable:
            return
        key = repr([each.identity for each in item.walk()])
        if key not in self._times and len(self._times) == MAX_KINDS:
            return
        self._times[key] = self._times.get(key, 0) + 1
        if self._times[key] == 2:
            slot = self._slots[self.start] if is_pointer else -1
            self.setter = self._quick_setter(item, slot)
            self._owner.install(self, item, slot)

    def _quick_setter(self, item: Input, slot: int) -> Callable[[Struct, Any], None]:
        guards = Guards()
        guards.add("value", item)
        guards.put(self.size, "0s", 'b""')  # so that the padding at its end is packed too
        packer, packed = guards.packer()
        source = SETTER.format(
            tests=" and ".join(guards.tests),
            start=self.start,
            end=self.start + self.size,
            packed=packed,
            keep=f"struct.gpu_build_pointers[{slot:d}] = value" if slot >= 0 else "pass",
        )
        scope = guards.scope
        scope.update(pack=packer.pack, fallback=self.setter)
        exec(compile(source, f"<set {self.path}>", "exec"), scope)
        setter: Callable[[Struct, Any], None] = scope["set_field"]
        return setter


class StructType:
    """Makes the structs of one parameter."""

    def __init__(self, module: Module, param: Param, describe_natively: Any) -> None:
        self.module = module
        self.layout = param.layout
        self.name = param.type.removeprefix("const ")
        self._describe_natively = describe_natively
        self._pointer_count = len(compound.pointers_in(self.layout))
        body = {"__slots__": (), "gpu_build_layout": self.layout}
        self._class: type[Struct] = type(self.name, (Struct,), body)
        for path, member in _fields_of(self.layout, "", 0):
            field = Field(self, path, member)
            self._describe(field, property(field.get, field.setter))

    def __call__(self, fields: dict[str, Any]) -> Struct:
        struct = self._class(bytearray(self.layout.size), [None] * self._pointer_count)
        for name, value in fields.items():
            if not hasattr(self._class, name):
                known = ", ".join(field.name for field in self.layout.fields)
                raise TypeError(f"{self.name} has no field {name!r}. It has: {known}")
            setattr(struct, name, value)
        return struct

    def install(self, field: Field, item: Input, slot: int) -> None:
        """Install a field's new setter in the struct's class."""
        if self._describe_natively:
            self._describe(field, self._describe_natively(field, item, slot))
        else:
            self._describe(field, property(field.get, field.setter))

    def _describe(self, field: Field, descriptor: object) -> None:
        setattr(self._class, field.path, descriptor)
        if keyword.iskeyword(field.path.rpartition(".")[2]):
            setattr(self._class, f"{field.path}_", descriptor)


def _fields_of(layout: Layout, prefix: str, start: int) -> Iterator[tuple[str, compound.Member]]:
    for member in compound.members_of(layout):
        path = f"{prefix}{member.key}"
        placed = member._replace(offset=start + member.offset)
        yield path, placed
        if member.layout.kind in compound.STRUCTS:
            yield from _fields_of(member.layout, f"{path}.", placed.offset)
