"""Reads the arrays of other wheels' `gpu`.

Their CUDA array interface is not used, because it would wait for the whole device.
"""

import math
from typing import Any

from .. import arrays
from ..drivers.devices import Devices

NAMES = ("device", "writable", "record_dtype")  # the attributes that are read


class Adapter(arrays.Adapter):
    def takes(self, value: object) -> bool:
        kind = type(value)
        is_of_a_shim = kind.__name__ in ("DeviceArray", "Variable") and "_gpu_" in kind.__module__
        return is_of_a_shim and all(hasattr(value, name) for name in NAMES)

    def read(self, value: Any, devices: Devices, stream_for: arrays.StreamFor) -> arrays.View:
        answers = {name: getattr(value, name) for name in NAMES}
        theirs, writable, record_dtype = answers.values()
        device = devices.pick(theirs.index, theirs.driver.vendor)
        view = arrays.View(value.address, value.nbytes, value.dtype, device)
        view.is_ours = True
        view.item_size = value.nbytes // (math.prod(value.shape) or 1) or 1
        view.writable = writable
        view.record_dtype = record_dtype
        view.probes = {"dtype": value.dtype, **answers}
        view.address_probe = "address"
        return view
