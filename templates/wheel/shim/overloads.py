"""A name that several overloaded kernels share. Only in wheels that have such a name."""

from __future__ import annotations

from collections.abc import Callable
from itertools import repeat
from types import MethodType
from typing import Any, NoReturn

from . import arguments
from .kernel import Dispatcher, Launchable
from .launch import Config, config_of

MAX_CHOICES = 256
_DTYPE = repeat("dtype")
_NONE = repeat(None)


class Overloads(Launchable):
    """The kernels of one name. A call goes to the only one that takes its arguments."""

    def __init__(self, module: str, name: str, members: dict[Dispatcher, Launchable]) -> None:
        self._members = members
        self._chosen: dict[tuple[object, ...], Launchable] = {}  # by _kinds
        super().__init__(module, name)
        counts = {len(member.signature.params) for member in members}
        self.param_count = counts.pop() if len(counts) == 1 else None

    def __repr__(self) -> str:
        return " | ".join(repr(member.signature) for member in self._members)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{self.name} is overloaded, so it has no {name}. Use one of: {self!r}"
        )

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        return MethodType(self._call, shape)

    def handle(self, *args: object, **named: object) -> NoReturn:
        raise TypeError(f"{self.name} is overloaded. Use one of: {self!r}")

    occupancy = max_threads = resources = handle

    def _call(self, shape: Any, /, *args: Any, **named: Any) -> None:
        kinds = _kinds(args)
        known = None if named else self._chosen.get(kinds)
        if known:
            try:
                return known[shape](*args)
            except (TypeError, ValueError):
                self._choose(config_of(self.name, shape), args, named)  # for its fuller message
                raise
        config = config_of(self.name, shape)
        member, converted, is_by_type = self._choose(config, args, named)
        member.run(config, converted)
        if is_by_type and not named and len(self._chosen) < MAX_CHOICES:
            self._chosen[kinds] = self._members[member]

    def _choose(
        self, config: Config, args: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[Dispatcher, arguments.Arguments, bool]:
        """Return the overload that takes the arguments, and the converted arguments.

        The third result says whether all arguments of the same types would choose that overload.
        """
        fitting = {}
        reasons = ""
        is_by_type = True
        for member in self._members:
            try:
                values = arguments.in_order(member.signature, args, named)
                fitting[member] = arguments.convert(
                    member.module, member.signature, values, config.stream
                )
            except (TypeError, ValueError) as error:
                reasons += f"\n  {error}"
                is_by_type = is_by_type and _is_refused_by_type(member, args)
        if not fitting:
            raise TypeError(f"no overload of {self.name} takes these arguments:{reasons}") from None
        if len(fitting) > 1:
            names = " and ".join(member.signature.name for member in fitting)
            raise TypeError(f"{self.name}: {names} all take these arguments. Call one by that name")
        member, converted = fitting.popitem()
        return member, converted, is_by_type


def _kinds(args: tuple[Any, ...]) -> tuple[object, ...]:
    return (*map(type, args), *map(getattr, args, _DTYPE, _NONE))


def _is_refused_by_type(member: Dispatcher, args: tuple[Any, ...]) -> bool:
    """Return whether an overload refuses these arguments because of their types alone.

    A refusal for an integer's range, or for what a tuple holds, says nothing about the next call.
    """
    params = member.signature.params
    if len(params) != len(args):
        return True
    for param, value in zip(params, args, strict=True):
        try:
            arguments.Arguments(member.module, "").add("", param.layout, value)
        except TypeError:
            is_scalar = type(value) in (int, float, bool, complex, type(None))
            if is_scalar or getattr(value, "dtype", None) is not None:
                return True
        except ValueError:
            continue
    return False
