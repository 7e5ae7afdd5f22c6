"""Writes the Python expressions with which a fast path tests its values, and packs them."""

from __future__ import annotations

import struct
from typing import Any

from .arrays import LOW_ADDRESS, View, torch_keys
from .launch_specs import Input

# What a test or the packing raises for a value that the checked path should look at.
REFUSALS = (
    TypeError,
    ValueError,
    ArithmeticError,
    LookupError,
    RuntimeError,
    BufferError,
    struct.error,
)


class Guards:
    """Collects the tests and the packing of a fast path as source text.

    Only numbers and our own names go into the text. Every other object is in `scope`.
    """

    def __init__(self) -> None:
        self.scope: dict[str, Any] = {"refusals": REFUSALS}
        self.tests: list[str] = []  # in order, since one may set a variable for the next
        self.extents: dict[Input, str] = {}  # of the arrays that may have strides
        self.sizes: dict[Input, str] = {}  # the size in bytes of each array that is not exported
        self.export_stream = ""
        self._packed: dict[int, tuple[str, str]] = {}  # a format and a value for each offset
        self._patches: dict[int, str] = {}  # addresses that overwrite those in a packed struct

    def add(self, name: str, item: Input) -> None:
        """Add the tests and the packing of one input. `name` is the variable that holds it."""
        self.scope[f"{name}_type"] = item.kind
        self.tests.append(f"type({name}) is {name}_type")
        if item.view:
            self.put(item.offset, "Q", self._address(name, item, item.view))
        elif item.way == "members":
            self._members(name, item)
        elif item.way == "struct":
            self._struct(name, item)
        elif item.way == "encoded":
            self.scope[f"{name}_encode"] = item.encoder()
            self.put(item.offset, f"{item.layout.size:d}s", f"{name}_encode({name})")
        elif item.way == "null":
            self.put(item.offset, "Q", "0")
        else:
            self.put(item.offset, item.way, name)

    def put(self, offset: int, letters: str, value: str) -> None:
        self._packed[offset] = (letters, value)

    def packer(self) -> tuple[struct.Struct, str]:
        """Return the Struct that packs all values from offset 0, and its arguments as text."""
        layout = "<"
        listed = []
        for offset, (letters, value) in sorted(self._packed.items()):
            layout += f"{offset - struct.calcsize(layout):d}x{letters}"
            listed.append(value)
        return struct.Struct(layout), ", ".join(listed)

    def patches(self) -> list[str]:
        """Return the statements that patch addresses after the packing."""
        self.scope["patch"] = struct.Struct("<Q").pack_into
        return [f"patch(memory, {at:d}, {address})" for at, address in self._patches.items()]

    def _members(self, name: str, item: Input) -> None:
        self.tests.append(f"len({name}) == {len(item.members):d}")
        for number, member in enumerate(item.members):
            inner = f"{name}_{number}"
            self.scope[f"{inner}_key"] = member.key
            self.tests.append(f"({inner} := {name}[{inner}_key]) is not {name}")
            self.add(inner, member)

    def _struct(self, name: str, item: Input) -> None:
        """Add a packed struct. Its arrays are read again, since one may have moved or shrunk."""
        self.put(item.offset, f"{item.layout.size:d}s", f"{name}.gpu_build_bytes")
        if item.members:
            self.tests.append(f"({name}_held := {name}.gpu_build_pointers)")
        for number, member in enumerate(item.members):
            inner = f"{name}_{number}"
            held = f"{name}_held[{number:d}]"
            if member.way == "null":
                self.tests.append(f"{held} is None")
                continue
            self.scope[f"{inner}_type"] = member.kind
            self.tests.append(f"type({inner} := {held}) is {inner}_type")
            if member.view:
                self._patches[member.offset] = self._address(inner, member, member.view)

    def _address(self, name: str, item: Input, view: View) -> str:
        """Add an array's tests, and return the expression for its address after they have run."""
        self._probes(name, view)
        pointer = item.layout
        if view.exporter:
            self.scope[f"{name}_export"] = view.exporter.read
            self.scope[f"{name}_pointer"] = pointer
            export = f"{name}_export({name}, {self.export_stream}, {name}_pointer)"
            self.tests.append(f"({name}_read := {export})")  # which holds the capsule
            self.extents[item] = f"{name}_read[2]"
            return f"{name}_read[1]"
        self._layout(name, item, view)
        address = f"{name}_address"
        test = f"({address} := {name}.{view.address_probe})"
        if view.has_memory:
            self.scope[f"{name}_has_memory"] = view.has_memory
            test = f"({test} >= {LOW_ADDRESS:d} or ({address} and {name}_has_memory({name})))"
        self.tests.append(test)
        self.tests.append(f"not {address} & {pointer.align - 1:d}")
        return address

    def _probes(self, name: str, view: View) -> None:
        tests = {}
        for number, (probe, expected) in enumerate(view.probes.items()):
            if expected is True:
                tests[probe] = f"{name}.{probe}"
            elif expected is False:
                tests[probe] = f"not {name}.{probe}"
            else:
                self.scope[f"{name}_is_{number}"] = expected
                compare = "is" if type(expected).__eq__ is object.__eq__ else "=="
                tests[probe] = f"{name}.{probe} {compare} {name}_is_{number}"
        keys = torch_keys.find(view.value)
        if keys.value:
            self.scope["keys_at"] = torch_keys.words_from(keys.offset)
            asked = " and ".join(tests.pop(each) for each in torch_keys.ANSWERED if each in tests)
            same = f"keys_at[{name}._cdata >> 3] == {keys.value:d}"
            self.tests.append(f"({same} or {asked})")
        self.tests += tests.values()

    def _layout(self, name: str, item: Input, view: View) -> None:
        self.sizes[item] = f"{name}.nbytes"
        if item.stride_to_test > 1:
            self.tests.append(f"not {name}.nbytes % {item.stride_to_test:d}")
        if not view.dense_probe:  # no array of its type has strides
            return
        is_dense = f"{name}.{view.dense_probe}"
        if not item.layout.strided:
            self.tests.append(is_dense)
            return
        from .arrays.strides import measure

        self.scope[f"{name}_measure"] = measure(view, item.layout)
        self.extents[item] = f"((0, {name}.nbytes) if {is_dense} else {name}_measure({name}))"
        if view.strides_step < view.item_size:  # so they may be misaligned, which raises
            self.tests.append(f"({is_dense} or {name}_measure({name}))")
