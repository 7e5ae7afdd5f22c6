"""CuPy's arrays."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, cast

from .. import arrays
from ..drivers import Device
from ..drivers.devices import Devices

FIRST_TO_TAKE_A_DEVICE = 13  # the first release whose get_current_stream takes a device


class Adapter(arrays.Adapter):
    def takes(self, value: object) -> bool:
        return isinstance(value, getattr(self.library, "ndarray", ()))  # it may be half imported

    def read(self, value: Any, devices: Devices, stream_for: arrays.StreamFor) -> arrays.View:
        index = value.data.device_id
        device = devices.pick(index, self._vendor)
        view = arrays.View(value.data.ptr, value.nbytes, arrays.dtype_of_numpy(value.dtype), device)
        view.item_size = value.dtype.itemsize
        if not value.flags.c_contiguous:
            view.lay_out(value.shape, value.strides)
        view.record_dtype = value.dtype if value.dtype.names else None
        view.framework = self
        view.ask_stream = partial(self._current_stream, index)
        view.stream_probe = "ptr"
        view.stream = view.ask_stream().ptr
        view.probes = {"dtype": value.dtype, "data.device_id": index}
        # The private flag saves each launch from creating a flags object.
        has_flag = hasattr(value, "_c_contiguous")
        view.dense_probe = "_c_contiguous" if has_flag else "flags.c_contiguous"
        view.strides_probe = "strides"
        view.address_probe = "data.ptr"
        return view

    def ambient_stream(self, device: Device) -> int:
        try:
            current_stream = self._current_stream
            is_its_own = self._vendor == device.driver.vendor
        except AttributeError:  # it is half imported
            return 0
        stream: int = current_stream(device.index).ptr if is_its_own else 0
        return stream

    @cached_property
    def _vendor(self) -> str:
        return "amd" if self.library.cuda.runtime.is_hip else "nvidia"

    @cached_property
    def _current_stream(self) -> Callable[[int], Any]:
        cuda = self.library.cuda
        if int(self.library.__version__.partition(".")[0]) >= FIRST_TO_TAKE_A_DEVICE:
            return cast("Callable[[int], Any]", cuda.get_current_stream)

        def on_that_device(index: int) -> Any:
            with cuda.Device(index):
                return cuda.get_current_stream()

        return on_that_device
