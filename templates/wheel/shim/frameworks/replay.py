"""Launches that were traced, to be run later with real addresses."""

from __future__ import annotations

import copy
import hashlib
import struct
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from ..arguments import Arguments, Use
from ..drivers import Device, Packet, offsets_of
from ..drivers.devices import Devices
from ..errors import Error
from ..kernel import Dispatcher
from ..launch import Config, Function

ADDRESS = struct.Struct("<Q")
Ready = tuple[Packet, Callable[[], int]]


class Step:
    """One traced launch. `slots` has the number of the array for each of its array arguments."""

    def __init__(
        self, dispatcher: Dispatcher, config: Config, arguments: Arguments, slots: list[int]
    ) -> None:
        self.name = dispatcher.signature.name
        self.module = dispatcher.module
        # The kernel may be from a wheel of 0.2.0, which records none.
        self.effects: Sequence[str] = getattr(dispatcher.signature, "effects", ())
        self._dispatcher = dispatcher
        self._config = config
        self._arguments = arguments
        self._places = list(zip(self._offsets(), slots, strict=True))
        # The trace has assumed that these are aligned beyond their elements.
        self._aligned = [
            (use, slot)
            for use, slot in zip(arguments.uses, slots, strict=True)
            if use.pointer.align > use.view.item_size
        ]
        self._is_empty = 0 in config.grid
        self._writes_variables = "writes_variables" in self.effects
        self._spare: dict[Device, list[Ready]] = defaultdict(list)
        # A step may last as long as the process, so it must not keep a tracer or a caller's array.
        for item in arguments.items:
            item.value = None
        for view in arguments.views.values():
            view.value = None

    def _offsets(self) -> list[int]:
        """Return the offset in the packet of each array argument's address."""
        arguments = self._arguments
        pointer_values = self._dispatcher.module.pointer_values
        starts = offsets_of(item.layout.size for item in arguments.items)
        found = []
        for item, start in zip(arguments.items, starts, strict=False):
            if id(item.value) in arguments.views or item.layout.kind == "pointer":
                pointers = [(start, item.value)]
            else:
                inside = pointer_values(item.layout, item.value, start) if pointer_values else ()
                pointers = [(each.offset, each.value) for each in inside]
            found += [offset for offset, value in pointers if id(value) in arguments.views]
            if any(value is not None and id(value) not in arguments.views for _, value in pointers):
                raise TypeError(
                    f"{self.name} is given a plain address, which JAX cannot follow. Pass an "
                    "array of the operator, or None"
                )
        return found

    def identity(self) -> object:
        """Return a value that is equal in any process that launches the same code the same way."""
        module = self._dispatcher.module
        sources = self._dispatcher.signature.sources
        images = [image.sha256 for source in sources for image in module.by_source[source]]
        config = self._config
        settings = (config.grid, config.block, config.shared, vars(config.mode))
        data = [item.data for item in self._arguments.items]
        sizes = [(use.view.size, use.view.item_size) for use in self._arguments.uses]
        return module.name, self.name, images, settings, data, sizes, self._places

    def function(self, device: Device) -> Function:
        """Load the kernel, and make the checks that depend on the device."""
        function = self._dispatcher.function(device)
        if function.image.calls_host:
            raise TypeError(
                f"{self.name} calls the host, which XLA's streams cannot wait for. Launch it "
                "outside of JAX"
            )
        function.check(self._config, self._arguments)
        return function

    def run(self, device: Device, addresses: Sequence[int], stream: int) -> None:
        if self._is_empty:
            return
        for use, slot in self._aligned:
            if addresses[slot] % use.pointer.align:
                raise ValueError(
                    f"{self.name}: {use.label} expects data aligned to {use.pointer.align} bytes, "
                    f"and got {addresses[slot]:#x}. Pass a copy"
                )
        # The packet leaves the list while it is in use, so that no other thread writes to it.
        spare = self._spare[device]
        try:
            ready = spare.pop()
            is_reusable = True
        except IndexError:
            function = self.function(device)
            ready = self._prepare(function, addresses)
            is_reusable = function.is_repeatable
        if self._writes_variables:
            self.module.last_writer[self._dispatcher.function(device).image.source] = device
        packet, fire = ready
        for offset, slot in self._places:
            ADDRESS.pack_into(packet.memory, offset, addresses[slot])
        packet.header.stream = stream
        status = fire() and device.run(fire)  # XLA has nearly always made the device current
        if status:
            raise Error(f"{self.name} failed on {device}: {device.driver.explain(status)}")
        if is_reusable:
            spare.append(ready)

    def _prepare(self, function: Function, addresses: Sequence[int]) -> Ready:
        config = self._config
        uses = zip(self._arguments.uses, self._places, strict=True)
        placed = [_at(use, addresses[slot]) for use, (_, slot) in uses]
        packet, fire = function.prepare(config.mode, () if function.is_repeatable else placed)
        data = [item.data for item in self._arguments.items]
        packet.write(data, (*config.grid, *config.block, config.shared, 0))
        return packet, fire


def _at(use: Use, address: int) -> Use:
    view = copy.copy(use.view)
    view.address = address
    return Use(use.index, use.label, use.pointer, view)


class Picked(dict[tuple[str, Any], Device]):
    """A cache of devices by their vendor and index."""

    def __init__(self, devices: Devices) -> None:
        self._devices = devices

    def __missing__(self, key: tuple[str, Any]) -> Device:
        vendor, index = key
        return self.setdefault(key, self._devices.pick(index, vendor))


class Plan:
    """The launches of one XLA custom call.

    `buffers` says for each slot whether it is a result or an operand of the call, and which one.
    """

    def __init__(self, steps: list[Step], buffers: list[tuple[bool, int]]) -> None:
        self.steps = steps
        self.buffers = buffers
        self.devices = Picked(steps[0].module.devices)
        self.has_results = any(is_result for is_result, _ in buffers)
        text = repr(([step.identity() for step in steps], buffers))
        # XLA's persistent cache keeps this number, so it comes from the content alone.
        # JAX takes no attribute of more than 63 bits.
        self.key = int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1
