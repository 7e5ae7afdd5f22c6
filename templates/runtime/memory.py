"""Device memory for programs that use no framework, and a module's variables."""

from __future__ import annotations

import ctypes
import math
import operator
import os
import sys
import weakref
from _collections_abc import Iterator, Mapping
from ctypes import byref, c_size_t, c_void_p

from . import arrays, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .driver import Device
    from .loader import Image, Loader

_TYPESTRS = {"bool": "|b1", "bfloat16": "<V2"} | {
    f"{name}{8 * size}": f"<{letter}{size}"
    for letter, name in arrays.KINDS.items()
    for size in {"f": (2, 4, 8), "c": (8, 16)}.get(letter, (1, 2, 4, 8))
}
_LETTERS = {"?": "b", **dict.fromkeys("bhilq", "i"), **dict.fromkeys("BHILQc", "u")}


class DeviceArray:
    """A dense array on a device. Its copies wait for all work on that device."""

    _writable = True
    _numpy_dtype: Any = None

    def __init__(self, device: Device, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self._device, self.address, self.shape, self.dtype = device, address, shape, dtype
        self._typestr = _TYPESTRS.get(dtype, "|" + dtype)
        self.nbytes = math.prod(shape) * int(self._typestr[2:])

    def __repr__(self) -> str:
        return f"<{self.dtype} array of shape {self.shape} on {self._device}>"

    def __reduce__(self) -> Any:
        raise TypeError("a device array cannot be pickled or copied; use its to_host()")

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        self._device.call("CtxSynchronize")
        data = (self.address, not self._writable)
        return {"version": 3, "shape": self.shape, "typestr": self._typestr, "data": data}

    def tobytes(self) -> bytes:
        return bytes(self._device.read(self.address, self.nbytes))

    def to_host(self) -> Any:
        """A copy as a NumPy array. This is the one call that needs NumPy."""
        numpy, data = __import__("numpy"), self._device.read(self.address, self.nbytes)
        return numpy.frombuffer(data, self._numpy_dtype or self._typestr).reshape(self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.to_host() if dtype is None else self.to_host().astype(dtype)

    def copy_from(self, array: Any) -> None:
        """Overwrites the contents with a host array of the same type, and of this shape or flat."""
        data, shape, dtype = _host_bytes(array)
        given = getattr(array, "dtype", dtype)
        if dtype != self.dtype or (self._numpy_dtype is not None and given != self._numpy_dtype):
            raise TypeError(f"{self!r} cannot take elements of {given}")
        if len(data) != self.nbytes or (len(shape) > 1 and shape != self.shape):
            raise ValueError(f"{self!r} cannot take an array of shape {shape}")
        self._write(data)

    def _write(self, data: bytes) -> None:
        if not self._writable:
            raise ValueError(f"{self!r} is const, so kernels may not see a change")
        if data:
            self._device.write(self.address, data, len(data))


def _host_bytes(array: Any) -> tuple[bytes, tuple[int, ...], str]:
    if hasattr(array, "__array_interface__"):
        return array.tobytes(), tuple(array.shape), _dtype(array.dtype)
    try:
        view = memoryview(array)
    except TypeError:
        raise TypeError(
            f"expected a NumPy array or a buffer, and got {values.show(array)}"
        ) from None
    letter = view.format.lstrip("@=<")
    kind = "f" if letter in ("e", "f", "d") else _LETTERS.get(letter, "V")
    return view.tobytes(), tuple(view.shape or ()), arrays.dtype_name(f"<{kind}{view.itemsize}")


def _dtype(dtype: Any) -> str:
    if isinstance(dtype, str) and (dtype in _TYPESTRS or (dtype[1:].isdigit() and dtype[0] == "V")):
        return dtype
    numpy = sys.modules.get("numpy")
    found = numpy.dtype(dtype) if numpy and dtype is not None else None
    name = "" if found is None or found.hasobject else arrays.numpy_name(found)
    if name not in _TYPESTRS and not name.startswith("V"):
        raise TypeError(f"dtype must be a native number type such as 'float32', and is {dtype!r}")
    return name


def allocate(device: Device, shape: Any, dtype: Any) -> DeviceArray:
    lengths = tuple(map(operator.index, shape if hasattr(shape, "__iter__") else [shape]))
    if "numpy" in sys.modules and not isinstance(dtype, str | None):
        dtype = sys.modules["numpy"].dtype(dtype)
        lengths, dtype = lengths + dtype.shape, dtype.base
    array = DeviceArray(device, 0, lengths, _dtype(dtype))
    if min(lengths, default=0) < 0 or array.nbytes >> 63:
        raise ValueError(f"no array can have the shape {lengths}")
    array._numpy_dtype = dtype if getattr(dtype, "names", None) else None
    if array.nbytes:
        array.address = device.get(c_void_p, "MemAlloc", c_size_t(array.nbytes))
        # At exit the driver may be gone already, and the memory goes with the process.
        weakref.finalize(array, _free, device, array.address, os.getpid()).atexit = False
    return array


def _free(device: Device, address: int, owner: int) -> None:
    if os.getpid() == owner:
        # Unchecked: after a kernel's fault every call fails, and the launch has reported it.
        device.run(device.driver.function("MemFree"), c_void_p(address))


def upload(device: Device, array: Any) -> DeviceArray:
    data, shape, dtype = _host_bytes(array)
    copy = allocate(device, shape, getattr(array, "dtype", dtype))
    copy._write(data)
    return copy


class Variable(DeviceArray):
    """A __device__ or __constant__ variable."""

    def __init__(self, loader: Loader, image: Image, name: str, device: Device) -> None:
        record = loader.manifest["globals"][image.source][name]
        address = symbol_address(loader, image, image._record["globals"][name], device)
        super().__init__(device, address, tuple(record["shape"]), record["dtype"])
        self.name, self.type, self._layout = name, record["type"], record["layout"]
        self._loader, self._writable = loader, not record.get("const")

    def __repr__(self) -> str:
        return f"<variable {self.name} ({self.type}) on {self._device}>"

    def copy_from(self, array: Any) -> None:
        if getattr(getattr(array, "dtype", None), "names", None):
            return self.write(array)  # which goes by the fields' names
        return super().copy_from(array)

    def read(self) -> Any:
        """The value as a number, or as lists and dicts of numbers."""
        return values.decode(self._layout, self.tobytes())

    def write(self, value: Any) -> None:
        """Takes what a kernel's parameter of this type would take."""
        from .launch import Arguments

        same_type = (
            hasattr(value, "__array_interface__") and arrays.numpy_name(value.dtype) == self.dtype
        )
        if same_type and value.shape and not value.dtype.names:
            return self.copy_from(value)
        arguments = Arguments(self._loader, "gpu.globals")
        data = arguments.encode([(f"variable {self.name!r} ({self.type})", self._layout, value)])
        if arguments.device not in (None, self._device):
            raise ValueError(f"{self!r} cannot point to an array on {arguments.device}")
        return self._write(data[0])


def symbol_address(loader: Loader, image: Image, symbol: str, device: Device) -> int:
    module, size = loader.module(image, device), ctypes.c_size_t()
    return int(device.get(c_void_p, "ModuleGetGlobal", byref(size), module, symbol.encode()))


class Globals(Mapping[str, Variable]):
    """A name that several sources define is written as "path/of/source.cu:name"."""

    def __init__(self, loader: Loader) -> None:
        self._loader, self._sources = loader, loader.manifest["globals"]

    def _homes(self, key: str) -> list[tuple[str, str]]:
        pairs = ((source, name) for source, names in self._sources.items() for name in names)
        return [(source, name) for source, name in pairs if key in (name, f"{source}:{name}")]

    def __getitem__(self, key: str) -> Variable:
        if not (homes := self._homes(key)):
            raise KeyError(
                f"{self._loader.name} has no variable {key!r}. It has: {', '.join(self)}"
            )
        device, name = self._loader.device(), homes[0][1]
        self._loader.choose(f"variable {key}", [source for source, _ in homes], device)
        found = [self._loader.best(source, device) for source, _ in homes]
        usable = [image for image in found if image and name in image._record.get("globals", ())]
        if not usable:
            raise KeyError(
                f"the compiler for {device} left out {key!r}, as it may a const variable"
            )
        if len(usable) > 1:
            choices = " or ".join(repr(f"{image.source}:{name}") for image in usable)
            raise KeyError(f"several sources have their own {key!r}. Use {choices}")
        return Variable(self._loader, usable[0], name, device)

    def __setitem__(self, key: str, value: Any) -> None:
        self[key].write(value)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and bool(self._homes(key))

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for names in self._sources.values() for name in names))

    def __len__(self) -> int:
        return sum(1 for _ in self)
