"""What the shim asks of a vendor's driver. A vendor's file has its name, and a `Driver`.

Modules, functions, memory and streams are integers: the vendor's own handles. mypy holds
the abstract methods; ABCMeta would only slow the first launch.
"""

from __future__ import annotations

import ctypes
import struct
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    T = TypeVar("T")

CPU = "cpu"
VENDORS = ("nvidia", "amd", CPU)

Rank = tuple[int, ...]


def host() -> str:
    """For a message."""
    system = "macOS" if sys.platform == "darwin" else sys.platform
    return f"a {sys.maxsize.bit_length() + 1}-bit one on {system}"


class Header(ctypes.Structure):
    """The shape of a launch, laid out as CUlaunchConfig."""

    _fields_ = (
        ("grid", ctypes.c_uint32 * 3),
        ("block", ctypes.c_uint32 * 3),
        ("shared", ctypes.c_uint32),
        ("stream", ctypes.c_uint64),
        ("attributes", ctypes.c_void_p),
        ("attribute_count", ctypes.c_uint32),
    )
    # The fields that change from launch to launch, for a fast path to write in one call.
    FORMAT = "3I3II4xQ"


class Mode:
    """How a kernel is launched, beyond its shape."""

    def __init__(self, cluster: Sequence[int], cooperative: bool, overlap: bool) -> None:
        self.cluster = cluster
        self.cooperative = cooperative
        self.overlap = overlap  # a device that cannot just waits for the kernel before


PLAIN_MODE = Mode((), False, False)


def offsets_of(sizes: Iterable[int]) -> list[int]:
    """Where a Packet has each argument, and at last its header."""
    offsets = [0]
    for size in sizes:
        offsets.append(offsets[-1] + size + -size % 8)
    return offsets


class Packet:
    """Memory for one launch: the arguments, each padded to eight bytes, and then the header."""

    uses: Iterable[Any] = ()  # of arrays, for a device that checks their bounds

    def __init__(self, sizes: Sequence[int]) -> None:
        offsets = offsets_of(sizes)
        self.memory = ctypes.create_string_buffer(offsets[-1] + ctypes.sizeof(Header))
        self.header = Header.from_buffer(self.memory, offsets[-1])
        start = ctypes.addressof(self.memory)
        self.params = (ctypes.c_void_p * len(offsets))(*[start + offset for offset in offsets])
        self.attributes: object = None  # keeps alive what the header points to

    def write(self, arguments: Sequence[bytes], shape: Sequence[int]) -> None:
        """`shape` is the grid's and the block's sizes, the shared bytes and the stream."""
        content = b"".join([data + bytes(-len(data) % 8) for data in arguments])
        struct.pack_into(f"<{len(content)}s{Header.FORMAT}", self.memory, 0, content, *shape)


class NativeCalls:
    """How the C launcher launches on a device. The verbs are addresses of C functions."""

    launch = 0  # like cuLaunchKernel
    launch_with_header = 0  # like cuLaunchKernelEx, in place of that
    attributes = b""  # for its header
    attribute_count = 0
    checks_context = True  # whether a launch fails while another context is current
    context = 0
    get_context = 0
    is_capturing = 0
    record_event = 0
    wait_for_event = 0
    wait_for_stream = 0
    max_threads_along_x = (1 << 64) - 1
    dlpack_device_type = 0


class Driver:
    """Making one starts it, or raises Error with the reason why it has no device."""

    vendor: str
    version: int
    devices: Sequence[Device]

    @classmethod
    @abstractmethod
    def places(cls) -> list[str]:
        """Where its library is looked for."""

    @staticmethod
    @abstractmethod
    def rank(target: str, arch: str) -> Rank:
        """How well an image for `target` suits a device; empty if it cannot run there."""

    @staticmethod
    @abstractmethod
    def release(version: int) -> str:
        """A driver's version as its users know it."""

    @abstractmethod
    def current(self) -> Device: ...

    @abstractmethod
    def device_of(self, address: int) -> Device | None: ...

    @abstractmethod
    def explain(self, status: int) -> str: ...


class Device:
    """Each verb raises Error if it fails, and leaves the caller's current device as it was."""

    driver: Driver
    index: int
    name: str
    arch: str
    max_shared: int
    captures_cooperative_launches = True

    def __str__(self) -> str:
        return f"device {self.index} ({self.name}, {self.arch})"

    @property
    def chip(self) -> str:
        """The target to build for, without the features that this device has switched on."""
        return self.arch.split(":")[0]

    @abstractmethod
    def run(self, action: Callable[[], T]) -> T:
        """Runs `action` with this device current."""

    def for_stream(self, stream: int) -> Device:
        """This device, or its twin in a context that the caller has made and the stream is of."""
        return self

    @abstractmethod
    def load(self, image: bytes) -> int: ...

    @abstractmethod
    def function(self, module: int, symbol: str) -> int: ...

    @abstractmethod
    def variable(self, module: int, symbol: str) -> int: ...

    @abstractmethod
    def max_threads(self, function: int) -> int: ...

    @abstractmethod
    def static_shared(self, function: int) -> int: ...

    def allow_shared(self, function: int, size: int) -> int:
        """Lets launches have `size` bytes of dynamic shared memory, and gives the new limit."""
        return self.max_shared - self.static_shared(function)

    @abstractmethod
    def occupancy(self, function: int, threads: int, shared: int) -> int: ...

    @abstractmethod
    def launcher(self, name: str, function: int, packet: Packet, mode: Mode) -> Callable[[], int]:
        """A call that launches what the packet then holds, and gives the driver's status.

        It may fail while another device is current.
        """

    def checks_memory(self, function: int) -> bool:
        return False

    def thread_needs(self, function: int) -> tuple[int | None, int | None]:
        """Its registers and its bytes of local memory."""
        return None, None

    def native_calls(self, mode: Mode) -> NativeCalls | None:
        return None

    def new_event(self) -> int:
        raise NotImplementedError

    def fire_in_order(
        self, fire: Callable[[], int], stream: int, others: Iterable[int], wait: bool
    ) -> int | None:
        """For a fast path: launches between the other streams' work, and may wait for the end.

        Gives None if it has not launched, and else the status of what followed.
        """
        return None

    @abstractmethod
    def allocate(self, size: int) -> int: ...

    @abstractmethod
    def allocate_pinned(self, size: int) -> int:
        """Host memory that a running kernel shares with the host, at the same address."""

    @abstractmethod
    def free(self, address: int) -> None:
        """Raises nothing: after a kernel's fault every call fails, and the launch has said so."""

    @abstractmethod
    def copy_to_device(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def copy_to_host(self, address: int, out: bytearray) -> None: ...

    @abstractmethod
    def synchronize(self) -> None: ...

    @abstractmethod
    def wait_for(self, stream: int) -> None: ...

    @abstractmethod
    def is_capturing(self, stream: int) -> bool: ...

    @abstractmethod
    def order(self, first: int, then: int) -> None:
        """Makes later work on the stream `then` wait for what is on `first` now."""
