"""Reads the arrays and streams of other libraries, without importing any of them.

Each library has a file here with an `Adapter`, and a line in libraries.py.
"""

from __future__ import annotations

import sys
from abc import abstractmethod
from collections.abc import Callable, Sequence
from ctypes import c_char
from typing import TYPE_CHECKING, Any

from ..drivers import Device
from ..drivers.devices import Devices
from ..errors import show
from ..manifest import Layout

if TYPE_CHECKING:
    from ..guards import Reader

LEGACY_DEFAULT_STREAM = 1  # the default stream's other name
# A view without memory reports its offset as its address, and no offset is this large.
LOW_ADDRESS = 1 << 40
ALL_BYTES = sys.maxsize + 1 >> 6  # 57 bits of addresses, and no overflow on a 32-bit Python
FUNCTION = "function"  # the one dtype of a pointer to a function
# Element types are named as NumPy names them, and a record of 16 bytes is V16.
NUMBER_KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
NO_MEMORY = "got an array without memory of its own"

# Returns the stream that the launch expects to use on a device.
StreamFor = Callable[[Device], int]


class Adapter:
    def __init__(self, library: Any) -> None:
        self.library = library

    @abstractmethod
    def takes(self, value: object) -> bool: ...

    @abstractmethod
    def read(self, value: Any, devices: Devices, stream_for: StreamFor) -> View: ...

    def reader(self, view: View) -> Reader | None:
        """Return how a fast path reads arrays like one that `read` has taken, or None if it cannot."""
        return None

    def check_launch(self, kernel: str, written: Sequence[tuple[str, Any]]) -> None:
        """Raise if the library would lose track of a launch with its arrays.

        `written` has those that the kernel may write, each with its argument's label.
        """

    def note_writes(self, arrays: tuple[Any, ...]) -> None:
        """Tell the library that a launch is about to write to these arrays."""

    def ambient_stream(self, device: Device) -> int:
        """Return the library's current stream on this device, or 0 if it is not in use there."""
        return 0

    def stream_handle(self, stream: Any) -> int | None:
        """Return the handle of a library's stream that has none of the usual protocols, or None."""
        return None


class View:
    """What a launch needs to know of one array. Memory with no element type has no dtype."""

    value: Any = None  # kept, so that no other argument can get its id
    record_dtype: Any = None  # NumPy's, if the elements have fields
    is_ours = False  # made by `gpu`
    is_traced = False  # by an operator, so its address is a placeholder
    dense = True
    item_size = 1
    shape: Sequence[int] = ()
    strides: Sequence[int] = ()  # in bytes; shape and strides may be unset for a dense array
    writable = True
    stream: int | None = None  # the one that its library is using
    capsule: object = None  # of DLPack. It is not consumed, so dropping it frees the export
    has_current_stream = False  # its library has, and `stream` is that one
    adapter: Adapter | None = None  # the one that has read it

    def __init__(self, address: int, size: int, dtype: str | None, device: Device | None) -> None:
        self.address = address
        self.size = size
        self.dtype = dtype
        self.device = device

    def reader(self) -> Reader | None:
        return self.adapter.reader(self) if self.adapter else None

    def lay_out(self, shape: Sequence[int], strides: Sequence[int] | None, step: int = 1) -> None:
        """Set the layout. The strides are in units of `step` bytes; none means a dense array."""
        self.shape = shape
        self.strides = [stride * step for stride in strides or ()]
        self.dense = is_dense(shape, self.strides, self.item_size)

    def extent(self) -> tuple[int, int]:
        """Return the bytes that the array has before its address, and the bytes that it spans."""
        if self.dense:
            return 0, self.size
        return extent(self.shape, self.strides, 1, self.item_size)

    def check(self, pointer: Layout) -> None:
        if FUNCTION in pointer.dtypes:
            raise TypeError(
                "expects the address of a function, and got an array or a variable; for a "
                "variable that holds one, pass its .read()"
            )
        if self.dtype and pointer.dtypes and self.dtype not in pointer.dtypes:
            wanted = " or ".join(map(_spelled, pointer.dtypes))
            raise TypeError(f"expects an array of {wanted}, and got {_spelled(self.dtype)}")
        if not self.dense:
            self._check_strides(pointer)
        if not self.writable and pointer.is_written:
            raise ValueError("expects a writable array, and got a read-only one; pass a copy")
        if self.size and not self.address:
            raise TypeError(NO_MEMORY)
        if self.address % pointer.align:
            raise ValueError(
                f"expects data aligned to {pointer.align} bytes, and got {self.address:#x}"
            )
        if self.size % pointer.stride:
            raise ValueError(
                f"expects whole elements of {pointer.stride} bytes, and got {self.size} bytes"
            )

    def _check_strides(self, pointer: Layout) -> None:
        if not pointer.strided:
            raise ValueError(
                "expects a contiguous array, and got a strided or transposed one; pass a "
                "contiguous copy, or list it under `strided` if the kernel handles strides"
            )
        align = min(pointer.align, self.item_size)
        if any(
            n > 1 and stride % align for n, stride in zip(self.shape, self.strides, strict=True)
        ):
            raise ValueError(
                f"expects data aligned to {align} bytes, and got strides of {self.strides} bytes"
            )

    def locate(self, value: object, devices: Devices) -> View:
        """Set the device by asking the driver, for an array that does not name its own."""
        if self.size:
            self.device = devices.holding(self.address)
            if not self.device:
                raise on_host(value)
        return self


def _spelled(dtype: str) -> str:
    return f"{dtype[1:]}-byte records" if dtype.startswith("V") else dtype


def on_host(value: object, is_pinned: bool = False) -> TypeError:
    if is_pinned:
        return TypeError(
            f"expects a GPU array, and got {show(value)} in pinned host memory; a kernel can reach "
            "that through its plain address, or copy it first"
        )
    return TypeError(
        f"expects a GPU array, and got {show(value)} in host memory; copy it first, as with "
        "gpu.to_device()"
    )


def dtype_of_typestr(typestr: str) -> str:
    """Convert the array interface's spelling of a type to its name, such as <f4 to float32."""
    bare = typestr.lstrip("<>|=")
    letter, size = bare[:1], bare[1:]
    if not size.isdigit():
        return typestr
    if bare == "b1":
        return "bool"
    name = f"{NUMBER_KINDS[letter]}{8 * int(size)}" if letter in NUMBER_KINDS else bare
    if typestr.startswith(">") and size != "1":
        return f"big-endian {name}"
    return name


def dtype_of_numpy(dtype: Any) -> str:
    name: str = dtype.type.__name__  # dtype.name imports a file, which fails while Python exits
    if name.startswith(("bfloat", "float8")):
        return name
    return dtype_of_typestr(dtype.str)


def is_dense(shape: Sequence[int], strides: Sequence[int] | None, step: int) -> bool:
    if not strides or 0 in shape:
        return True
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        if length != 1 and stride != step:
            return False
        step *= length
    return True


def extent(
    shape: Sequence[int], strides: Sequence[int], step: int, item_size: int
) -> tuple[int, int]:
    """Return the bytes before an array's address, and those from its lowest to its highest."""
    before = reach = 0
    for length, stride in zip(shape, strides, strict=True):
        if not length:
            return 0, 0
        reach += abs(stride) * (length - 1)
        if stride < 0:
            before -= stride * (length - 1)
    return before * step, reach * step + item_size


def memory_from(address: int) -> memoryview:
    """Return a view of all memory from this address on, Python's quickest way to read there."""
    return memoryview((c_char * ALL_BYTES).from_address(address)).cast("B")


def stream_handle(stream: Any) -> int:
    protocol = getattr(stream, "__cuda_stream__", None)
    if protocol:
        _, stream = protocol() if callable(protocol) else protocol
    for attribute in ("cuda_stream", "ptr"):
        stream = getattr(stream, attribute, stream)
    if "stream" in type(stream).__name__.lower() and hasattr(stream, "__int__"):
        stream = int(stream)
    if type(stream) is not int or not 0 <= stream < 1 << 64:
        raise TypeError(f"stream must be a library's stream or its handle, and is {show(stream)}")
    return 0 if stream == LEGACY_DEFAULT_STREAM else stream
