"""Device memory for programs that use no framework."""

from __future__ import annotations

import math
import operator
import sys
import weakref
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from .. import arrays
from ..drivers import CPU, Device
from ..drivers.devices import Devices
from ..errors import show
from ..guards import Reader
from . import other_wheels

_NUMBERS = "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()
_TYPESTRS = {arrays.dtype_of_typestr(each): f"<{each}" for each in _NUMBERS}
_TYPESTRS["bool"] = "|b1"
# Numbers that NumPy knows only through another package.
_EXTENSIONS = {f"float8_{each}": "<V1" for each in "e4m3fn e4m3fnuz e5m2 e5m2fnuz e8m0fnu".split()}
_EXTENSIONS["bfloat16"] = "<V2"
_TYPESTRS |= _EXTENSIONS
# The array interface's letter for each of the buffer protocol's.
_BUFFER_LETTERS = {"b": "?", "i": "bhilq", "u": "BHILQc", "f": "efd"}
_DLPACK_DEVICES = {CPU: 1, "nvidia": 2, "amd": 10}

_before_allocating: set[Any] = set()  # callbacks that free what DLPack consumers released


class DeviceArray:
    """A dense array on a device. Its copies wait for all work on that device."""

    writable = True
    record_dtype: Any = None  # NumPy's, if the elements have fields
    extension_dtype: Any = None  # NumPy's, if another package defines the number type

    def __init__(self, device: Device, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self.device = device
        self.address = address
        self.shape = shape
        self.dtype = dtype
        self._typestr = _TYPESTRS.get(dtype, "|" + dtype)
        self.ndim = len(shape)
        self.size = math.prod(shape)
        self.itemsize = item_size(dtype)
        self.nbytes = self.size * self.itemsize

    def __repr__(self) -> str:
        return f"<{self.dtype} array of shape {self.shape} on {self.device}>"

    def __reduce__(self) -> Any:
        raise TypeError("a device array cannot be pickled or copied; use its to_host()")

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.device.driver.vendor == CPU:
            raise AttributeError("an array on the CPU has no __cuda_array_interface__")
        self.device.synchronize()
        data = (self.address, not self.writable)
        interface = {"version": 3, "shape": self.shape, "typestr": self._typestr, "data": data}
        if self.record_dtype is not None:
            with suppress(ValueError):  # NumPy cannot list fields that overlap
                interface["descr"] = self.record_dtype.descr
        return interface

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_DEVICES[self.device.driver.vendor], self.device.index

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        from . import export

        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"{self!r} is only lent where it is. For a copy, use its to_host()")
        self.device.synchronize()
        _before_allocating.add(export.sweep)
        return export.lend(self, bool(max_version and max_version[0]))

    def tobytes(self) -> bytes:
        return bytes(self._read())

    def to_host(self) -> Any:
        """Return a copy as a NumPy array. This is the only call that needs NumPy."""
        dtype = self.record_dtype or self.extension_dtype or self._typestr
        return _numpy().frombuffer(self._read(), dtype).reshape(self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.to_host() if dtype is None else self.to_host().astype(dtype)

    def copy_from(self, array: Any) -> None:
        """Overwrite the contents with a host array of the same type, flat or of the same shape."""
        overwrite(self, bytes_for(self, array))

    def _read(self) -> bytearray:
        data = bytearray(self.nbytes)
        if data:
            self.device.synchronize()
            self.device.copy_to_host(self.address, data)
        return data


class Adapter(arrays.Adapter):
    def __init__(self, library: Any) -> None:
        super().__init__(library)
        _numpy_in_use()  # import it now, since that is impossible while Python exits

    def takes(self, value: object) -> bool:
        return isinstance(value, DeviceArray)

    def read(self, value: Any, devices: Devices, stream_for: arrays.StreamFor) -> arrays.View:
        view = arrays.View(value.address, value.nbytes, value.dtype, value.device)
        view.is_ours = True
        view.item_size = value.nbytes // (math.prod(value.shape) or 1) or 1
        view.writable = value.writable
        view.record_dtype = value.record_dtype
        return view

    def reader(self, view: arrays.View) -> Reader:
        return other_wheels.reader_of(view.value)


@cache
def _numpy() -> Any:
    """Return NumPy. It is cached because nothing can be imported or found while Python exits."""
    return import_module("numpy")


def _numpy_in_use() -> Any:
    return _numpy() if "numpy" in sys.modules or _numpy.cache_info().currsize else None


def bytes_for(target: DeviceArray, array: Any) -> bytes:
    """Return the bytes of a host array, if they fit a device array."""
    data, shape, dtype = _host_array(array)
    given = getattr(array, "dtype", dtype)
    other_fields = target.record_dtype is not None and given != target.record_dtype
    if dtype != target.dtype or other_fields:
        raise TypeError(f"{target!r} cannot take elements of {given}")
    if len(data) != target.nbytes or (len(shape) > 1 and shape != target.shape):
        raise ValueError(f"{target!r} cannot take an array of shape {shape}")
    return data


def overwrite(array: DeviceArray, data: bytes) -> None:
    if not array.writable:
        raise ValueError(f"{array!r} is const, so kernels may not see a change")
    if data:
        array.device.synchronize()
        array.device.copy_to_device(array.address, data)


def allocate(device: Device, shape: Any, dtype: Any) -> DeviceArray:
    lengths = tuple(map(operator.index, shape if hasattr(shape, "__iter__") else [shape]))
    numpy = _numpy_in_use()
    is_plain_name = isinstance(dtype, str) and _is_known(dtype)
    if numpy and dtype is not None and not is_plain_name:
        whole = numpy.dtype(dtype)  # a dtype may have a shape of its own
        lengths += whole.shape
        dtype = whole.base
    array = DeviceArray(device, 0, lengths, name_of_dtype(dtype))
    if min(lengths, default=0) < 0 or array.nbytes >= 1 << 63:
        raise ValueError(f"no array can have the shape {lengths}")
    if getattr(dtype, "names", None):
        array.record_dtype = dtype
    elif array.dtype in _EXTENSIONS and not isinstance(dtype, str):
        array.extension_dtype = dtype
    for sweep in _before_allocating.copy():  # another thread may add to it
        sweep()
    if array.nbytes:
        array.address = device.allocate(array.nbytes)
    # At exit the driver may be gone already, and the memory goes with the process.
    if array.nbytes and not sys.is_finalizing():
        weakref.finalize(array, device.free, array.address).atexit = False
    return array


def upload(device: Device, array: Any) -> DeviceArray:
    data, shape, dtype = _host_array(array)
    copy = allocate(device, shape, getattr(array, "dtype", dtype))
    overwrite(copy, data)
    return copy


def _host_array(array: Any) -> tuple[bytes, tuple[int, ...], str]:
    """Return a host array's bytes, shape and element type."""
    if type(array).__name__ == "MaskedArray":
        raise TypeError("a device array has no mask; pass the masked array's .filled()")
    if hasattr(array, "__array_interface__"):
        return array.tobytes(), tuple(array.shape), name_of_dtype(array.dtype)
    try:
        view = memoryview(array)
    except TypeError:
        raise TypeError(f"expected a NumPy array or a buffer, not {show(array)}") from None
    return view.tobytes(), tuple(view.shape or ()), dtype_of_buffer(view)


def dtype_of_buffer(view: memoryview) -> str:
    letter = view.format.lstrip("@=<")
    kind = next((kind for kind, own in _BUFFER_LETTERS.items() if letter in tuple(own)), "V")
    return arrays.dtype_of_typestr(f"<{kind}{view.itemsize}")


def name_of_dtype(dtype: Any) -> str:
    name = ""
    numpy = _numpy_in_use()
    if isinstance(dtype, str) and _is_known(dtype):
        name = dtype
    elif numpy and dtype is not None and not numpy.dtype(dtype).hasobject:
        name = arrays.dtype_of_numpy(numpy.dtype(dtype))
    if not _is_known(name):
        raise TypeError(f"dtype must be a native number type such as 'float32', and is {dtype!r}")
    return name


def item_size(name: str) -> int:
    return int(_TYPESTRS.get(name, "|" + name)[2:])


def _is_known(name: str) -> bool:
    return name in _TYPESTRS or (name.startswith("V") and name[1:].isdigit())
