"""Reads any array that has the CUDA array interface."""

import math
import sys
from typing import Any

from .. import arrays
from ..drivers.devices import Devices


class Adapter(arrays.Adapter):
    def takes(self, value: object) -> bool:
        return bool(getattr(value, "__cuda_array_interface__", None))

    def read(self, value: Any, devices: Devices, stream_for: arrays.StreamFor) -> arrays.View:
        interface = value.__cuda_array_interface__
        if interface.get("mask") is not None:
            raise TypeError("got a masked array; pass its data")
        stream = interface.get("stream")
        if stream == 0:
            raise ValueError(
                "got an array whose interface names stream 0, which the protocol forbids"
            )
        shape = interface["shape"]
        address, read_only = interface["data"]
        dtype, item_size = _element(interface["typestr"])
        view = arrays.View(address or 0, math.prod(shape) * item_size, dtype, None)
        view.item_size = item_size
        view.lay_out(shape, interface.get("strides"))
        fields = interface.get("descr") or [("",)]
        if any(name for name, *_ in fields) and "numpy" in sys.modules:
            view.record_dtype = sys.modules["numpy"].dtype(fields)
        view.writable = not read_only
        if stream is not None:
            view.stream = arrays.stream_handle(stream)
        return view.locate(value, devices)


def _element(typestr: str) -> tuple[str | None, int]:
    """Return the dtype and the item size.

    hip-python writes a bare letter for untyped memory, and NumPy's names for types.
    """
    if typestr in ("b", "B"):
        return None, 1
    dtype = arrays.dtype_of_typestr(typestr)
    size = int("".join(filter(str.isdigit, typestr)) or 0)
    # The number in a name such as float32 is bits.
    if dtype == typestr and not typestr.startswith("V"):
        size //= 8
    return dtype, max(1, size)
