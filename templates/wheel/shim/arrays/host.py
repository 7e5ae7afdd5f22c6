"""Arrays in host memory, which kernels use in place. Only in wheels with images for the CPU."""

from __future__ import annotations

import ctypes
import sys
from typing import Any

from .. import arrays
from ..drivers import CPU
from ..drivers.devices import Devices
from ..guards import Attribute, Guard, Reader
from . import own

STRIDES = 0x18  # PyBUF_STRIDES


class Buffer(ctypes.Structure):
    """Py_buffer."""

    _fields_ = (("address", ctypes.c_void_p), ("rest", ctypes.c_void_p * 10))


class Adapter(arrays.Adapter):
    """Reads NumPy's arrays and buffers. PyTorch's and JAX's host arrays have their own adapters."""

    def takes(self, value: Any) -> bool:
        numpy = sys.modules.get("numpy")
        if numpy and isinstance(value, numpy.generic):  # a number, though it has the interface
            return False
        return hasattr(value, "__array_interface__") or _is_buffer(value)

    def read(self, value: Any, devices: Devices, stream_for: arrays.StreamFor) -> arrays.View:
        if type(value).__name__ == "MaskedArray":
            raise TypeError("got a masked array; pass its data")
        is_numpy = _is_numpy(value)
        if not is_numpy and not _is_buffer(value):  # its interface may describe a temporary copy
            raise TypeError(f"got a {type(value).__name__}; pass it through numpy.asarray()")
        view = _of_numpy(value) if is_numpy else _of_buffer(value)
        view.device = devices.pick(None, CPU)
        return view

    def reader(self, view: arrays.View) -> Reader | None:
        if not _is_numpy(view.value):  # another buffer may be resized while the kernel runs
            return None
        reader = Reader()
        reader.dtype = Guard(Attribute("dtype"), view.value.dtype)
        reader.is_buffer = True
        return reader


def _is_numpy(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), "ndarray", ()))


def _is_buffer(value: Any) -> bool:
    try:
        memoryview(value).release()
    except (TypeError, ValueError, BufferError):
        return False
    return True


def _of_numpy(array: Any) -> arrays.View:
    if array.dtype.hasobject:
        raise TypeError("expects an array of numbers, and got one of Python objects")
    address, read_only = array.__array_interface__["data"]
    view = arrays.View(address, array.nbytes, arrays.dtype_of_numpy(array.dtype), None)
    view.item_size = array.itemsize
    view.lay_out(array.shape, array.strides)
    view.writable = not read_only
    if array.dtype.names:
        view.record_dtype = array.dtype
    return view


def _of_buffer(value: Any) -> arrays.View:
    memory = memoryview(value)
    buffer = Buffer()
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(memory), ctypes.byref(buffer), STRIDES)
    address = buffer.address
    ctypes.pythonapi.PyBuffer_Release(ctypes.byref(buffer))
    view = arrays.View(address or 0, memory.nbytes, own.dtype_of_buffer(memory), None)
    view.item_size = memory.itemsize
    view.lay_out(memory.shape or (), memory.strides)
    view.writable = not memory.readonly
    view.capsule = memory  # which keeps the buffer from being resized
    return view
