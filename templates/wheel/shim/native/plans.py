"""Describes a fast path for the C launcher, which reads these attributes by name.

The launcher keeps these objects for good, so they hold nothing of the call that they were made
from.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from operator import methodcaller
from typing import Any, NamedTuple

from .. import launch_specs
from ..arrays import LOW_ADDRESS, View, dlpack, torch_keys
from ..drivers import NativeCalls

extension: Any = import_module(".._native", __package__)

# The probes that DLPack's C exchange API answers itself. It does not report PyTorch's lazy views.
EXCHANGED = ("dtype", "is_cuda", "get_device()", "data.device_id")
# The C launcher's name for each `way` of a launch spec's input. It calls Python for any other.
WAYS = {"borrowed": "array", "?": "boolean", "f": "float", "d": "double"}
WAYS |= {way: way for way in ("array", "members", "struct", "null")}
WAYS |= dict.fromkeys("bhiq", "signed") | dict.fromkeys("BHIQ", "unsigned")
MAX_NUMBER = (1 << 63) - 1  # in a length


class Getter(NamedTuple):
    method: int = 0  # the address of a method that is written in C and takes no arguments
    names: tuple[str, ...] = ()  # an attribute, and perhaps an attribute of its value
    callable: Callable[[Any], Any] | None = None


class Probe(NamedTuple):
    getter: Getter
    expected: object


class Array:
    """How to read an array argument: through `exchange`, through `export`, or with the getters."""

    exchange: object = None  # the capsule of its type's C exchange API
    export: Callable[[Any, int], object] | None = None
    address = size = is_dense = measure = Getter()
    keys = torch_keys.UNKNOWN

    def __init__(self, item: launch_specs.Input, view: View, calls: NativeCalls) -> None:
        pointer = item.layout
        self.align = pointer.align
        self.stride = item.stride_to_test
        self.is_strided = pointer.strided
        self.is_const = pointer.const
        self.element_type = _dlpack_type(view.dtype or "")
        self.item_size = view.item_size
        self.device_type = calls.dlpack_device_type
        self.device = view.device.index if view.device else 0
        self.low_address = LOW_ADDRESS
        self.has_memory = Getter(callable=view.has_memory)  # asked of an array below low_address
        paths = list(view.probes)
        if view.exporter:
            self.export = view.exporter.export
            self.element_type = view.exporter.element_type
        elif self.element_type and (exchange := _exchange_of(item.kind)):
            self.exchange = exchange
            self.keys = torch_keys.find(view.value)
            paths = [path for path in paths if path not in EXCHANGED]
        else:
            self._find_getters(item, view)
        self.probes = tuple(Probe(_getter(view.value, path), view.probes[path]) for path in paths)

    def _find_getters(self, item: launch_specs.Input, view: View) -> None:
        self.address = _getter(view.value, view.address_probe)
        if self.stride > 1 or item.layout.length:
            self.size = _getter(view.value, "nbytes")
        if view.dense_probe:
            self.is_dense = _getter(view.value, view.dense_probe)
        if view.dense_probe and item.layout.strided:
            from ..arrays.strides import measure

            self.measure = Getter(callable=measure(view, item.layout))


class Input:
    array: Array | None = None
    # These describe an array's declared length.
    steps: tuple[Any, ...] = ()
    unit = packet_size = 0
    fault: Callable[..., str] | None = None

    def __init__(self, item: launch_specs.Input, calls: NativeCalls, lengths: Any = None) -> None:
        self.way = WAYS.get(item.way, "encoded")
        self.type = item.kind
        self.key = item.key
        self.offset = item.offset
        self.size = item.layout.size
        self.encode = item.encoder()
        self.members = tuple(Input(member, calls, lengths) for member in item.members)
        if item.view:
            self.array = Array(item, item.view, calls)
        if item.view and lengths and (length := lengths.of(item.layout, item.view)):
            self.steps = tuple(length.steps)
            self.unit = length.unit
            self.packet_size = length.packet_size
            self.fault = length.fault

    @property
    def fits(self) -> bool:
        has_small_numbers = all(abs(step.number) <= MAX_NUMBER for step in self.steps)
        return has_small_numbers and all(member.fits for member in self.members)


class StreamSource:
    def __init__(self, source: launch_specs.StreamSource) -> None:
        self.exchange = _exchange_of(source.array_type)
        self.ask = source.ask
        self.handle = _getter(None, source.probe) if source.probe else Getter()


class Plan:
    """One launch spec for the C launcher. Most attributes are copied from the spec."""

    def __init__(self, spec: launch_specs.LaunchSpec, calls: NativeCalls) -> None:
        function = self.function = spec.function
        self.calls = calls
        self.device = function.device.index
        self.shape_type = spec.shape_type
        self.extras = spec.extras
        self.header_offset = spec.header_offset
        self.names_stream = spec.names_stream
        self.borrows = spec.borrows
        self.sources = tuple(map(StreamSource, spec.streams))
        self.inputs = tuple(Input(item, calls, function.lengths) for item in spec.inputs)
        has_other_streams = self.names_stream + len(self.sources) > 1
        self.event = function.device.new_event() if has_other_streams else 0


def _exchange_of(array_type: type | None) -> object:
    capsule = getattr(array_type, "__dlpack_c_exchange_api__", None)
    return capsule if extension.can_exchange(capsule) else None


def _getter(example: object, path: str) -> Getter:
    if not path.endswith("()"):
        return Getter(names=tuple(map(sys.intern, path.split("."))))
    name = path.removesuffix("()")
    address: int = extension.method_address(getattr(example, name))
    return Getter(method=address) if address else Getter(callable=methodcaller(name))


def _dlpack_type(dtype: str) -> int:
    """Return DLPack's packed type code, bit count and one lane for a dtype, or 0 if unknown."""
    if dtype == "bool":
        return dlpack.BOOL | 8 << 8 | 1 << 16
    for code, name in dlpack.KINDS.items():
        bits = dtype.removeprefix(name)
        if bits.isdigit():
            return code | int(bits) << 8 | 1 << 16
    return 0
