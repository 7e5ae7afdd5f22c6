"""Gives kernels fast paths in the C launcher. Left out of wheels with launcher = "python".

A fast path repeats a launch that has passed every check. It takes only arguments of the same types
and tests them again. A call that it does not take, or that the driver refuses, goes to the next
fast path, and finally to the checked path.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..arguments import Arguments
from ..kernel import Dispatcher, Kernel
from ..launch import Function
from .library import launcher

if TYPE_CHECKING:
    from ..structs import Field

MAX_PLANS = 64  # of one kernel

# A launch never changes, so a copy of a model that keeps one may share it.
launcher.Launch.__deepcopy__ = lambda launch, memo: launch


class NativeKernel(launcher.Subscript, Kernel):  # type: ignore[misc]
    """A kernel whose C base class handles kernel[...]."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        Kernel.__init__(self, dispatcher)
        launcher.attach(self, dispatcher.checked_path)
        dispatcher.learn = self._learn
        dispatcher.bind = self.__getitem__
        self._keys: list[object] = []

    @staticmethod
    def learn_field(field: Field, arguments: Arguments, value: object) -> None:
        from .fields import learn

        learn(field, arguments, value)

    def _learn(self, function: Function, shape: Any, arguments: Arguments) -> None:
        if not function.is_repeatable or len(self._keys) >= MAX_PLANS:
            return
        from .launch_specs import LaunchSpec
        from .plans import Plan

        spec = LaunchSpec(function, shape, arguments)
        with function.module.lock:
            if not spec.is_possible or spec.key in self._keys:
                return
            self._keys.append(spec.key)
            plan = Plan(spec)
            if all(item.fits for item in plan.inputs):
                launcher.add_plan(self, plan)
