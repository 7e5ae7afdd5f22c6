"""Times a kernel's configurations. Trials write to copies, so the caller's arrays never change."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import ExitStack
from ctypes import byref, c_float, c_size_t, c_void_p
from functools import partial
from typing import Any, NamedTuple, cast

from .. import arguments
from ..arrays import View, libraries
from ..drivers.library import LibraryDevice
from ..errors import Error
from ..modules import Module
from .calls import Call
from .specializations import Specialization

# Clearing this much empties the GPU's cache, and keeps it busy while the host queues the trial.
FLUSH_BYTES = 128 << 20
ALLOCATION_ALIGNMENT = 256
FIRST_ROUNDS = 3
MORE_ROUNDS = 20
MILLISECONDS_FOR_EACH = 100  # a time budget that may cut the further rounds short
CLOSE_ENOUGH = 1.25  # within this factor of the best first time, a trial gets further rounds


class Symbols(NamedTuple):
    copy: str
    fill: str
    elapsed: str


SYMBOLS = {
    "nvidia": Symbols("cuMemcpyDtoDAsync_v2", "cuMemsetD8Async", "cuEventElapsedTime"),
    "amd": Symbols("hipMemcpyDtoDAsync", "hipMemsetD8Async", "hipEventElapsedTime"),
}


class NoMemory(Exception):
    pass


class Region:
    """Memory that some of the arrays span. Arrays that overlap still do so in its copy."""

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end
        self.names: list[str] = []
        self.shift = 0  # from here to the copy


class Trials:
    def __init__(self, module: Module, call: Call, reset_to_zero: Collection[str]) -> None:
        self._module = module
        self._call = call
        self._reset_to_zero = reset_to_zero
        self._device = cast(LibraryDevice, call.device)
        self._driver = self._device.driver
        self._symbols = SYMBOLS[self._driver.vendor]
        self._packets: list[object] = []  # each owns what its header points to
        self._written = [
            name
            for name, spelling in call.choice.types.items()
            if spelling.startswith("*") and not spelling.startswith("*k")
        ]
        self._regions = [
            each for each in _regions(call.views) if any(n in self._written for n in each.names)
        ]

    def fastest(self, specializations: list[Specialization]) -> Specialization | None:
        """Return the fastest specialization, or None if this call cannot be timed.

        A bad argument raises before anything runs.
        """
        call = self._call
        device = self._device
        if len(specializations) == 1:
            return specializations[0]
        signature = specializations[0].dispatcher.signature
        converted = arguments.convert(self._module, signature, call.launch_arguments, call.stream)
        stream = converted.stream(device)
        streams = {stream, libraries.ambient_stream(device)}
        streams |= {view.stream for view in call.views.values() if view.stream is not None}
        has_plain_address = any(name not in call.views for name in self._written)
        if has_plain_address or any(map(device.is_capturing, streams)):
            return None
        if device.for_stream(stream) is not device:
            return None
        configs = self._usable(specializations, converted)
        if not configs:
            return None
        self._stream = c_void_p(stream)
        with ExitStack() as cleanup:
            self._set_up(cleanup)
            for each in streams:
                device.wait_for(each)
            data = [item.data for item in converted.items]
            for region in self._regions:
                for name in region.names:
                    moved = call.views[name].address + region.shift
                    data[call.present.index(name)] = moved.to_bytes(8, "little")
            fires = {each: self._prepare(each, config, data) for each, config in configs.items()}
            return device.run(partial(self._race, fires))

    def _usable(
        self, specializations: list[Specialization], converted: arguments.Arguments
    ) -> dict[Specialization, Any]:
        """Return the launch settings of each specialization that suits this call.

        A declared length may depend on the specialization's block sizes.
        """
        found = {}
        for specialization in specializations:
            config = specialization.settings(self._call.grid_for(specialization.constexprs))
            function = specialization.dispatcher.function(self._device)
            try:
                function.allow(config)
                if function.lengths:
                    function.lengths.check(config, converted)
            except ValueError:
                continue
            if 0 not in config.grid:
                found[specialization] = config
        return found

    def _set_up(self, cleanup: ExitStack) -> None:
        device = self._device

        def allocate(size: int) -> int:
            try:
                address = device.allocate(size)
            except Error as error:
                raise NoMemory(
                    f"its trials need {size:,} more bytes on {device} ({error})"
                ) from None
            cleanup.callback(device.free, address)
            return address

        def new_event() -> c_void_p:
            event = c_void_p(device.ask(c_void_p, device.symbols.create_event, 0))
            cleanup.callback(device.run, partial(destroy, event))
            return event

        destroy = self._driver.c_function(device.symbols.destroy_event)
        self._flush = allocate(FLUSH_BYTES)
        for region in self._regions:
            padding = region.start % ALLOCATION_ALIGNMENT  # which keeps each array's alignment
            region.shift = allocate(padding + region.end - region.start) + padding - region.start
        self._start = new_event()
        self._end = new_event()
        wait = self._driver.c_function(device.symbols.wait_for_stream)
        cleanup.callback(device.run, partial(wait, self._stream))  # before anything is freed

    def _prepare(
        self, specialization: Specialization, config: Any, data: list[bytes]
    ) -> Callable[[], int]:
        packet, fire = specialization.dispatcher.function(self._device).prepare(config.mode)
        packet.write(data, (*config.grid, *config.block, config.shared, self._stream.value or 0))
        self._packets.append(packet)
        return fire

    def _race(self, fires: dict[Specialization, Callable[[], int]]) -> Specialization | None:
        """Time the launches, and return the specialization with the lowest median.

        They take turns, so that a GPU which warms up or throttles favours none.
        """
        times: dict[Specialization, list[float]] = {specialization: [] for specialization in fires}

        def run_rounds(count: int) -> None:
            for specialization in list(times) * count:
                time = self._time(fires[specialization]) if specialization in times else None
                if time is None:
                    times.pop(specialization, None)
                else:
                    times[specialization].append(time)

        run_rounds(FIRST_ROUNDS)
        best = min(map(min, times.values()), default=0.0)
        times = {each: own for each, own in times.items() if min(own) <= best * CLOSE_ENOUGH}
        if len(times) > 1:
            run_rounds(min(MORE_ROUNDS, int(MILLISECONDS_FOR_EACH / (best or 1))))
        return min(times, key=lambda each: sorted(times[each])[len(times[each]) // 2], default=None)

    def _time(self, fire: Callable[[], int]) -> float | None:
        """Time one launch in milliseconds, on a fresh copy of the caller's data.

        Return None if the driver refuses the launch.
        """
        call = self._driver.call
        record = self._device.symbols.record_event
        for region in self._regions:
            ends = (c_void_p(region.start + region.shift), c_void_p(region.start))
            call(self._symbols.copy, *ends, c_size_t(region.end - region.start), self._stream)
            for name in region.names:
                if name in self._reset_to_zero:
                    start, end = _span(self._call.views[name])
                    self._clear(start + region.shift, end - start)
        self._clear(self._flush, FLUSH_BYTES)
        call(record, self._start, self._stream)
        if status := fire():
            self._driver.explain(status)  # this also clears HIP's last error
            return None
        call(record, self._end, self._stream)
        call(self._device.symbols.wait_for_stream, self._stream)
        time = c_float()
        call(self._symbols.elapsed, byref(time), self._start, self._end)
        return time.value

    def _clear(self, address: int, size: int) -> None:
        self._driver.call(self._symbols.fill, c_void_p(address), 0, c_size_t(size), self._stream)


def _span(view: View) -> tuple[int, int]:
    before, size = view.extent()
    return view.address - before, view.address - before + size


def _regions(views: dict[str, View]) -> list[Region]:
    regions: list[Region] = []
    for (start, end), name in sorted((_span(view), name) for name, view in views.items()):
        if start == end:
            continue
        if not regions or start >= regions[-1].end:
            regions.append(Region(start, end))
        regions[-1].end = max(regions[-1].end, end)
        regions[-1].names.append(name)
    return regions
