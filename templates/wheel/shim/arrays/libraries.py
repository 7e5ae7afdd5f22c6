"""Finds the adapter for an array. An adapter is imported only if the program has its library."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module

from ..drivers import Device
from ..drivers.devices import Devices
from ..errors import show
from . import LEGACY_DEFAULT_STREAM, Adapter, StreamFor, View
from . import stream_handle as handle_by_protocol

# Each adapter's file, with the module whose import shows that its library is in use. The first
# adapter that takes an array reads it, so the protocols that any library may support come last.
LIBRARIES = {
    "torch": "torch",
    "cupy": "cupy",
    "own": f"{__package__}.own",
    "other_wheels": "builtins",
    "cuda_core": "cuda.core",
    "jax": "jax",
    "interface": "builtins",
    "host": f"{__package__}.host",  # wiring.py imports it for a module that runs on the CPU
    "dlpack": "builtins",
}
FRAMEWORKS = ("torch", "cupy")  # those that have a current stream

_adapters: dict[str, Adapter] = {}
first_readers: list[Callable[[object], View | None]] = []  # operators add one for their traces


def _adapter(name: str) -> Adapter | None:
    if name not in _adapters:
        library = sys.modules.get(LIBRARIES[name])
        if library is None:
            return None
        _adapters.setdefault(name, import_module(f".{name}", __package__).Adapter(library))
    return _adapters[name]


def read(value: object, devices: Devices, stream_for: StreamFor) -> View:
    for reader in first_readers:
        if view := reader(value):
            return view
    for name in LIBRARIES:
        adapter = _adapter(name)
        if adapter and (name != "host" or devices.has_cpu) and adapter.takes(value):
            view = adapter.read(value, devices, stream_for)
            view.adapter = adapter
            return view
    raise TypeError(f"expects a GPU array, an address or None, and got {show(value)}")


def ambient_stream(device: Device) -> int:
    """Return the current stream of a framework in use, for a launch whose arguments name none."""
    for name in FRAMEWORKS:
        # Fast paths call this, so it avoids every call that it can.
        adapter = _adapters.get(name) or (name in sys.modules and _adapter(name))
        stream = adapter.ambient_stream(device) if adapter else 0
        if stream:
            return stream
    return 0


def stream_handle(stream: object) -> int:
    usual = getattr(stream, "cuda_stream", stream)
    if type(usual) is int and LEGACY_DEFAULT_STREAM < usual < 1 << 64:
        return usual
    for name in FRAMEWORKS:
        adapter = _adapter(name)
        handle = adapter.stream_handle(stream) if adapter else None
        if handle is not None:
            return handle
    return handle_by_protocol(stream)


def import_adapters() -> None:
    for name in LIBRARIES:
        _adapter(name)
