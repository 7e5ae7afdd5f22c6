"""Launch specs: each describes a launch that passed every check, for a fast path to repeat."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from .. import values
from ..arguments import Arguments
from ..arrays import View, libraries
from ..drivers import CPU, PLAIN_MODE, offsets_of
from ..drivers.devices import index_of
from ..guards import Getter
from ..launch import PLAIN, Config, Function
from ..manifest import Layout
from ..modules import Module

# For each kind of parameter, the types that the launcher checks as values.encode would.
PACKED_DIRECTLY = {"int": (int,), "uint": (int,), "float": (float, int), "bool": (bool,)}


class Input:
    """An argument, or a member of one. It holds the caller's array, so no fast path may keep it.

    `way` says how a value like it is packed:
    - array, borrowed: its address is read, or exported through DLPack;
    - null, or a letter of the struct module: directly;
    - encoded: by the checked path's converter;
    - members: it is a tuple or a dict, whose items are packed one by one;
    - struct: it is packed already, and its members are its pointers.
    """

    def __init__(
        self, module: Module, views: dict[int, View], layout: Layout, value: Any, offset: int
    ) -> None:
        self.layout = layout
        self.kind = type(value)
        self.offset = offset  # in the packet
        self.key: object = None  # its index or key in the value that it is a member of
        self.view = views.get(id(value)) if layout.kind == "pointer" else None
        self.reader = self.view.reader() if self.view else None
        self.members: list[Input] = []
        self._encode = module.encode
        self.way = self._plain_way()
        parts = module.split(layout, value) if module.split else None
        if parts:
            self.way = "struct" if parts.is_packed else "members"
            for part in parts.members:
                member = Input(module, views, part.layout, part.value, offset + part.offset)
                member.key = part.key
                self.members.append(member)

    def _plain_way(self) -> str:
        if self.view:
            return "borrowed" if self.reader and self.reader.exporter else "array"
        if self.layout.kind == "pointer":
            return "null" if self.kind is type(None) else "Q"
        is_direct = self.kind in PACKED_DIRECTLY.get(self.layout.kind, ())
        return (is_direct and values.letter(self.layout)) or "encoded"

    def walk(self) -> Iterator[Input]:
        yield self
        for member in self.members:
            yield from member.walk()

    @property
    def identity(self) -> object:
        """Return a key that is equal for the values that one fast path takes."""
        view = self.view
        element = (view.dtype, view.record_dtype, view.device) if view else None
        return self.kind, self.key, self.offset, element

    @property
    def is_repeatable(self) -> bool:
        if self.view:
            return bool(self.reader)
        return self.layout.kind != "pointer" or self.kind in (int, type(None))

    @property
    def stride_to_test(self) -> int:
        """Return the number that an array's size in bytes must be tested to be a multiple of.

        That is 1 unless an array of this type may end in the middle of what the pointer points to.
        """
        records = [name for name in self.layout.dtypes if name.startswith("V")]
        return self.layout.stride if records and self.view and self.view.dtype not in records else 1

    def encoder(self) -> Callable[[Any], bytes]:
        encode = self._encode
        layout = self.layout
        return lambda value: encode(layout, value, _refuse_address)


def _refuse_address(layout: Layout, value: object) -> int:
    raise TypeError("an address inside this value needs the checked path")


class StreamSource:
    def __init__(
        self, ask: Callable[[], Any], handle: Getter | None = None, array_type: type | None = None
    ) -> None:
        self.ask = ask
        self.handle = handle  # of what `ask` returns, unless that is the handle
        self.array_type = array_type  # of the library that is asked


class LaunchSpec:
    def __init__(self, function: Function, shape: Any, arguments: Arguments) -> None:
        self.function = function
        self.shape_type = type(shape)
        self.extras = PLAIN
        self.mode = PLAIN_MODE
        self.names_stream = False
        if self.shape_type is Config:
            self.extras = shape.extras
            self.mode = shape.mode
            self.names_stream = shape.stream is not None
        *offsets, self.header_offset = offsets_of(item.layout.size for item in arguments.items)
        self.inputs = [
            Input(function.module, arguments.views, item.layout, item.value, offset)
            for item, offset in zip(arguments.items, offsets, strict=True)
        ]
        everything = [each for item in self.inputs for each in item.walk()]
        self.borrows = any(each.way == "borrowed" for each in everything)
        # One array of each library speaks for it.
        speakers = {each.view.adapter: each for each in everything if each.view}.values()
        self.guards = [
            guard for each in speakers if each.reader for guard in each.reader.launch_guards
        ]
        self.streams = self._find_streams(speakers)
        self.is_possible = (
            self.shape_type in (tuple, Config)
            and (function.device.captures_cooperative_launches or not self.mode.cooperative)
            and all(each.is_repeatable for each in everything)
            and self._keeps_its_device(everything, arguments)
        )
        settings = (self.shape_type, self.extras, self.names_stream)
        self.key = (function.device, settings, [each.identity for each in everything])

    def _find_streams(self, speakers: Iterable[Input]) -> list[StreamSource]:
        """Return the streams to ask for. A launch that names no stream goes to the first of them."""
        device = self.function.device
        found = [
            StreamSource(each.reader.ask_stream, each.reader.stream_handle, each.kind)
            for each in speakers
            if each.reader and each.reader.ask_stream
        ]
        if found or self.names_stream or device.driver.vendor == CPU:
            return found
        return [StreamSource(partial(libraries.ambient_stream, device))]

    def _keeps_its_device(self, everything: list[Input], arguments: Arguments) -> bool:
        pointers = [each for each in everything if each.layout.kind == "pointer"]
        if len(pointers) != arguments.address_count:  # one is inside a value that is encoded whole
            return False
        if not self.function.module.devices.are_several():
            return True
        # With several devices, a plain address would have to be looked up, and the current device
        # may change. So the launch must name its device, or have only arrays that do.
        if self.extras[-1] not in (None, "cpu") and index_of(self.extras[-1]) is not None:
            return True
        return bool(arguments.views) and all(each.kind is not int for each in pointers)
