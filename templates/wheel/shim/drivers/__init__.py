"""The interface that the shim needs from a vendor's driver.

Each vendor has a file with its name, which defines a `Driver`. Modules, functions, memory and
streams are integers: the vendor's own handles. mypy enforces the abstract methods, since ABCMeta
would slow the first launch.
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
    """Describe this Python's word size and system, for an error message."""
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
    # The fields that change from launch to launch, to be written in one call.
    FORMAT = "3I3II4xQ"


class Mode:
    """How a kernel is launched, beyond its shape."""

    def __init__(self, cluster: Sequence[int], cooperative: bool, overlap: bool) -> None:
        self.cluster = cluster
        self.cooperative = cooperative
        self.overlap = overlap  # a device without this feature waits for the previous kernel


PLAIN_MODE = Mode((), False, False)


def offsets_of(sizes: Iterable[int]) -> list[int]:
    """Return the offset of each argument in a Packet, followed by that of the header."""
    offsets = [0]
    for size in sizes:
        offsets.append(offsets[-1] + size + -size % 8)
    return offsets


class Packet:
    """Memory for one launch: the arguments, each padded to eight bytes, and then the header."""

    uses: Iterable[Any] = ()  # the array arguments, for a device that checks their bounds

    def __init__(self, sizes: Sequence[int]) -> None:
        offsets = offsets_of(sizes)
        self.memory = ctypes.create_string_buffer(offsets[-1] + ctypes.sizeof(Header))
        self.header = Header.from_buffer(self.memory, offsets[-1])
        start = ctypes.addressof(self.memory)
        self.params = (ctypes.c_void_p * len(offsets))(*[start + offset for offset in offsets])
        self.attributes: object = None  # keeps alive what the header points to

    def write(self, arguments: Sequence[bytes], shape: Sequence[int]) -> None:
        """Fill the packet. `shape` is the grid, the block, the shared bytes and the stream."""
        content = b"".join([data + bytes(-len(data) % 8) for data in arguments])
        struct.pack_into(f"<{len(content)}s{Header.FORMAT}", self.memory, 0, content, *shape)


class NativeCalls:
    """What the C launcher needs to launch on a device. Functions are given by their addresses."""

    launch = 0  # like cuLaunchKernel
    launch_with_header = 0  # like cuLaunchKernelEx; used instead of `launch` if it is set
    launch_on_cpu = 0  # an image's gpu_build_launch; used instead of both if it is set
    is_cooperative = False  # for that one
    attributes = b""  # for the header
    attribute_count = 0
    checks_context = True  # whether a launch fails while another context is current
    device = 0
    context = 0
    get_context = 0
    set_context = 0
    get_device = 0
    is_capturing = 0
    record_event = 0
    wait_for_event = 0
    wait_for_stream = 0
    max_threads_along_x = (1 << 64) - 1
    dlpack_device_type = 0


class Driver:
    """A vendor's driver. Creating one starts it, or raises Error to say why it has no device."""

    vendor: str
    version: int
    devices: Sequence[Device]

    @classmethod
    @abstractmethod
    def places(cls) -> list[str]:
        """Return the places where the driver's library is looked for."""

    @staticmethod
    @abstractmethod
    def rank(target: str, arch: str) -> Rank:
        """Return how well an image for `target` suits a device, or () if it cannot run there."""

    @staticmethod
    @abstractmethod
    def release(version: int) -> str:
        """Return a driver's version as its users write it."""

    @abstractmethod
    def current(self) -> Device: ...

    @abstractmethod
    def device_of(self, address: int) -> Device | None: ...

    @abstractmethod
    def explain(self, status: int) -> str: ...


class Device:
    """One device of a driver.

    Each method raises Error if it fails, and leaves the caller's current device as it was.
    """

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
        """Return the target to build for, without the features that this device has enabled."""
        return self.arch.split(":")[0]

    @abstractmethod
    def run(self, action: Callable[[], T]) -> T:
        """Run `action` with this device current."""

    def for_stream(self, stream: int) -> Device:
        """Return the device object to use for a stream.

        If the stream belongs to a context that the caller has made, that is this device's twin in
        that context. Otherwise it is this device.
        """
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
        """Allow launches `size` bytes of dynamic shared memory, and return the new limit."""
        return self.max_shared - self.static_shared(function)

    @abstractmethod
    def occupancy(self, function: int, threads: int, shared: int) -> int: ...

    @abstractmethod
    def launcher(self, name: str, function: int, packet: Packet, mode: Mode) -> Callable[[], int]:
        """Return a function that launches what the packet holds when it is called.

        That function returns the driver's status. It may fail while another device is current.
        """

    def checks_memory(self, function: int) -> bool:
        return False

    def thread_needs(self, function: int) -> tuple[int | None, int | None]:
        """Return the registers and local-memory bytes that each thread uses."""
        return None, None

    @abstractmethod
    def native_calls(self, function: int, mode: Mode) -> NativeCalls:
        """Return what the C launcher needs for a kernel. With 0 for that, it only reads arrays."""

    def new_event(self) -> int:
        raise NotImplementedError

    @abstractmethod
    def allocate(self, size: int) -> int: ...

    @abstractmethod
    def allocate_pinned(self, size: int) -> int:
        """Allocate host memory that a running kernel shares with the host, at the same address."""

    @abstractmethod
    def free(self, address: int) -> None:
        """Free memory without raising.

        After a kernel's fault every call fails, and the launch has already reported that.
        """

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
        """Make later work on the stream `then` wait for what is on `first` now."""
