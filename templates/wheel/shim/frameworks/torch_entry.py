"""The entry of an operator for PyTorch's tensors, which runs a plain call's body at once.

A call is plain if it is like one that has passed the checks. What "like" means is data.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..guards import Attribute, Call, Guard, Method
from .definitions import Definition
from .torch_modes import Modes, all_pass

MAX_PLAIN_CALLS = 16


class Expected(NamedTuple):
    """What one argument of a plain call is."""

    kind: type  # its exact type
    guards: tuple[Guard, ...] = ()  # each with an Attribute or a Method as its getter
    values: tuple[object, ...] = ()  # if there are any, it equals one of them
    items: tuple[Expected, ...] | None = None  # of a tuple


class PlainCall(NamedTuple):
    arguments: tuple[Expected, ...]
    requires_grad: bool


class Entry:
    def __init__(
        self,
        modes: Modes,
        run: Callable[..., Any],
        apply: Callable[..., Any],
        has_rules: Callable[[], bool],
    ) -> None:
        """`run` runs the body, and `apply` does so under an autograd node."""
        self.watchers = list(modes.watchers)
        # A rule for autocast may be registered by the operator's name, without for_torch().
        without_rules = Guard(Call(has_rules), False)
        self.watchers.append(Guard(Call(modes.is_autocasting), False, without_rules))
        self.plain_calls: list[PlainCall] = []
        self._modes = modes
        self._run = run
        self._apply = apply

    def function(self, checked_path: Callable[..., Any]) -> Callable[..., Any]:
        """Return the function that takes a plain call, and hands any other to `checked_path`."""
        watchers, plain_calls = self.watchers, self.plain_calls
        run, apply = self._run, self._apply
        is_grad_enabled = self._modes.torch.is_grad_enabled

        def entry(*args: Any) -> Any:
            plain = _plain_call(watchers, plain_calls, args)
            if plain is None:
                return checked_path(*args)
            if plain.requires_grad and is_grad_enabled():
                return apply(*args)
            return run(*args)

        return entry

    def learn(self, definition: Definition, args: Sequence[Any]) -> None:
        """Take later calls like this one, which has passed the checks with these very arguments."""
        tensors = self._modes.tensors(args)
        if len(self.plain_calls) >= MAX_PLAIN_CALLS or not self._modes.are_dense(tensors):
            return
        arguments = tuple(
            _of_scalar(value, each.scalar.choices) if each.scalar else _of_tensor(value)
            for each, value in zip(definition.parameters, args, strict=True)
        )
        if not any(_match(plain.arguments, args) for plain in self.plain_calls):
            requires_grad = any(each.requires_grad for each in tensors)
            self.plain_calls.append(PlainCall(arguments, requires_grad))


def _plain_call(
    watchers: list[Guard], plain_calls: list[PlainCall], args: Sequence[Any]
) -> PlainCall | None:
    if all_pass(watchers):
        for plain in plain_calls:
            if _match(plain.arguments, args):
                return plain
    return None


def _match(arguments: Sequence[Any], args: Sequence[Any]) -> bool:
    for (kind, guards, values, items), value in zip(arguments, args, strict=False):
        if type(value) is not kind or (values and value not in values):
            return False
        for guard in guards:
            if guard.getter.get(value) is not guard.expected:
                return False
        if items is not None and (len(value) != len(items) or not _match(items, value)):
            return False
    return True


def _of_tensor(tensor: Any) -> Expected:
    if tensor is None:
        return Expected(type(None))
    guards = [
        Guard(Attribute("dtype"), tensor.dtype),
        Guard(Attribute("requires_grad"), tensor.requires_grad),
        Guard(Attribute("is_meta"), False),
        Guard(Method("is_contiguous"), True),
        Guard(Method("is_neg"), False),
    ]
    if tensor.is_complex():
        guards.append(Guard(Method("is_conj"), False))
    return Expected(type(tensor), tuple(guards))


def _of_scalar(value: Any, choices: tuple[object, ...]) -> Expected:
    if isinstance(value, (tuple, list)):
        return Expected(type(value), items=tuple(_of_scalar(each, choices) for each in value))
    is_free = type(value) in (int, float, type(None)) and not choices
    return Expected(type(value), values=() if is_free else (value,))
