"""The CUDA driver. Only in wheels with images for NVIDIA."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_void_p
from functools import partial

from . import Device, Mode, NativeCalls, Packet, Rank, library

# Attributes of a device.
SM_MAJOR = 75
SM_MINOR = 76
MAX_SHARED_OPT_IN = 97
# Attributes of a function.
MAX_DYNAMIC_SHARED = 8
LARGE_CLUSTERS_ALLOWED = 14
# Attributes of a launch.
COOPERATIVE = 2
CLUSTER_DIMENSION = 4
MAY_OVERLAP = 6
# Flags of pinned memory.
PORTABLE = 0x1
DEVICE_MAP = 0x2

LAUNCH_ATTRIBUTE = struct.Struct("<I4x3I52x")  # CUlaunchAttribute: its id, and up to three numbers
DLPACK_CUDA = 2
FIRST_SM_WITH_CLUSTERS = 90
FIRST_SM_WITH_OVERLAP = 90
TEGRA = (53, 62, 72, 87, 101, 110)  # these take no cubin of another chip
SUFFIXES = ("", "f", "a")  # from the most portable to the most exact


class Symbols(library.Symbols):
    start = "cuInit"
    version = "cuDriverGetVersion"
    count_devices = "cuDeviceGetCount"
    get_context = "cuCtxGetCurrent"
    set_context = "cuCtxSetCurrent"
    get_device = "cuCtxGetDevice"
    pointer_attribute = "cuPointerGetAttribute"
    load = "cuModuleLoadData"
    function = "cuModuleGetFunction"
    variable = "cuModuleGetGlobal_v2"
    function_attribute = "cuFuncGetAttribute"
    occupancy = "cuOccupancyMaxActiveBlocksPerMultiprocessor"
    allocate = "cuMemAlloc_v2"
    allocate_pinned = "cuMemHostAlloc"
    free = "cuMemFree_v2"
    copy_to_device = "cuMemcpyHtoD_v2"
    copy_to_host = "cuMemcpyDtoH_v2"
    synchronize = "cuCtxSynchronize"
    wait_for_stream = "cuStreamSynchronize"
    is_capturing = "cuStreamIsCapturing"
    create_event = "cuEventCreate"
    record_event = "cuEventRecord"
    wait_for_event = "cuStreamWaitEvent"
    destroy_event = "cuEventDestroy_v2"


class Driver(library.LibraryDriver):
    vendor = "nvidia"
    symbols = Symbols()
    product = "the NVIDIA driver for CUDA 12 or later"
    visibility = "CUDA_VISIBLE_DEVICES"
    dlls = ("nvcuda.dll",)

    @staticmethod
    def places_on_linux() -> list[str]:
        return ["libcuda.so.1"]

    @staticmethod
    def rank(target: str, arch: str) -> Rank:
        kind, _, name = target.partition("_")
        if kind not in ("sm", "compute"):
            return ()
        number = int(name.rstrip("af"))
        suffix = name.lstrip("0123456789")
        actual = int(arch.removeprefix("sm_"))
        if number == actual or suffix == "a":
            runs = number == actual
        elif kind == "compute" and not suffix:
            runs = number < actual
        else:
            same_family = number // 10 == actual // 10
            runs = number < actual and same_family and number not in TEGRA and actual not in TEGRA
        return (kind == "sm", number, SUFFIXES.index(suffix)) if runs else ()

    @staticmethod
    def release(version: int) -> str:
        return f"CUDA {version // 1000}.{version % 1000 // 10}"

    def open_device(self, index: int) -> CudaDevice:
        return CudaDevice(self, index)

    def current(self) -> Device:
        if not self.ask(c_void_p, self.symbols.get_context):
            return self.devices[0]
        return self.devices[self.ask(c_int, self.symbols.get_device)]

    def explain(self, status: int) -> str:
        name = c_char_p()
        text = c_char_p()
        self.library.cuGetErrorName(status, byref(name))
        self.library.cuGetErrorString(status, byref(text))
        if not name.value or not text.value:
            return f"error, {status}"
        return f"{text.value.decode()}, {name.value.decode()}"


class CudaDevice(library.LibraryDevice):
    pinned_flags = PORTABLE | DEVICE_MAP

    def __init__(self, driver: library.LibraryDriver, index: int) -> None:
        super().__init__(driver, index)
        self._handle = driver.ask(c_int, "cuDeviceGet", index)
        self._context = 0
        self._twins: dict[int, CudaDevice] = {}  # by their context's id
        name = ctypes.create_string_buffer(256)
        driver.call("cuDeviceGetName", name, len(name), self._handle)
        self.name = name.value.decode()
        self._sm = 10 * self._property(SM_MAJOR) + self._property(SM_MINOR)
        self.arch = f"sm_{self._sm}"
        self.max_shared = self._property(MAX_SHARED_OPT_IN)

    def _property(self, which: int) -> int:
        return self.driver.ask(c_int, "cuDeviceGetAttribute", which, self._handle)

    def context(self) -> int:
        if not self._context:
            self._context = self.driver.ask(c_void_p, "cuDevicePrimaryCtxRetain", self._handle)
        return self._context

    def is_part_of_it(self) -> bool:
        """Return whether the current context is a green context of this device.

        A green context is the primary one with fewer multiprocessors, and its own streams.
        """
        return self._is_green(0) and self.driver.ask(c_int, self.symbols.get_device) == self._handle

    def _is_green(self, stream: int) -> bool:
        ask = getattr(self.driver.library, "cuStreamGetGreenCtx", None)  # from CUDA 12.4 on
        green = c_void_p()
        return bool(ask and not ask(c_void_p(stream), byref(green)) and green)

    def for_stream(self, stream: int) -> Device:
        context = c_void_p()
        failed = self.driver.c_function("cuStreamGetCtx")(c_void_p(stream), byref(context))
        if failed or context.value == self.context() or self._is_green(stream):
            return self
        # The handle of a destroyed context may be reused, but its id is not.
        identity = ctypes.c_uint64()
        self.driver.call("cuCtxGetId", context, byref(identity))
        if identity.value not in self._twins:
            twin = CudaDevice(self.driver, self.index)
            twin._context = context.value or 0
            is_here = twin.ask(c_int, self.symbols.get_device) == self._handle
            self._twins.setdefault(identity.value, twin if is_here else self)
        return self._twins[identity.value]

    def synchronize(self) -> None:
        """Wait for the caller's own context, if it has one, and for the primary context.

        Waiting for the primary context includes its green contexts.
        """
        previous = self.driver.ask(c_void_p, self.symbols.get_context)
        wait = partial(self.driver.call, self.symbols.synchronize)
        if self.for_stream(0) is not self:
            wait()
        self.run_switched(wait, previous)

    def function(self, module: int, symbol: str) -> int:
        """Return a kernel's handle, and allow it clusters of more than 8 blocks.

        Such a cluster must be allowed even if the source itself asks for it.
        """
        handle = super().function(module, symbol)
        if self._sm >= FIRST_SM_WITH_CLUSTERS:
            self.call("cuFuncSetAttribute", c_void_p(handle), LARGE_CLUSTERS_ALLOWED, 1)
        return handle

    def allow_shared(self, function: int, size: int) -> int:
        """Raise a function's limit on dynamic shared memory, which starts at 48 KiB."""
        limit = self.attribute(function, MAX_DYNAMIC_SHARED)
        if size > limit:
            self.call("cuFuncSetAttribute", c_void_p(function), MAX_DYNAMIC_SHARED, size)
        return max(size, limit)

    def launcher(self, name: str, function: int, packet: Packet, mode: Mode) -> Callable[[], int]:
        """Return a function that launches. CUDA refuses that while another context is current."""
        if mode.cluster and self._sm < FIRST_SM_WITH_CLUSTERS:
            raise ValueError(f"{name}: clusters need sm_90 or later, not {self}")
        wanted = self._attributes(mode)
        if wanted:
            packet.attributes = listed = ctypes.create_string_buffer(b"".join(wanted))
            packet.header.attributes = ctypes.addressof(listed)
            packet.header.attribute_count = len(wanted)
        launch = self.driver.c_function("cuLaunchKernelEx")
        # Arguments that are converted beforehand cost ctypes the least.
        handle = c_void_p.from_param(function)
        return partial(launch, byref(packet.header), handle, byref(packet.params), None)

    def native_calls(self, function: int, mode: Mode) -> NativeCalls:
        calls = super().native_calls(function, mode)
        calls.launch = self.driver.c_address("cuLaunchKernel")
        calls.dlpack_device_type = DLPACK_CUDA
        if wanted := self._attributes(mode):
            calls.launch_with_header = self.driver.c_address("cuLaunchKernelEx")
            calls.attributes = b"".join(wanted)
            calls.attribute_count = len(wanted)
        return calls

    def _attributes(self, mode: Mode) -> list[bytes]:
        wanted = []
        if mode.cooperative:
            wanted.append(LAUNCH_ATTRIBUTE.pack(COOPERATIVE, 1, 0, 0))
        if mode.cluster:
            wanted.append(LAUNCH_ATTRIBUTE.pack(CLUSTER_DIMENSION, *mode.cluster))
        if mode.overlap and self._sm >= FIRST_SM_WITH_OVERLAP:
            wanted.append(LAUNCH_ATTRIBUTE.pack(MAY_OVERLAP, 1, 0, 0))
        return wanted
