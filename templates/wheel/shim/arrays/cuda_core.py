"""The untyped buffers of cuda.core."""

from typing import Any

from .. import arrays
from ..drivers.devices import Devices


class Adapter(arrays.Adapter):
    def takes(self, value: object) -> bool:
        is_its_own = type(value).__module__.startswith("cuda.core")
        return is_its_own and hasattr(value, "is_device_accessible")

    def read(self, value: Any, devices: Devices, stream_for: arrays.StreamFor) -> arrays.View:
        return arrays.View(int(value.handle), value.size, None, None).locate(value, devices)
