"""CuPy's arrays."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, cast

from .. import arrays, short_cuts
from ..drivers import Device
from ..drivers.devices import Devices
from ..guards import Attribute, Guard, Reader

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
        view.has_current_stream = True
        view.stream = self._current_stream(index).ptr
        return view

    def reader(self, view: arrays.View) -> Reader:
        array = view.value
        index = array.data.device_id
        reader = Reader()
        reader.dtype = Guard(Attribute("dtype"), array.dtype)
        reader.device = (Guard(Attribute("data", "device_id"), index),)
        reader.address = Attribute("data", "ptr")
        reader.is_dense = Attribute("flags", "c_contiguous")
        # The private flag saves each launch from creating a flags object.
        flag = "_c_contiguous"
        if short_cuts.find(array, flag, lambda found: found is array.flags.c_contiguous):
            reader.is_dense = Attribute(flag)
        reader.strides = Attribute("strides")
        reader.ask_stream = partial(self._current_stream, index)
        reader.stream_handle = Attribute("ptr")
        return reader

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
