"""An operator's node in PyTorch's autograd graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from . import dynamo
from .definitions import Definition, listed, shaped_as
from .torch_backward import Backward, Given
from .torch_modes import Modes


class Copy(NamedTuple):
    """A mutated tensor, and a copy of its new values."""

    original: Any
    copy: Any


class Gradient:
    def __init__(
        self, modes: Modes, definition: Definition, dtype_of: Callable[[Any], Any]
    ) -> None:
        self._modes = modes
        self._definition = definition
        self._dtype_of = dtype_of
        self._scalars = [at for at, each in enumerate(definition.parameters) if each.scalar]
        self._has_lists = any(
            each.scalar and each.scalar.container for each in definition.parameters
        )
        self.backward = Backward(modes, definition)
        forward = self._forward_mutating if definition.mutated else self._forward
        self._node = modes.node(definition.name, forward, _backward_with(self._gradients))

    def applier(self, run: Callable[..., Any]) -> Callable[..., Any]:
        """Return `apply` for the plain calls of one `run`."""
        if self._definition.mutated:
            return partial(self.apply, run)
        return partial(self._modes.apply_untransformed(self._node), run)

    def apply(self, run: Callable[..., Any], *args: Any) -> Any:
        """Run the operator under an autograd node. `run` computes the result from `args`."""
        if not self._definition.mutated:
            return self._node.apply(run, *args)
        for at in self._definition.mutated:
            if args[at] is not None and self._modes.is_of_a_leaf(args[at]):
                name = self._definition.parameters[at].name
                raise RuntimeError(
                    f"{self._definition.name} mutates {name!r}, which is a leaf that requires a "
                    "gradient, or a view of one. Call it under torch.no_grad(), or pass a clone"
                )
        # The node's results may include mutated arrays that the caller does not get.
        mutation = Mutation(run)
        self._node.apply(mutation, *self._apart(args))
        # The node returned these same tensors, so autograd has given them their history.
        for each in mutation.copies:
            each.original.copy_(each.copy)
        return mutation.result

    def _apart(self, args: Sequence[Any]) -> list[Any]:
        """Return the arguments, with clones of the inputs that share a mutated one's storage.

        A write to it would count as one to these inputs, which the backward pass needs.
        """
        mutated = self._modes.tensors(args[at] for at in self._definition.mutated)
        apart = list(args)
        for at in self._definition.arrays:
            if args[at] is None or _is_among(args[at], mutated):
                continue
            if any(self._modes.share_memory(args[at], each) for each in mutated):
                apart[at] = args[at].clone()
        return apart

    def _forward(self, context: Any, run: Callable[..., Any], *args: Any) -> Any:
        result = run(*args)
        self._save(context, args, result)
        return result

    def _save(self, context: Any, args: Sequence[Any], result: Any) -> None:
        definition = self._definition
        if definition.backward is None or result is None:
            context.facts = None
            return
        is_tuple = isinstance(result, tuple)
        scalars = [args[at] for at in self._scalars] if self._scalars else []
        if self._has_lists:  # torch.compile takes only the built-in containers
            scalars = [tuple(each) if isinstance(each, list) else each for each in scalars]
        context.facts = (is_tuple, *scalars)
        saved = [args[at] for at in definition.arrays] if scalars else args
        if not definition.backward_reads_output:
            context.save_for_backward(*saved)
        elif is_tuple:
            context.save_for_backward(*saved, *result)
        else:
            context.save_for_backward(*saved, result)

    def _gradients(self, facts: Any, saved: Sequence[Any], grads: Sequence[Any]) -> Sequence[Any]:
        definition = self._definition
        if facts is None:
            raise definition.missing_backward()
        count = len(definition.arrays)
        args = tuple(saved[:count])
        if self._scalars:
            args = self._with_scalars(args, facts[1:])
        given = Given(args, saved[count:], grads, facts[0])
        gradients: Sequence[Any] = self.backward.gradients(given, (*saved, *grads))
        return gradients

    def _with_scalars(self, arrays: Sequence[Any], scalars: Sequence[Any]) -> tuple[Any, ...]:
        args = list(arrays)
        for at, value in zip(self._scalars, scalars, strict=False):
            args.insert(at, value)
        if self._has_lists:
            args = self._definition.with_plain_scalars(args, self._dtype_of)
        return tuple(args)

    def _forward_mutating(self, context: Any, mutation: Mutation, *args: Any) -> Any:
        result = mutation.result = mutation.run(*args)
        outputs = listed(result)
        unreturned = self._unreturned(args, result)
        made = self._mark_mutated(context, args, [*outputs, *unreturned], mutation.copies)
        if unreturned:
            context.facts = None
            return tuple(made)
        result = shaped_as(result, made)
        self._save(context, self._to_save(args, mutation.copies), result)
        return result

    def _unreturned(self, args: Sequence[Any], result: Any) -> list[Any]:
        """Return the mutated arrays that are not results, and that would lose a gradient."""
        mutated = [args[at] for at in self._definition.mutated if args[at] is not None]
        others = [each for each in mutated if not _is_among(each, listed(result))]
        if self._definition.backward is None or result is None:
            return others
        # The rest are buffers with no gradient, such as a running mean.
        return [each for each in others if each.requires_grad]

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
            elif self._modes.may_be_view(each) or not self._modes.are_plain([each]):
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


class Mutation:
    """What the node of an operator that mutates is to run, and what it leaves for its caller."""

    def __init__(self, run: Callable[..., Any]) -> None:
        self.run = run
        self.result: Any = None
        self.copies: list[Copy] = []


def _backward_with(gradients: Callable[..., Sequence[Any]]) -> Callable[..., Any]:
    """Return a node's `backward`. Compiled autograd traces it, so it is a plain function."""

    def operator_backward(facts: Any, saved: Sequence[Any], grads: Sequence[Any]) -> Any:
        return tuple(gradients(facts, saved, grads))

    hooks = dynamo.hooks_for(operator_backward)

    def backward(context: Any, *grads: Any) -> tuple[Any, ...]:
        compute = hooks.in_graph if hooks.is_compiling() else gradients
        return (None, *compute(context.facts, context.saved_tensors, grads))

    return backward


def _is_among(tensor: Any, values: Sequence[Any]) -> bool:
    return any(tensor is each for each in values)
