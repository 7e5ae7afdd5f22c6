"""Hands each fast path to the C launcher too. Only in wheels built with launcher = "native"."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..drivers import PLAIN_MODE, NativeCalls
from ..kernel import Dispatcher, Kernel

if TYPE_CHECKING:
    from ..launch_specs import Input, LaunchSpec
    from ..structs import Field

extension: Any = import_module(".._native", __package__)


class NativeKernel(extension.Subscript, Kernel):  # type: ignore[misc]
    """A kernel whose C base class handles kernel[...].

    Calls that fit no plan go to the dispatcher.
    """

    def __init__(self, dispatcher: Dispatcher) -> None:
        Kernel.__init__(self, dispatcher)
        extension.attach(self, dispatcher)
        dispatcher.on_fast_path = self._add_plan
        dispatcher.bind = self.__getitem__

    @staticmethod
    def describe_field(field: Field, item: Input, slot: int) -> object:
        from . import plans

        field.native = field.native or extension.new_descriptor(field)
        device = item.view.device if item.view else None
        calls = device.native_calls(PLAIN_MODE) if device else NativeCalls()
        if calls:
            extension.add_setter(field.native, plans.Input(item, calls), slot)
        return field.native

    def _add_plan(self, spec: LaunchSpec) -> None:
        from .plans import Plan

        calls = spec.function.device.native_calls(spec.mode)
        plan = Plan(spec, calls) if calls else None
        if plan and all(item.fits for item in plan.inputs):
            extension.add_plan(self, plan)
