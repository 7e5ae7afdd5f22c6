"""The arrays of `gpu`, from this wheel or from another."""

from __future__ import annotations

from typing import Any

from ..arrays import other_wheels, own
from ..drivers.devices import survey
from ..errors import Error
from . import eager, shape_of


class Framework(eager.Eager):
    name = "gpu"

    def takes(self, value: object) -> bool:
        return isinstance(value, own.DeviceArray) or other_wheels.Adapter(None).takes(value)

    def dtype(self, given: Any) -> Any:
        return own.name_of_dtype(given)

    def dtype_name(self, dtype: Any) -> str:
        return str(dtype)

    def item_size(self, dtype: Any) -> int:
        return own.item_size(dtype)

    def is_dense(self, array: Any) -> bool:
        return True

    def dense_copy(self, array: Any) -> Any:
        return array

    def empty_like(self, array: Any, shape: Any = None, dtype: Any = None) -> Any:
        # Another wheel has its own object for each device.
        devices, reasons = survey([array.device.driver.vendor])
        if not devices:
            raise Error("; ".join(reasons))
        if dtype is None:
            dtype = array.record_dtype or array.extension_dtype or array.dtype
        return own.allocate(devices[array.device.index], shape_of(array, shape), dtype)

    def zeros_like(self, array: Any, shape: Any = None, dtype: Any = None) -> Any:
        made = self.empty_like(array, shape, dtype)
        own.overwrite(made, bytes(made.nbytes))
        return made
