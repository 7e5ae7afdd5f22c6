"""The name that several kernels share. Only in wheels that have such a name."""

from typing import Any

from .driver import Device
from .kernel import Kernel
from .launch import Function
from .loader import Loader


class Overloads(Kernel):
    """A call goes to the one kernel that takes its arguments."""

    def __init__(self, loader: Loader, name: str, members: list[Kernel]) -> None:
        self._members = members
        super().__init__(loader, name, [])
        del self.params, self.param_count

    def __repr__(self) -> str:
        return " | ".join(map(repr, self._members))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{self.name} is overloaded, so it has no {name}. Use one of: {self!r}"
        )

    def _function(self, device: Device) -> Function:
        raise TypeError(f"{self.name} is overloaded. Use one of: {self!r}")

    def _checked_call(self, shape: Any, /, *args: Any, **named: Any) -> None:
        config, fitting, reasons = self._config(shape), {}, []
        for member in self._members:
            try:
                fitting[member] = member._convert(config, member._in_order(args, named))
            except (TypeError, ValueError) as error:
                reasons.append(f"\n  {error}")
        if not fitting:
            raise TypeError(f"no overload of {self.name} takes these arguments:{''.join(reasons)}")
        if len(fitting) > 1:
            names = " and ".join(member.name for member in fitting)
            raise TypeError(f"{self.name}: {names} all take these arguments. Call one by that name")
        member, arguments = fitting.popitem()
        member._function(arguments.place(config.device)).run(config, arguments)
