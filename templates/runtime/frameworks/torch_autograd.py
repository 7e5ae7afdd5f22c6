"""An operator's node in PyTorch's autograd graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..arguments import Arguments
from ..kernel import Dispatcher
from ..launch import Config
from . import diversion
from .definitions import Definition, listed
from .torch_modes import Modes
from .tracing import may_write


class Guard(diversion.Observer):
    """Lets a backward function's launches go ahead, unless they may write to what it was given."""

    def __init__(self, name: str, given: Sequence[Any]) -> None:
        self._name = name
        self._addresses = {each.data_ptr() for each in given if each.numel()}
        self.is_in_use = bool(self._addresses)

    def takes_launch(self, dispatcher: Dispatcher, config: Config, arguments: Arguments) -> bool:
        for use in arguments.uses:
            if use.view.address in self._addresses and not use.pointer.const:
                keeper = f"an array that the backward function of {self._name} was given"
                raise may_write(dispatcher.signature.name, use.label, keeper)
        return False


class Gradient:
    # Takes what `compute` takes, and gives it to the dispatcher.
    dispatch: Callable[..., Sequence[Any]]

    def __init__(self, modes: Modes, definition: Definition) -> None:
        self._modes = modes
        self._definition = definition
        self.checked: set[object] = set()  # the kinds of call whose backward has kept the rules
        self._apply = modes.node(definition.name, self._forward, self._backward).apply

    def apply(self, run: Callable[..., Any], *args: Any) -> Any:
        """`run` computes the result from the operator's arguments."""
        if self._definition.mutated:
            return self._apply_mutating(run, *args)
        return self._apply(run, 0, *args)

    def _apply_mutating(self, run: Callable[..., Any], *args: Any) -> Any:
        """The node's results may include mutated arrays that the caller does not get."""
        for at in self._definition.mutated:
            if args[at] is not None and self._modes.is_of_a_leaf(args[at]):
                name = self._definition.parameters[at].name
                raise RuntimeError(
                    f"{self._definition.name} mutates {name!r}, which is a leaf that requires a "
                    "gradient, or a view of one. Call it under torch.no_grad(), or pass a clone"
                )
        kept = []

        def run_and_keep(*args: Any) -> Any:
            kept.append(run(*args))
            return kept[0]

        # After a write to a view, autograd takes the node's first tensor for that view.
        views = [at for at in self._definition.mutated if self._modes.is_view(args[at])]
        first = views[0] if views else 0
        self._apply(run_and_keep, first, *_swapped(args, first))
        return kept.pop()  # autograd has given these very tensors their history

    def _forward(self, context: Any, run: Callable[..., Any], first: int, *given: Any) -> Any:
        definition = self._definition
        args = _swapped(given, first)
        context.first = first
        result = run(*args)
        outputs = listed(result)
        context.is_tuple = isinstance(result, tuple)
        context.has_formula = definition.backward is not None and result is not None
        if definition.mutated and (unreturned := self._mark_mutated(context, args, outputs)):
            context.has_formula = False
            return (*outputs, *unreturned)
        if context.has_formula:
            context.scalars = list(args)
            for at in definition.arrays:
                context.scalars[at] = None
            saved = outputs if definition.backward_reads_output else ()
            context.save_for_backward(*[args[at] for at in definition.arrays], *saved)
        return result

    def _mark_mutated(self, context: Any, args: Sequence[Any], outputs: list[Any]) -> list[Any]:
        """Gives those that are not returned, and through which a gradient would be lost."""
        mutated = [args[at] for at in self._definition.mutated if args[at] is not None]
        returned = [each for each in mutated if any(each is output for output in outputs)]
        others = [each for each in mutated if not any(each is own for own in returned)]
        if context.has_formula:  # the rest is state, such as a running mean
            others = [each for each in others if each.requires_grad]
        for each in (*returned, *others):
            if self._modes.is_view(each) and each is not args[context.first]:
                raise RuntimeError(
                    f"{self._definition.name} mutates several views, and autograd can follow only "
                    "the first. Pass a clone for the others"
                )
        context.mark_dirty(*returned, *others)
        return others

    def _backward(self, context: Any, *grads: Any) -> tuple[Any, ...]:
        definition = self._definition
        if not context.has_formula:
            raise definition.missing_backward()
        saved = context.saved_tensors
        args = context.scalars.copy()
        for at, tensor in zip(definition.arrays, saved, strict=False):
            args[at] = tensor
        outputs = saved[len(definition.arrays) :]
        gradients = self.of(args, outputs, grads, context.is_tuple)
        return (None, None, *_swapped(gradients, context.first))

    def of(
        self, args: Sequence[Any], outputs: Sequence[Any], grads: Sequence[Any], is_tuple: bool
    ) -> Sequence[Any]:
        """One gradient for each parameter."""
        grads = [self._modes.resolved(each) for each in grads]
        # Autograd records a backward pass for a second derivative, and would miss its launches.
        is_recorded = self._modes.torch.is_grad_enabled()
        if is_recorded or not self._modes.are_plain((*args, *outputs, *grads)):
            return self.dispatch(args, outputs, grads, is_tuple)
        return self.compute(args, outputs, grads, is_tuple)

    def compute(
        self, args: Sequence[Any], outputs: Sequence[Any], grads: Sequence[Any], is_tuple: bool
    ) -> Sequence[Any]:
        """The same, from tensors that have memory."""
        kind = self._definition.kind_of(args)
        if kind in self.checked:
            return self.evaluate(args, outputs, grads, is_tuple)
        args, outputs, grads = self._dense(args), self._dense(outputs), self._dense(grads)
        guard = Guard(self._definition.name, self._modes.tensors((*args, *outputs, *grads)))
        with diversion.observed_by(guard):
            gradients = self.evaluate(args, outputs, grads, is_tuple)
        if guard.is_in_use:
            self.checked.add(kind)
        return gradients

    def evaluate(
        self, args: Sequence[Any], outputs: Sequence[Any], grads: Sequence[Any], is_tuple: bool
    ) -> Sequence[Any]:
        definition = self._definition
        if not definition.backward:
            raise definition.missing_backward()
        inputs = self._dense(args)
        grad = tuple([if_inexact(each) for each in grads])
        output = self._dense(outputs) if outputs else None
        if is_tuple:
            returned = definition.backward(inputs, output, grad)
        else:
            returned = definition.backward(inputs, output and output[0], grad[0])
        return definition.gradients(returned, args)

    def _dense(self, values: Sequence[Any]) -> tuple[Any, ...]:
        tensor = self._modes.torch.Tensor
        return tuple([each.contiguous() if isinstance(each, tensor) else each for each in values])


def _swapped(values: Sequence[Any], at: int) -> list[Any]:
    """The first one and the one at this position change places."""
    swapped = list(values)
    swapped[0] = values[at]
    swapped[at] = values[0]
    return swapped


def if_inexact(grad: Any) -> Any:
    """Autograd makes up zeros for a result of integers."""
    if grad is not None and (grad.is_floating_point() or grad.is_complex()):
        return grad.contiguous()
    return None
