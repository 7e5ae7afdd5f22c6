"""The fast path of an operator for PyTorch's tensors, which runs a plain call's body at once.

A call is plain if it is like one that has passed the checks. Without the C launcher there is no
fast path.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..guards import Attribute, Call, Guard, Method
from . import gates, rules
from .definitions import Definition
from .torch_modes import Modes
from .torch_schemas import lock

MAX_PLAIN_CALLS = 16


class PlainCall(NamedTuple):
    arguments: list[Any]  # what the gate expects of each
    requires_grad: bool


class Entry:
    def __init__(
        self,
        framework: Any,
        definition: Definition,
        run: Callable[..., Any],
        applier: Callable[[Callable[..., Any]], Callable[..., Any]],
        has_rules: Callable[[], bool],
    ) -> None:
        """`run` runs the body, and `applier` puts such a function under an autograd node."""
        self._modes: Modes = framework.modes
        self._definition = definition
        if gates:
            self._run = _run_action(framework, definition, run)
            under_a_node = gates.new_gate(run)
            gates.set_cases(under_a_node, [gates.Case((), (), self._run)])
            self._apply = gates.Action("call", applier(under_a_node))
        # A rule for autocast may be registered by the operator's name, without for_torch().
        without_rules = Guard(Call(has_rules), False)
        without_autocast = Guard(Call(self._modes.is_autocasting), False, without_rules)
        self._watchers = [*self._modes.watchers, without_autocast]
        self._plain_calls: dict[object, PlainCall] = {}
        self._gate: Callable[..., Any] | None = None

    def function(self, checked_path: Callable[..., Any]) -> Callable[..., Any]:
        """Return the function that takes a plain call, and hands any other to `checked_path`."""
        with lock:
            if gates and not self._gate:
                self._gate = gates.new_gate(checked_path)
                self._set_cases()
        return self._gate or checked_path

    def watch(self, guard: Guard) -> None:
        """From now on, take a call only if this guard passes too."""
        with lock:
            self._watchers.append(guard)
            self._set_cases()

    def learn(self, args: Sequence[Any]) -> None:
        """Take later calls like this one, which has passed the checks with these very arguments."""
        tensors = self._modes.tensors(args)
        is_full = len(self._plain_calls) >= MAX_PLAIN_CALLS
        if not gates or is_full or not self._modes.are_dense(tensors):
            return
        pairs = list(zip(self._definition.parameters, args, strict=True))
        key = tuple(
            _key_of_scalar(value, each.scalar.choices) if each.scalar else _key_of_tensor(value)
            for each, value in pairs
        )
        with lock:
            if key in self._plain_calls:
                return
            arguments = [
                _of_scalar(value, each.scalar.choices)
                if each.scalar
                else _of_tensor(value, self._modes)
                for each, value in pairs
            ]
            requires_grad = any(each.requires_grad for each in tensors)
            self._plain_calls[key] = PlainCall(arguments, requires_grad)
            self._set_cases()

    def _set_cases(self) -> None:
        if not self._gate:
            return
        is_grad_enabled = Call(self._modes.torch.is_grad_enabled)
        cases = []
        for arguments, requires_grad in self._plain_calls.values():
            watchers = self._watchers
            if requires_grad:
                cases.append(
                    gates.Case(arguments, [Guard(is_grad_enabled, True), *watchers], self._apply)
                )
                watchers = [Guard(is_grad_enabled, False), *watchers]
            cases.append(gates.Case(arguments, watchers, self._run))
        gates.set_cases(self._gate, cases)


def _run_action(framework: Any, definition: Definition, run: Callable[..., Any]) -> Any:
    """Return the gates' action that does what `run` does: it runs the body."""
    if definition.mutated:
        return gates.Action("call", run)
    return gates.Action(
        "run_body",
        definition.body,
        call_type=rules.PlainCall,
        definition=definition,
        check_result=partial(rules.check_result, framework, definition),
        run_inside=run,
    )


def allocations(torch: Any) -> list[Any]:
    """Return the case of a contiguous tensor, for which PyTorch's empty_like is that of `gpu`."""
    guards = [Guard(Attribute("is_nested"), False), Guard(Method("is_contiguous"), True)]
    tensor = gates.Expected(torch.Tensor(), guards)
    return [gates.Case([tensor], (), gates.Action("allocate", torch.empty_like))]


def _key_of_tensor(tensor: Any) -> object:
    return None if tensor is None else (type(tensor), tensor.dtype, tensor.requires_grad)


def _of_tensor(tensor: Any, modes: Modes) -> Any:
    if tensor is None:
        return gates.Expected(None)
    requires_grad = Guard(Attribute("requires_grad"), tensor.requires_grad)
    return gates.Expected(tensor, [requires_grad, *modes.dense_guards(tensor)])


def _is_free(value: Any, choices: tuple[object, ...]) -> bool:
    """Return whether any other value of its type would have passed the same checks."""
    return type(value) in (int, float, type(None)) and not choices


def _key_of_scalar(value: Any, choices: tuple[object, ...]) -> object:
    if isinstance(value, (tuple, list)):
        return type(value), *(_key_of_scalar(each, choices) for each in value)
    return type(value), None if _is_free(value, choices) else value


def _of_scalar(value: Any, choices: tuple[object, ...]) -> Any:
    if not isinstance(value, (tuple, list)):
        guards = [] if _is_free(value, choices) else [Guard(Attribute(), value)]
        return gates.Expected(value, guards)
    if not value:
        return gates.Expected(value, [Guard(len, 0)])
    return gates.Expected(value, items=[_of_scalar(each, choices) for each in value])
