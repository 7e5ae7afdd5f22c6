"""PyTorch's tensors."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any

from .. import arrays
from ..drivers import Device
from ..drivers.devices import Devices


class Adapter(arrays.Adapter):
    @cached_property
    def _vendor(self) -> str:
        return "amd" if self.library.version.hip else "nvidia"

    def takes(self, value: object) -> bool:
        return isinstance(value, getattr(self.library, "Tensor", ()))  # it may be half imported

    def read(self, value: Any, devices: Devices, stream_for: arrays.StreamFor) -> arrays.View:
        torch = self.library
        if not value.is_cuda and not (value.is_cpu and devices.has_cpu):
            raise arrays.on_host(value, value.layout is torch.strided and value.is_pinned())
        if value.layout is not torch.strided or value.is_nested:
            raise TypeError("expects a dense tensor, and got a sparse or nested one")
        if value.is_conj() or value.is_neg():
            raise ValueError("got a lazily conjugated or negated view; pass its .clone()")
        try:
            address = value.data_ptr()
        except RuntimeError as error:
            raise TypeError(f"got a tensor without memory of its own ({error})") from None
        if value.nbytes and not _has_memory(value):
            raise TypeError(arrays.NO_MEMORY)
        view = arrays.View(address, value.nbytes, str(value.dtype).removeprefix("torch."), None)
        view.item_size = view.strides_step = value.element_size()
        if not value.is_contiguous():
            view.lay_out(value.shape, value.stride(), view.item_size)
        if not value.is_cuda:
            view.device = devices.pick(value.device)
            return view
        device = view.device = devices.pick(value.get_device(), self._vendor)
        view.framework = self
        view.ask_stream = partial(torch._C._cuda_getCurrentRawStream, device.index)
        view.stream = view.ask_stream()
        if type(value) in (torch.Tensor, torch.nn.Parameter):  # a subclass may answer otherwise
            view.address_probe = "data_ptr()"
            view.dense_probe = "is_contiguous()"
            view.strides_probe = "stride()"
            view.has_memory = _has_memory
            view.probes = {
                "dtype": value.dtype,
                "is_cuda": True,
                "is_nested": False,
                "is_neg()": False,
            }
            if value.is_complex():
                view.probes["is_conj()"] = False
            if len(device.driver.devices) > 1:
                view.probes["get_device()"] = device.index
        return view

    def ambient_stream(self, device: Device) -> int:
        try:
            in_use = self.library.cuda.is_initialized() and self._vendor == device.driver.vendor
        except AttributeError:  # it is half imported
            return 0
        stream: int = self.library._C._cuda_getCurrentRawStream(device.index) if in_use else 0
        return stream

    def stream_handle(self, stream: Any) -> int | None:
        """Return the handle of a torch.Stream, or None for any other object.

        torch.Stream serves any accelerator, so it names its stream only by an id.
        """
        if (
            type(stream) is not getattr(self.library, "Stream", None)
            or stream.device.type != "cuda"
        ):
            return None
        found = self.library.cuda.Stream(
            stream_id=stream.stream_id,
            device_index=stream.device_index,
            device_type=stream.device_type,
        )
        return int(found.cuda_stream)


def _has_memory(tensor: Any) -> bool:
    """Return whether the tensor has memory of its own.

    A tensor whose storage was freed, or a subclass that only wraps other tensors, reports its
    offset from a null address.
    """
    return bool(tensor.data_ptr() != tensor.storage_offset() * tensor.element_size())
