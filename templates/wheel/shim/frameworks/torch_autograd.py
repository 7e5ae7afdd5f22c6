"""An operator's node in PyTorch's autograd graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..arguments import Arguments
from ..kernel import Dispatcher
from ..launch import Config
from . import launch_capture
from .definitions import Definition, listed, shaped_as
from .torch_modes import Modes
from .tracing import may_write


class Guard(launch_capture.Observer):
    """Lets a backward function's launches go ahead, unless they may write to its arguments."""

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


class Copy(NamedTuple):
    """A mutated tensor, and a copy of its new values."""

    original: Any
    copy: Any


class Gradient:
    # Takes the arguments of `compute`, and sends the call through PyTorch's dispatcher.
    dispatch: Callable[..., Sequence[Any]]

    def __init__(self, modes: Modes, definition: Definition) -> None:
        self._modes = modes
        self._definition = definition
        self.checked: set[object] = set()  # the kinds of call whose backward followed the rules
        self._apply = modes.node(definition.name, self._forward, self._backward).apply

    def apply(self, run: Callable[..., Any], *args: Any) -> Any:
        """Run the operator under an autograd node. `run` computes the result from `args`."""
        if self._definition.mutated:
            return self._apply_mutating(run, *args)
        return self._apply(run, None, *args)

    def _apply_mutating(self, run: Callable[..., Any], *args: Any) -> Any:
        """Apply the node of an operator that mutates, and return the operator's own result.

        The node's results may include mutated arrays that the caller does not get.
        """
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

        copies: list[Copy] = []
        self._apply(run_and_keep, copies, *args)
        # The node returned these same tensors, so autograd has given them their history.
        for each in copies:
            each.original.copy_(each.copy)
        return kept.pop()

    def _forward(
        self, context: Any, run: Callable[..., Any], copies: list[Copy], *args: Any
    ) -> Any:
        definition = self._definition
        result = run(*args)
        outputs = listed(result)
        context.is_tuple = isinstance(result, tuple)
        context.has_formula = definition.backward is not None and result is not None
        if definition.mutated:
            unreturned = self._unreturned(context, args, outputs)
            made = self._mark_mutated(context, args, [*outputs, *unreturned], copies)
            if unreturned:
                context.has_formula = False
                return tuple(made)
            outputs = made
            args = self._to_save(args, copies)
        if context.has_formula:
            context.scalars = list(args)
            for at in definition.arrays:
                context.scalars[at] = None
            saved = outputs if definition.backward_reads_output else ()
            context.save_for_backward(*[args[at] for at in definition.arrays], *saved)
        return shaped_as(result, outputs)

    def _unreturned(self, context: Any, args: Sequence[Any], outputs: list[Any]) -> list[Any]:
        """Return the mutated arrays that are not results, and that would lose a gradient."""
        mutated = [args[at] for at in self._definition.mutated if args[at] is not None]
        others = [each for each in mutated if not _is_among(each, outputs)]
        if context.has_formula:  # the others are buffers with no gradient, such as a running mean
            return [each for each in others if each.requires_grad]
        return others

    def _mark_mutated(
        self, context: Any, args: Sequence[Any], outputs: list[Any], copies: list[Copy]
    ) -> list[Any]:
        """Mark the mutated tensors as dirty, and return the node's results.

        PyTorch tracks a node's write only to a whole tensor, and not while it compiles. In the
        other cases it silently loses gradients. So there the node returns a clone, and the tensor
        gets its history from a `copy_` afterwards.
        """
        results = []
        dirty = []
        for each in outputs:
            if each is None or not _is_among(each, args):
                results.append(each)
            elif self._modes.is_view(each) or not self._modes.are_plain([each]):
                copies.append(Copy(each, each.clone()))
                results.append(copies[-1].copy)
            else:
                dirty.append(each)
                results.append(each)
        context.mark_dirty(*dirty)
        return results

    def _to_save(self, args: Sequence[Any], copies: list[Copy]) -> tuple[Any, ...]:
        """Return the arguments to save, with clones of those that alias a tensor in `copies`.

        The later `copy_` would count as a write to every saved tensor that shares its memory.
        """
        made = {id(each.original): each.copy for each in copies}
        for tensor in self._modes.tensors(args):
            is_shared = any(self._modes.share_memory(tensor, each.original) for each in copies)
            if is_shared and id(tensor) not in made:
                made[id(tensor)] = tensor.clone()
        return tuple([made.get(id(each), each) for each in args])

    def _backward(self, context: Any, *grads: Any) -> tuple[Any, ...]:
        definition = self._definition
        if not context.has_formula:
            raise definition.missing_backward()
        saved = context.saved_tensors
        args = context.scalars.copy()
        for at, tensor in zip(definition.arrays, saved, strict=False):
            args[at] = tensor
        outputs = saved[len(definition.arrays) :]
        return (None, None, *self.of(args, outputs, grads, context.is_tuple))

    def of(
        self, args: Sequence[Any], outputs: Sequence[Any], grads: Sequence[Any], is_tuple: bool
    ) -> Sequence[Any]:
        """Return one gradient for each parameter."""
        grads = [self._modes.resolved(each) for each in grads]
        # Autograd records a backward pass for a second derivative, and would miss its launches.
        is_recorded = self._modes.torch.is_grad_enabled()
        if is_recorded or not self._modes.are_plain((*args, *outputs, *grads)):
            return self.dispatch(args, outputs, grads, is_tuple)
        return self.compute(args, outputs, grads, is_tuple)

    def compute(
        self, args: Sequence[Any], outputs: Sequence[Any], grads: Sequence[Any], is_tuple: bool
    ) -> Sequence[Any]:
        """Return one gradient for each parameter, from tensors that have memory."""
        kind = self._definition.kind_of(args)
        if kind in self.checked:
            return self.evaluate(args, outputs, grads, is_tuple)
        args, outputs, grads = self._dense(args), self._dense(outputs), self._dense(grads)
        given = self._modes.tensors((*args, *outputs, *grads))
        guard = Guard(self._definition.name, given)
        versions = self._modes.versions(given)
        with launch_capture.observed_by(guard):
            gradients = self.evaluate(args, outputs, grads, is_tuple)
        if self._modes.versions(given) != versions:  # by PyTorch, or by another wheel's operator
            raise TypeError(
                f"the backward function of {self._definition.name} wrote to an array that it was "
                "given, which others may still read. Write to a new one"
            )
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


def _is_among(tensor: Any, values: Sequence[Any]) -> bool:
    return any(tensor is each for each in values)


def if_inexact(grad: Any) -> Any:
    """Return a floating-point or complex gradient as a dense tensor, and None for any other.

    Autograd makes up zeros for an integer result.
    """
    if grad is not None and (grad.is_floating_point() or grad.is_complex()):
        return grad.contiguous()
    return None
