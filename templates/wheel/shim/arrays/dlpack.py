"""Reads any array that supports DLPack."""

from __future__ import annotations

import ctypes
import math
import struct
from collections.abc import Callable
from functools import cache
from typing import Any

from .. import arrays
from ..drivers import CPU
from ..drivers.devices import Devices
from ..errors import Error
from ..guards import Guard, Method, Reader

# Device types, with each one's vendor and its number for the default stream.
DEVICE_TYPES = {2: ("nvidia", 1), 13: ("nvidia", 1), 10: ("amd", 0)}
HOST_TYPE = 1
PINNED_TYPES = (3, 11)
# Type codes. A name in KINDS is followed by a number of bits, unlike a name in NAMES.
KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
BOOL = 6
NAMES = {
    BOOL: "bool",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}
ELEMENT_TYPE = struct.Struct("<BBH")  # DLDataType: the code, the bits and the lanes
# DLTensor: data, rank, element type, shape, strides and byte offset.
TENSOR = struct.Struct("<Q8xiIQQQ")
VERSIONED = struct.Struct("<I20xQ")  # what DLManagedTensorVersioned has first: major and flags
# Flags.
READ_ONLY = 1
COPIED = 2

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


_memory = arrays.memory_from(1)  # a view cannot start at null

Sizes = tuple[int, ...]


class Adapter(arrays.Adapter):
    def takes(self, value: object) -> bool:
        return hasattr(value, "__dlpack__")

    def read(self, value: Any, devices: Devices, stream_for: arrays.StreamFor) -> arrays.View:
        device_type, index = value.__dlpack_device__()
        stream = None
        if device_type in DEVICE_TYPES:
            vendor, default_stream = DEVICE_TYPES[device_type]
            device = devices.pick(index, vendor)
            stream = stream_for(device)
            capsule = _export(value, stream or default_stream)
        elif device_type == HOST_TYPE and devices.has_cpu:
            device = devices.pick(CPU)
            capsule = _export(value, None)
        else:
            raise arrays.on_host(value, _is_pinned(value, device_type, devices))
        address, element_type, shape, strides, flags = _open(capsule, _is_versioned(capsule))
        code, bits, lanes = ELEMENT_TYPE.unpack(element_type.to_bytes(4, "little"))
        dtype = NAMES.get(code) or f"{KINDS.get(code, 'other')}{bits}"
        size = math.prod(shape) * bits * lanes // 8
        view = arrays.View(address, size, dtype, device)
        is_low = device_type != HOST_TYPE and view.address < arrays.LOW_ADDRESS
        if size and is_low and not devices.holding(view.address):
            raise TypeError(arrays.NO_MEMORY)
        view.item_size = bits * lanes // 8 or 1
        view.lay_out(shape, strides, view.item_size)
        view.writable = not flags & READ_ONLY
        view.stream = stream
        view.capsule = capsule
        return view

    def reader(self, view: arrays.View) -> Reader | None:
        element_type = _open(view.capsule, _is_versioned(view.capsule))[1]
        _, bits, _ = ELEMENT_TYPE.unpack(element_type.to_bytes(4, "little"))
        if not view.size or bits % 8:
            return None
        assert view.device
        device_of = view.device.driver.device_of
        place = view.value.__dlpack_device__()
        reader = Reader()
        reader.device = (Guard(Method("__dlpack_device__"), place),)
        if view.stream is None:
            reader.exporter = Exporter(None, element_type)
        else:
            reader.exporter = Exporter(DEVICE_TYPES[place[0]][1], element_type)
            reader.has_memory = lambda array, address: bool(device_of(address))
        return reader


class Exporter:
    """Exports later arrays of one element type for a fast path. The host has no default stream."""

    def __init__(self, default_stream: int | None, element_type: int) -> None:
        self._default_stream = default_stream
        self.element_type = element_type

    def export(self, array: Any, stream: int) -> object:
        if self._default_stream is None:
            return _export(array, None)
        return _export(array, stream or self._default_stream)


def _is_pinned(array: Any, device_type: int, devices: Devices) -> bool:
    """Return whether a host array is in pinned memory. NumPy cannot tell, so ask the driver."""
    if device_type in PINNED_TYPES:
        return True
    try:
        address, _ = array.__array_interface__["data"]
        return devices.holding(address) is not None
    except (AttributeError, Error):
        return False


def _export(array: Any, stream: int | None) -> object:
    """Return the array's DLPack capsule. The producer makes `stream` wait for its own work."""
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 1))
    except TypeError:
        return array.__dlpack__(stream=stream)


def _is_versioned(capsule: object) -> bool:
    try:
        return bool(_capsule_pointer(capsule, b"dltensor_versioned"))
    except ValueError:  # it has the other name
        return False


def _open(capsule: object, is_versioned: bool) -> tuple[int, int, Sizes, Sizes, int]:
    """Return a capsule's address, element type, shape, strides (if any) and flags."""
    start = _capsule_pointer(capsule, b"dltensor_versioned" if is_versioned else b"dltensor") - 1
    flags = 0
    if is_versioned:
        major, flags = VERSIONED.unpack_from(_memory, start)
        if major != 1 or flags & COPIED:
            raise TypeError("got a copy, or an unknown version of DLPack, from its library")
        start += VERSIONED.size
    data, rank, element_type, shape_at, strides_at, offset = TENSOR.unpack_from(_memory, start)
    read = _reader_of(rank)
    shape = read(_memory, shape_at - 1) if rank else ()
    strides = read(_memory, strides_at - 1) if rank and strides_at else ()
    return data + offset, element_type, shape, strides, flags


@cache
def _reader_of(rank: int) -> Callable[[memoryview, int], Sizes]:
    return struct.Struct(f"<{rank}q").unpack_from
