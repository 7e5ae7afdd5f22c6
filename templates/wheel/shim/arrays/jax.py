"""JAX's arrays. They are read through DLPack, since their array interface names no stream."""

from typing import Any

from .. import arrays
from ..drivers.devices import Devices
from ..guards import Guard, Method, Reader
from . import dlpack


class Adapter(dlpack.Adapter):
    def takes(self, value: object) -> bool:
        return isinstance(value, getattr(self.library, "Array", ()))  # it may be half imported

    def read(self, value: Any, devices: Devices, stream_for: arrays.StreamFor) -> arrays.View:
        if isinstance(value, self.library.core.Tracer):
            raise TypeError(
                "got a value that JAX is tracing, which has no memory yet; to launch under "
                "jax.jit, jax.grad or jax.vmap, do it in a function with @gpu.operator"
            )
        if value.is_deleted():
            raise TypeError(f"{arrays.NO_MEMORY}: JAX has deleted or donated it")
        view = super().read(value, devices, stream_for)
        view.writable = False
        return view

    def reader(self, view: arrays.View) -> Reader | None:
        reader = super().reader(view)
        if reader:
            reader.guards = (Guard(Method("is_deleted"), False),)
        return reader
