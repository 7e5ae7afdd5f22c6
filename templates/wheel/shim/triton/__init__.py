"""Calls kernels that Triton has compiled, as Triton does. Only in wheels that have one.

A call's keywords and element types pick a variant, tuning picks a configuration, and the arguments'
values pick the aligned code or the general code. The chosen specialization is an ordinary kernel,
with every check.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cached_property, partial
from types import MethodType
from typing import TYPE_CHECKING, Any

from ..kernel import Launchable
from ..manifest import Json
from ..modules import Module
from .calls import Call, Interface
from .specializations import Settings, Specialization, Specializations

if TYPE_CHECKING:
    from .repeat import Repeaters


class TritonKernel(Launchable):
    """Launch with kernel[grid](*arguments, **constexprs). The grid may be a function."""

    takes_captured_shape = True  # launch capture wraps the grid, so that no repeater takes it

    def __init__(self, module: Module, name: str, specializations: Specializations) -> None:
        super().__init__(module.name, name)
        self._owner = module
        self._interface = Interface(name, module.manifest.families[name])
        self._specializations = specializations
        self._entry: Callable[..., None] = self._early_entry
        self._repeaters: Repeaters | None = None
        self._tuner = None
        if len(self._interface.configs) > 1:
            from .tuning import Tuner

            self._tuner = Tuner(module, self._interface, self._specializations)
        self.param_count = len(self._interface.passed)

    def __repr__(self) -> str:
        interface = self._interface
        variants = interface.described(interface.choices)
        return f"<{self.name}({', '.join(interface.params)}), with {variants}>"

    def __call__(self, *args: object, **named: object) -> None:
        raise TypeError(f"{self.name} needs a grid: {self.name}[grid](...)")

    def __getitem__(self, grid: Any) -> Callable[..., None]:
        return MethodType(self._entry, grid)

    def configure(  # type: ignore[override]
        self, grid: Any, *, stream: object = None, device: object = None
    ) -> Callable[..., None]:
        """Return a launch that can be kept and called many times."""
        return self[Settings(grid, stream, device)]

    @cached_property
    def variants(self) -> tuple[Variant, ...]:
        """Return a Variant for each variant of the table and each configuration built for it."""
        interface = self._interface
        return tuple(
            Variant(self, choice.values | config)
            for choice in interface.choices
            for number, config in enumerate(interface.configs)
            if self._specializations.has_any(choice, number)
        )

    def variant(self, /, **values: object) -> Variant:
        """Return the same kernel, with these keywords given to each call."""
        self._interface.narrow(values)
        return Variant(self, values)

    def _early_entry(self, /, *args: object, **named: object) -> None:
        """Use the repeaters if there are any, even for a launch that was bound before them."""
        path = self._repeaters.first if self._repeaters else self._checked_path
        return path(*args, **named)

    def _checked_path(self, grid: Any, /, *args: Any, **named: Any) -> None:
        call = Call(self._owner, self._interface, grid, args, named)
        if self._tuner:
            specialization, is_settled = self._tuner.choose(call)
        else:
            specialization, is_settled = self._specializations.first(call), True
        specialization.bind(call.grid_for(specialization.constexprs))(*call.launch_arguments)
        if call.is_traced:
            return
        specialization.launch_count += 1
        # By its second launch a specialization has its own fast path. At exit nothing can be
        # imported.
        if is_settled and specialization.launch_count > 1 and not sys.is_finalizing():
            self._learn(call, specialization)

    def _learn(self, call: Call, specialization: Specialization) -> None:
        from .repeat import Repeaters

        with self._owner.lock:
            self._repeaters = self._repeaters or Repeaters(self._interface, self._checked_path)
            self._repeaters.learn(call, specialization, self._owner.devices.are_several())
            self._entry = self._repeaters.first


class Variant:
    def __init__(self, kernel: TritonKernel, values: Json) -> None:
        self._kernel = kernel
        self.values = values

    def __repr__(self) -> str:
        return f"<{self._kernel.name} with {self.values}>"

    def __getitem__(self, grid: Any) -> Callable[..., None]:
        return partial(self._kernel[grid], **self.values)

    def configure(self, grid: Any, **settings: object) -> Callable[..., None]:
        return partial(self._kernel.configure(grid, **settings), **self.values)
