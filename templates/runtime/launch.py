"""The complete launch path. Every check and every message is here; the fast paths only repeat
checks that passed, and hand anything else to this file."""

import math
import operator
import struct
from collections.abc import Callable, Sequence
from ctypes import addressof, byref, c_int, c_void_p, create_string_buffer
from itertools import accumulate
from typing import Any, NamedTuple

from . import Error, arrays, values
from .driver import Device
from .loader import Loader

MAX_GRID, MAX_BLOCK = ((1 << 31) - 1, 65535, 65535), (1024, 1024, 64)
MAX_THREADS, STATIC_SHARED, MAX_DYNAMIC_SHARED, DISABLE_TIMING = 0, 1, 8, 2
HEADER = "<7I4xQ168x"  # grid, block, shared bytes and stream, then room for CUDA's attributes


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


class Config(NamedTuple):
    """The fast paths read the first four by position."""

    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared: int
    stream: int | None
    owner: object  # of the stream, which must not destroy it
    cluster: tuple[int, ...] = ()
    cooperative: bool = False
    device: object = None


class RareConfig(Config):
    """With a cluster, a cooperative grid or a device. No fast path takes this type."""


def checked_config(name: str, grid: Any, block: Any, shared: Any = 0, stream: Any = None) -> Config:
    sizes = dimensions(name, "grid", grid, MAX_GRID), dimensions(name, "block", block, MAX_BLOCK)
    if not hasattr(shared, "__index__"):
        raise TypeError(f"{name}: shared must be a number of bytes, and is {shared!r}")
    if (shared := operator.index(shared)) < 0:
        raise ValueError(f"{name}: shared must be 0 or more bytes, and is {shared}")
    return Config(*sizes, shared, None if stream is None else arrays.stream_handle(stream), stream)


class Arguments:
    """Converts the arguments of one call, and finds the device and stream that they imply."""

    def __init__(self, loader: Loader, name: str, stream: int | None = None) -> None:
        self._loader, self._name, self._stream = loader, name, stream
        self.data: list[bytes] = []
        self.items: list[tuple[values.Layout, type, arrays.View | None]] = []
        self.views: dict[int, arrays.View] = {}  # by the id of the argument
        self.device: Device | None = None
        self.address_count = 0  # those inside structs too

    def add(self, label: str, layout: values.Layout, value: object) -> None:
        try:
            self.data.append(values.encode(layout, value, self._address))
        except (TypeError, ValueError, BufferError) as error:
            kind = ValueError if isinstance(error, ValueError) else TypeError
            raise kind(f"{self._name}: {label} {error}") from None
        view = self.views.get(id(value)) if layout["kind"] == "pointer" else None
        self.items.append((layout, type(value), view))

    def _address(self, layout: values.Layout, value: Any) -> int:
        self.address_count += 1
        if value is None or isinstance(value, c_void_p):
            value = (value.value or 0) if value else 0
        if type(value) is int or type(value).__name__ in ("int64", "uint64", "CUdeviceptr"):
            if not 0 <= (address := int(value)) < 1 << 64:
                raise ValueError(f"expects an address of 64 bits, and got {address}")
            if address and not self.device and len(self._loader.devices(None)) > 1:
                self.device = self._loader.device_of(address)
            return address
        view = self.views.get(id(value)) or arrays.read(value, self._loader, self._stream)
        others = {each.device for each in self.views.values()} - {view.device, None}
        if view.device and others:
            raise ValueError(f"is on {view.device}, and another argument is on {others.pop()}")
        self.views[id(value)], view.value = view, value
        self.device = view.device or self.device
        view.check(layout)
        return view.address

    def place(self, wanted: object) -> Device:
        if wanted is None:
            return self.device or self._loader.device()
        device = self._loader.device(wanted, self.device.driver.vendor if self.device else None)
        if self.views and self.device not in (None, device):
            raise ValueError(f"{self._name}: asked for {device}, with arrays on {self.device}")
        return device

    def stream(self, device: Device) -> int:
        """The given one, else a framework's, else one that an array names, else the ambient one."""
        views = sorted(self.views.values(), key=lambda v: (not v.ask_stream, bool(v.capsule)))
        known = [s for s in (self._stream, *(view.stream for view in views)) if s is not None]
        return known[0] if known else arrays.ambient_stream(device.index)


class Function:
    """One kernel on one device."""

    def __init__(self, loader: Loader, name: str, device: Device) -> None:
        self.loader, self.name, self.device = loader, name, device
        record = loader.manifest["kernels"][name]
        self.image = loader.choose(f"kernel {name}", record["sources"], device, name)
        module, entry = loader.module(self.image, device), self.image._record["kernels"][name]
        self.handle = device.get(c_void_p, "ModuleGetFunction", module, entry["symbol"].encode())
        self.max_threads = self._attribute(MAX_THREADS)
        self.shared_limit = self.max_shared = device.max_shared - self._attribute(STATIC_SHARED)
        if device.driver.vendor == "nvidia":  # where a function must ask for more than 48 KiB
            self.shared_limit = self._attribute(MAX_DYNAMIC_SHARED)
        sizes = [param["layout"]["size"] for param in record["params"]]
        self._offsets = [*accumulate((n + -n % 8 for n in sizes), initial=struct.calcsize(HEADER))]

    def _attribute(self, which: int) -> int:
        return int(self.device.get(c_int, "FuncGetAttribute", which, c_void_p(self.handle)))

    def allow(self, config: Config) -> None:
        block, shared, handle = config.block, config.shared, c_void_p(self.handle)
        if (threads := math.prod(block)) > self.max_threads:
            limit = f"{self.max_threads} threads on {self.device}"
            raise ValueError(f"{self.name}: a block may have {limit}, and {block} has {threads}")
        if shared > self.max_shared:
            limit = f"{self.max_shared} bytes on {self.device}"
            raise ValueError(f"{self.name}: shared may be {limit}, and is {shared}")
        with self.loader.lock:  # the limit only rises, so another thread's launch stays valid
            if shared > self.shared_limit and shared > self._attribute(MAX_DYNAMIC_SHARED):
                self.device.call("FuncSetAttribute", handle, MAX_DYNAMIC_SHARED, shared)
            self.shared_limit = max(self.shared_limit, shared)

    def slot(
        self, content: bytes = b"", cluster: Sequence[int] = (), cooperative: bool = False
    ) -> tuple[Any, Callable[[], int]]:
        """Memory for a header and the arguments, and a call that launches what it holds."""
        buffer = create_string_buffer(content, self._offsets[-1])
        params = (c_void_p * len(self._offsets))(*(addressof(buffer) + at for at in self._offsets))
        return buffer, self.device.driver.launcher(self, buffer, params, cluster, cooperative)

    def launch(self, config: Config, stream: int, data: list[bytes]) -> None:
        content = struct.pack(HEADER, *config.grid, *config.block, config.shared, stream)
        content += b"".join(item + bytes(-len(item) % 8) for item in data)
        _, fire = self.slot(content, config.cluster, config.cooperative)
        if status := self.device.run(fire):
            what = f"{self.name}: the launch with grid {config.grid} and block {config.block}"
            raise Error(f"{what} failed on {self.device}: {self.device.driver.explain(status)}")

    def run(self, config: Config, arguments: Arguments) -> None:
        """Launches in order with every stream that an argument's library is using."""
        device, stream, views = self.device, arguments.stream(self.device), arguments.views.values()
        self.allow(config)
        others = {view.stream for view in views if view.stream not in (None, stream)}
        borrowed = any(view.capsule for view in views)
        if (others or borrowed) and capturing(device, stream):
            others, borrowed = set(), False  # a graph cannot wait for work outside it
        for other in others:
            _order(device, other, stream)
        if self.image._record.get("rpc"):
            from . import rpc

            rpc.launch(self, config, stream, arguments.data)
        else:
            self.launch(config, stream, arguments.data)
        for other in others:
            _order(device, stream, other)
        if borrowed:  # DLPack hands no stream back, and its library may reuse the memory at once
            device.call("StreamSynchronize", c_void_p(stream))


def capturing(device: Device, stream: int) -> bool:
    device.call("StreamIsCapturing", c_void_p(stream), byref(state := c_int()))
    return bool(state.value)


def _order(device: Device, first: int | None, then: int | None) -> None:
    """Makes later work on the stream `then` wait for what is on `first` now."""
    event = c_void_p(device.get(c_void_p, "EventCreate", DISABLE_TIMING))
    try:
        device.call("EventRecord", event, c_void_p(first))
        device.call("StreamWaitEvent", c_void_p(then), event, 0)
    finally:
        device.call("EventDestroy", event)
