"""The complete launch path. Every check and every message is here; the fast paths only repeat
checks that passed, and hand anything else to this file."""

from __future__ import annotations

import ctypes
import math
import operator
import struct
from ctypes import c_int, c_void_p

from . import Error, arrays, driver, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .driver import Device
    from .kernel import Kernel
    from .loader import Loader

MAX_GRID, MAX_BLOCK = ((1 << 31) - 1, 65535, 65535), (1024, 1024, 64)


def dimensions(name: str, what: str, value: Any, limits: Sequence[int]) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, value if isinstance(value, (tuple, list)) else [value]))
    except TypeError:
        sizes = ()
    if not 1 <= len(sizes) <= 3:
        raise TypeError(f"{name}: {what} must be one to three integers, and is {value!r}")
    if not all(1 <= size <= limit for size, limit in zip(sizes, limits, strict=False)):
        raise ValueError(f"{name}: {what} must be from 1 to {tuple(limits)}, and is {value!r}")
    return (*sizes, 1, 1)[:3]


class Configured(tuple):  # type: ignore[type-arg]
    """A grid, a block, shared bytes and a stream or None, as configure() hands them on."""

    owner: object  # of the stream, which must not destroy it


class Config:
    stream: int | None = None
    cluster: tuple[int, ...] = ()
    cooperative = False
    device: object = None

    def __init__(self, name: str, shape: Any, shared: Any = 0) -> None:
        if type(shape) is Configured:
            shared, self.stream = shape[2:]
        elif not isinstance(shape, tuple) or len(shape) != 2:
            raise TypeError(f"{name}: write {name}[grid, block](...), or use {name}.configure()")
        self.grid = dimensions(name, "grid", shape[0], MAX_GRID)
        self.block = dimensions(name, "block", shape[1], MAX_BLOCK)
        if not hasattr(shared, "__index__"):
            raise TypeError(f"{name}: shared must be a number of bytes, and is {shared!r}")
        self.shared = operator.index(shared)
        if self.shared < 0:
            raise ValueError(f"{name}: shared must be 0 or more bytes, and is {shared}")


class Arguments:
    """Converts the arguments of one call, and finds the device and stream that they imply."""

    def __init__(self, loader: Loader, name: str, config: Config | None = None) -> None:
        self._loader, self._name, self._config = loader, name, config
        self.views: dict[int, arrays.View] = {}  # by the id of the argument
        self.device: Device | None = None
        self.stream: int | None = None

    def encode(self, items: Sequence[tuple[str, dict[str, Any], Any]]) -> list[bytes]:
        """Each item is a label, a layout and a value."""
        data = self._encode_all(items)
        if any(view.export for view in self.views.values()):
            self.settle()  # DLPack arrays show their contents only once the stream is known
            data = self._encode_all(items)
        return data

    def _encode_all(self, items: Sequence[tuple[str, dict[str, Any], Any]]) -> list[bytes]:
        data = []
        for label, layout, value in items:
            try:
                data.append(values.encode(layout, value, self._address))
            except (TypeError, ValueError, BufferError) as error:
                kind = ValueError if isinstance(error, ValueError) else TypeError
                raise kind(f"{self._name}: {label} {error}") from None
        return data

    def _address(self, layout: dict[str, Any], value: Any) -> int:
        if value is None or isinstance(value, c_void_p):
            value = (value.value or 0) if value else 0
        if type(value) is int or type(value).__name__ in ("int64", "uint64", "CUdeviceptr"):
            return self._plain_address(int(value))
        if id(value) not in self.views:
            self.views[id(value)] = arrays.read(value, self._loader)
        view = self.views[id(value)]
        self._place(view.device)
        if view.export and self.stream is None:
            return 0
        if view.export and view.dtype is None:
            view.export(self.stream or 0)
        arrays.check(view, layout)
        return view.address

    def _plain_address(self, address: int) -> int:
        if not 0 <= address < 1 << 64:
            raise ValueError(f"expects an address of 64 bits, and got {address}")
        if address and sum(len(each.devices) for each in self._loader.drivers()) > 1:
            for each in self._loader.drivers():
                self.device = self.device or each.device_of(address)
        return address

    def _place(self, device: Device | None) -> None:
        others = {view.device for view in self.views.values()} - {device, None}
        if device and others:
            raise ValueError(f"is on {device}, and another argument is on {others.pop()}")
        self.device = device or self.device

    def settle(self) -> tuple[Device, int]:
        config = self._config
        if config and config.device is not None:
            wanted = self._loader.device(
                config.device, self.device.driver.vendor if self.device else None
            )
            if self.views and self.device not in (None, wanted):
                raise ValueError(f"{self._name}: asked for {wanted}, with arrays on {self.device}")
            self.device = wanted
        self.device = self.device or self._loader.device()
        if self.stream is None:
            # A framework's current stream comes before one that an array merely names.
            views = sorted(self.views.values(), key=lambda view: not view.ask_stream)
            named = [config and config.stream, *(view.stream for view in views)]
            known = [stream for stream in named if isinstance(stream, int)]
            self.stream = known[0] if known else arrays.ambient_stream(self.device.index)
        return self.device, self.stream


class Slot:
    """The memory for one launch: its configuration, its arguments, and pointers to them."""

    shape: object = None  # what a fast path last wrote into the configuration

    def __init__(self, function: Function) -> None:
        self.buffer = ctypes.create_string_buffer(function.offsets[-1] + 2 * driver.ATTRIBUTE.size)
        start = ctypes.addressof(self.buffer)
        self._params = (c_void_p * len(function.offsets))(*(start + at for at in function.offsets))
        self.fire = function.device.driver.launcher(self.buffer, function.handle, self._params)


class Function:
    """One kernel on one device."""

    def __init__(self, kernel: Kernel, device: Device) -> None:
        self.name, self.device, self.loader = kernel.name, device, kernel._loader
        self.image = self.loader.choose(f"kernel {self.name}", kernel._sources, device, self.name)
        symbol = self.image._record["kernels"][self.name]["symbol"].encode()
        module = self.loader.module(self.image, device)
        self.handle: int = device.get(c_void_p, "ModuleGetFunction", module, symbol)
        self.max_threads = self._attribute(driver.MAX_THREADS)
        self.max_shared = device.max_shared - self._attribute(driver.STATIC_SHARED)
        nvidia = device.driver.vendor == "nvidia"
        self.shared_limit = (
            self._attribute(driver.MAX_DYNAMIC_SHARED) if nvidia else self.max_shared
        )
        self.offsets = [driver.CONFIG.size]
        for param in kernel.params:
            self.offsets.append(self.offsets[-1] + param.size + -param.size % 8)
        self._slots: list[Slot] = []

    def _attribute(self, which: int) -> int:
        return int(self.device.get(c_int, "FuncGetAttribute", which, c_void_p(self.handle)))

    def allow(self, block: Sequence[int], shared: int) -> None:
        if math.prod(block) > self.max_threads:
            raise ValueError(
                f"{self.name}: a block may have {self.max_threads} threads on {self.device}, and "
                f"{tuple(block)} has {math.prod(block)}"
            )
        if shared > self.max_shared:
            raise ValueError(
                f"{self.name}: shared may be {self.max_shared} bytes on {self.device}, and is {shared}"
            )
        with self.loader.lock:  # the limit only rises, so another thread's launch stays valid
            if shared > self.shared_limit:
                handle = c_void_p(self.handle)
                if shared > self._attribute(driver.MAX_DYNAMIC_SHARED):
                    self.device.call("FuncSetAttribute", handle, driver.MAX_DYNAMIC_SHARED, shared)
                self.shared_limit = shared

    def launch(self, config: Config, stream: int, data: list[bytes]) -> None:
        attributes = [(driver.COOPERATIVE, 1, 0, 0)] * config.cooperative
        if config.cluster:
            if not self.device.arch.startswith("sm_") or int(self.device.arch[3:]) < 90:
                raise ValueError(f"{self.name}: clusters need sm_90 or later, not {self.device}")
            attributes.append((driver.CLUSTER_DIMENSION, *config.cluster))  # type: ignore[arg-type]
        threads = max(map(operator.mul, config.grid, config.block))
        if threads >> 32 and self.device.driver.vendor == "amd":
            raise ValueError(f"{self.name}: on AMD, grid times block must be below 2**32")
        try:
            slot = self._slots.pop()
        except IndexError:
            slot = Slot(self)
        buffer, end = slot.buffer, self.offsets[-1]
        sizes, listed = (*config.grid, *config.block, config.shared), ctypes.addressof(buffer) + end
        driver.CONFIG.pack_into(buffer, 0, *sizes, stream, listed, len(attributes))
        for offset, item in zip(self.offsets, data, strict=False):
            struct.pack_into(f"{len(item)}s", buffer, offset, item)
        for index, attribute in enumerate(attributes):
            driver.ATTRIBUTE.pack_into(buffer, end + index * driver.ATTRIBUTE.size, *attribute)
        status = self.device.run(slot.fire)
        self._slots.append(slot)
        if status:
            raise Error(
                f"{self.name}: the launch with grid {config.grid} and block {config.block} failed "
                f"on {self.device}: {self.device.driver.explain(status)}"
            )


def run(function: Function, config: Config, arguments: Arguments, data: list[bytes]) -> None:
    """Launches in order with every stream that an argument's library is using."""
    device, stream = arguments.settle()
    function.allow(config.block, config.shared)
    views = arguments.views.values()
    others = {view.stream for view in views if view.stream is not None} - {stream}
    borrowed = any(view.export for view in views)
    if (others or borrowed) and device.capturing(stream):
        others, borrowed = set(), False  # a graph cannot wait for work outside it
    for other in others:
        device.order(other, stream)
    launch: Callable[..., None] = Function.launch
    if function.image._record.get("rpc"):
        from .rpc import launch
    launch(function, config, stream, data)
    for other in others:
        device.order(stream, other)
    if borrowed:
        # DLPack gives no stream to hand back to, and the library may reuse the memory at once.
        device.call("StreamSynchronize", c_void_p(stream))
