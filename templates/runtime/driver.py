"""The CUDA driver and the HIP runtime, behind the CUDA driver's names."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from _thread import RLock
from ctypes import byref, c_int, c_size_t, c_void_p
from functools import partial

from . import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

CONFIG = struct.Struct("<7I4xQQI12x")  # CUlaunchConfig, padded to where the arguments start
ATTRIBUTE = struct.Struct("<I4x3I52x")  # CUlaunchAttribute
COOPERATIVE, CLUSTER_DIMENSION = 2, 4
MAX_THREADS, STATIC_SHARED, MAX_DYNAMIC_SHARED = 0, 1, 8  # of a function
SM_MAJOR, SM_MINOR, MAX_SHARED_OPT_IN = 75, 76, 97  # of a device
DEVICE_ORDINAL, DISABLE_TIMING, NOT_INITIALIZED, NO_DEVICE = 9, 2, 3, 100
HIP_PROPERTIES_SIZE, HIP_SHARED_AT, HIP_ARCH_AT = 1472, 296, 1160
FORKED = (
    "the GPU driver was started before this process was forked, and cannot be used in it. "
    'Use multiprocessing.get_context("spawn"), or fork before the first GPU call'
)
_lock = RLock()
_drivers: dict[str, Driver] = {}
_forked = False


class Driver:
    vendor: str
    prefix: str
    renamed: dict[str, str]
    version = 0

    def __init__(self, library: ctypes.CDLL) -> None:
        self.library = library
        status = self.function("Init")(0)
        if status == NOT_INITIALIZED:
            raise Error(FORKED)
        count = 0 if status else self.get(c_int, "DeviceGetCount")
        if not count:
            raise Error(
                f"the {self.vendor.upper()} driver found no device ({self.explain(status or NO_DEVICE)}). "
                f"Check that the GPU is visible to this process, and {self.prefix.upper()}"
                f"{'DA' * (self.prefix == 'cu')}_VISIBLE_DEVICES"
            )
        self.version = self.get(c_int, "DriverGetVersion")
        self.devices = [Device(self, index) for index in range(count)]

    def function(self, name: str) -> Any:
        """Calls release the GIL, because any of them may wait for a kernel that needs Python."""
        symbol = self.prefix + self.renamed.get(name, name)
        try:
            return getattr(self.library, symbol)
        except AttributeError:
            raise Error(f"the GPU driver lacks {symbol}. Update to CUDA 12 or ROCm 6") from None

    def call(self, name: str, *args: object) -> None:
        if _forked:
            raise Error(FORKED)
        if status := self.function(name)(*args):
            raise Error(f"{self.function(name).__name__} failed: {self.explain(status)}")

    def get(self, kind: Any, name: str, *args: object) -> Any:
        out = kind()
        self.call(name, byref(out), *args)
        return out.value or 0

    def device_of(self, address: int) -> Device | None:
        try:
            index = self.get(c_int, "PointerGetAttribute", DEVICE_ORDINAL, c_void_p(address))
        except Error:
            return None
        return self.devices[index] if 0 <= index < len(self.devices) else None

    if TYPE_CHECKING:

        def explain(self, status: int) -> str: ...
        def describe(self, index: int) -> tuple[str, str, int]: ...
        def current(self) -> Device: ...
        def token(self, index: int) -> int: ...
        def switch(self, token: int) -> None: ...
        def launcher(self, config: Any, function: int, params: Any) -> Callable[[], int]: ...


class Cuda(Driver):
    """A token is a context."""

    vendor, prefix = "nvidia", "cu"
    renamed = {
        name: name + "_v2"
        for name in (
            "MemAlloc",
            "MemFree",
            "MemcpyHtoD",
            "MemcpyDtoH",
            "ModuleGetGlobal",
            "EventDestroy",
        )
    }

    def explain(self, status: int) -> str:
        name, text = ctypes.c_char_p(), ctypes.c_char_p()
        self.library.cuGetErrorName(status, byref(name))
        self.library.cuGetErrorString(status, byref(text))
        return f"{(text.value or b'error').decode()}, {(name.value or b'%d' % status).decode()}"

    def describe(self, index: int) -> tuple[str, str, int]:
        name, device = ctypes.create_string_buffer(256), self.get(c_int, "DeviceGet", index)
        self.call("DeviceGetName", name, len(name), device)
        wanted = (SM_MAJOR, SM_MINOR, MAX_SHARED_OPT_IN)
        major, minor, shared = (self.get(c_int, "DeviceGetAttribute", n, device) for n in wanted)
        return name.value.decode(), f"sm_{major}{minor}", shared

    def current(self) -> Device:
        has_context = self.get(c_void_p, "CtxGetCurrent")
        return self.devices[self.get(c_int, "CtxGetDevice") if has_context else 0]

    def token(self, index: int) -> int:
        return int(
            self.get(c_void_p, "DevicePrimaryCtxRetain", self.get(c_int, "DeviceGet", index))
        )

    def switch(self, token: int) -> None:
        self.call("CtxSetCurrent", c_void_p(token))

    def launcher(self, config: Any, function: int, params: Any) -> Callable[[], int]:
        # Arguments that are converted beforehand cost ctypes the least.
        handle = c_void_p.from_param(function)
        return partial(self.function("LaunchKernelEx"), byref(config), handle, byref(params), None)


class Hip(Driver):
    """A token is a device's index."""

    vendor, prefix = "amd", "hip"
    renamed = {
        "CtxGetCurrent": "GetDevice",
        "CtxSynchronize": "DeviceSynchronize",
        "DeviceGetCount": "GetDeviceCount",
        "MemAlloc": "Malloc",
        "MemFree": "Free",
        "MemHostAlloc": "HostMalloc",
        "EventCreate": "EventCreateWithFlags",
        "OccupancyMaxActiveBlocksPerMultiprocessor": "ModuleOccupancyMaxActiveBlocksPerMultiprocessor",
    }

    def explain(self, status: int) -> str:
        self.library.hipGetLastError()  # or a framework would report our error as its own
        name, text = self.library.hipGetErrorName, self.library.hipGetErrorString
        name.restype = text.restype = ctypes.c_char_p
        return f"{text(status).decode()}, {name(status).decode()}"

    def describe(self, index: int) -> tuple[str, str, int]:
        buffer = ctypes.create_string_buffer(HIP_PROPERTIES_SIZE)
        self.call("GetDevicePropertiesR0600", buffer, index)
        arch = buffer.raw[HIP_ARCH_AT:].partition(b"\0")[0].decode()
        return buffer.value.decode(), arch, struct.unpack_from("<Q", buffer, HIP_SHARED_AT)[0]

    def current(self) -> Device:
        return self.devices[int(self.get(c_int, "GetDevice"))]

    def token(self, index: int) -> int:
        return index

    def switch(self, token: int) -> None:
        self.call("SetDevice", token)

    def launcher(self, config: Any, function: int, params: Any) -> Callable[[], int]:
        plain, handle = self.function("ModuleLaunchKernel"), c_void_p(function)

        def launch() -> int:
            *sizes, stream, _, cooperative = CONFIG.unpack_from(config)
            if cooperative:
                together = self.function("ModuleLaunchCooperativeKernel")
                return int(together(handle, *sizes, c_void_p(stream), params))
            return int(plain(handle, *sizes, c_void_p(stream), params, None))

        return launch


class Device:
    def __init__(self, driver: Driver, index: int) -> None:
        self.driver, self.index = driver, index
        self.name, self.arch, self.max_shared = driver.describe(index)
        self._token: int | None = None

    def __str__(self) -> str:
        return f"device {self.index} ({self.name}, {self.arch})"

    @property
    def token(self) -> int:
        if self._token is None:
            self._token = self.driver.token(self.index)
        return self._token

    def run(self, action: Callable[..., Any], *args: object) -> Any:
        """Runs `action` with this device current, and then restores the caller's."""
        previous = self.driver.get(c_void_p, "CtxGetCurrent")
        if previous == self.token:
            return action(*args)
        self.driver.switch(self.token)
        try:
            return action(*args)
        finally:
            # A thread with no context is on device 0 already, and launches faster with one.
            if previous or self.index or self.driver.vendor == "amd":
                self.driver.switch(previous)

    def call(self, name: str, *args: object) -> None:
        self.run(self.driver.call, name, *args)

    def get(self, kind: Any, name: str, *args: object) -> Any:
        return self.run(self.driver.get, kind, name, *args)

    def capturing(self, stream: int) -> bool:
        state = c_int()
        self.call("StreamIsCapturing", c_void_p(stream), byref(state))
        return bool(state.value)

    def order(self, first: int, then: int) -> None:
        """Makes later work on the stream `then` wait for what is on `first` now."""
        event = c_void_p(self.get(c_void_p, "EventCreate", DISABLE_TIMING))
        try:
            self.call("EventRecord", event, c_void_p(first))
            self.call("StreamWaitEvent", c_void_p(then), event, 0)
        finally:
            self.call("EventDestroy", event)

    def write(self, address: int, data: object, size: int) -> None:
        """Copies wait for the whole device, because its streams may be using the memory."""
        self.call("CtxSynchronize")
        self.call("MemcpyHtoD", c_void_p(address), data, c_size_t(size))
        self.call("StreamSynchronize", None)  # the copy may return before its bytes arrive

    def read(self, address: int, size: int) -> bytearray:
        data = bytearray(size)
        if size:
            self.call("CtxSynchronize")
            view = (ctypes.c_char * size).from_buffer(data)
            self.call("MemcpyDtoH", view, c_void_p(address), c_size_t(size))
        return data


def places(vendor: str) -> list[str]:
    if vendor == "nvidia":
        return ["libcuda.so.1"]
    # A second copy of the HIP runtime would not share the first one's streams.
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        loaded = [line.split(None, 5)[5].strip() for line in maps if "/libamdhip64" in line]
    bundled = [os.path.join(folder, "torch/lib/libamdhip64.so") for folder in sys.path]
    names = ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"]
    rocm = [os.path.join(os.environ.get("ROCM_PATH", "/opt/rocm"), "lib", name) for name in names]
    return loaded[:1] or [*filter(os.path.exists, bundled), *names, *rocm]


def get(vendor: str) -> Driver:
    if _forked:
        raise Error(FORKED)
    with _lock:
        if vendor not in _drivers:
            _drivers[vendor] = (Cuda if vendor == "nvidia" else Hip)(_open(vendor))
        return _drivers[vendor]


def _open(vendor: str) -> ctypes.CDLL:
    for place in (tried := places(vendor)):
        try:
            return ctypes.CDLL(place)
        except OSError:
            continue
    cure = "the NVIDIA driver" if vendor == "nvidia" else "ROCm 6 or later"
    raise Error(f"no {vendor.upper()} driver was found (tried {', '.join(tried)}). Install {cure}")


def survey(vendors: Iterable[str]) -> tuple[list[Device], list[str]]:
    devices, reasons = [], []
    for vendor in vendors:
        try:
            devices += get(vendor).devices
        except Error as error:
            reasons.append(str(error))
    return devices, reasons


def _after_fork() -> None:
    global _forked, _lock
    _forked, _lock = bool(_drivers), RLock()


os.register_at_fork(after_in_child=_after_fork)
