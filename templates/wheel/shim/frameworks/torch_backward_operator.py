"""An operator's backward function in PyTorch's dispatcher, where it is one more operator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from ..arguments import Arguments
from ..arrays import View
from ..kernel import Dispatcher
from ..launch import Config
from . import Framework, launch_capture, torch_compiler
from .definitions import Definition
from .torch_backward import Backward, Given
from .torch_compiler import Compiler
from .torch_modes import Modes
from .torch_schemas import Library, as_list, lock, tensors, unlisted
from .tracing import Trace

EXTRA = "Tensor?[] gpu_build_outputs, Tensor?[] gpu_build_grads, bool gpu_build_is_tuple"


class Skipper(Trace):
    """Skips the launches of a backward function on fake tensors.

    PyTorch's own functions work on those tensors as they are.
    """

    def view_of(self, value: Any) -> View | None:
        return self.traced_view(value.dtype, 0) if self.framework.takes(value) else None

    def takes_launch(self, dispatcher: Dispatcher, config: Config, arguments: Arguments) -> bool:
        self.note_effects(dispatcher)
        return True


class BackwardOperator:
    def __init__(
        self,
        framework: Framework,
        modes: Modes,
        compiler: Compiler,
        definition: Definition,
        library: Library,
        backward: Backward,
    ) -> None:
        self._framework = framework
        self._modes = modes
        self._compiler = compiler
        self._definition = definition
        self._library = library
        self._backward = backward
        self._parameters = f"{library.parameters(may_mutate=False)}, {EXTRA}"
        self._count = len(definition.arrays)
        backward.dispatch = self._dispatch

    def _dispatch(self, given: Given) -> list[Any]:
        with lock:
            overload = self._overload
        returned = as_list(overload(*_flat(given))) or [None]
        found = dict(zip(self._definition.arrays, returned, strict=True))
        return [found.get(at) for at in range(len(given.args))]

    @cached_property
    def _overload(self) -> Any:
        return self._library.define(
            "__backward",
            f"({self._parameters}) -> {tensors(self._count)}",
            lambda *flat: unlisted(self._real(*flat)),
            lambda *flat: unlisted(self._fake(*flat)),
            self._with_autograd,
        )

    def _given(self, *flat: Any) -> Given:
        *args, outputs, grads, is_tuple = flat
        plain = self._definition.with_plain_scalars(args, self._framework.dtype)
        return Given(tuple(plain), outputs, grads, is_tuple)

    def _real(self, *flat: Any) -> list[Any]:
        given = self._given(*flat)
        return self._unshared(self._backward.compute(given), given)

    def _fake(self, *flat: Any) -> list[Any]:
        return self.trace(self._given(*flat))

    def trace(self, given: Given) -> list[Any]:
        """Return each array's gradient, for tensors without memory."""
        self._definition.prepare()
        skipper = Skipper(self._framework, self._definition.name)
        thread = torch_compiler.thread
        was_in_operator = thread.is_in_operator
        thread.is_in_operator = True
        try:
            with launch_capture.observed_by(skipper), self._modes.torch.no_grad():
                gradients = self._backward.evaluate(self._backward.dense(given))
        finally:
            thread.is_in_operator = was_in_operator
        self._compiler.note(skipper.effects)
        return self._unshared(gradients, given)

    def _unshared(self, gradients: Sequence[Any], given: Given) -> list[Any]:
        """Return the arrays' gradients, each dense and in memory of its own."""
        others = self._modes.tensors(given.values)
        results = []
        for at in self._definition.arrays:
            gradient = gradients[at]
            if gradient is not None:
                is_shared = any(self._modes.share_memory(gradient, each) for each in others)
                if is_shared or gradient.storage_offset() or not gradient.is_contiguous():
                    gradient = gradient.clone(memory_format=self._modes.torch.contiguous_format)
                others.append(gradient)
            results.append(gradient)
        return results

    def _with_autograd(self, below: Callable[..., Any], *flat: Any) -> Any:
        given = self._given(*flat)
        self._modes.refuse_tangents(self._definition.name, given.values)
        if not self._modes.need_gradient(given.values):
            return unlisted(self._lower(below, given))
        return unlisted(list(self._node.apply(below, given, *given.values)))

    def _lower(self, below: Callable[..., Any], given: Given) -> list[Any]:
        if not self._compiler.is_tracing(given.values):
            return as_list(below(*_flat(given))) or [None]
        effects = self._effects(given)
        ordered = None
        if self._compiler.needs_order(effects, has_results=True, mutates=False):
            name = f"{self._library.namespace}::{self._library.name}__backward_ordered"
            ordered = self._compiler.ordered(
                name, self._parameters, self._count, self._real, self._fake
            )
            if not ordered:
                self._compiler.refuse_unordered(self._definition.name, effects)
        gradients = as_list((ordered or below)(*_flat(given))) or [None]
        self._compiler.stamp(gradients)
        return gradients

    def _effects(self, given: Given) -> set[str]:
        thread = torch_compiler.thread
        outer = thread.effects
        effects: set[str] = set()
        thread.effects = effects
        try:
            with lock:
                survey = self._survey
            survey(*_flat(given))
        finally:
            thread.effects = outer
        return effects

    @cached_property
    def _survey(self) -> Any:
        """Return an operator that does nothing, but whose fake version traces the function.

        A tracer sees none of what a fake version calls, and the compiler drops the call.
        """

        def fake(*flat: Any) -> None:
            self._fake(*flat)

        schema = f"({self._parameters}) -> ()"
        return self._library.define(
            "__survey", schema, lambda *flat: None, fake, lambda below, *flat: below(*flat)
        )

    @cached_property
    def _node(self) -> Any:
        """Return the node of the backward operator, which gives second derivatives."""
        is_array = self._framework.takes

        def forward(context: Any, below: Any, given: Given, *values: Any) -> tuple[Any, ...]:
            context.set_materialize_grads(False)
            context.scalars = given.holding([None if is_array(each) else each for each in values])
            context.save_for_backward(*[each if is_array(each) else None for each in values])
            return tuple(self._lower(below, given))

        def backward(context: Any, *weights: Any) -> tuple[Any, ...]:
            pairs = zip(context.saved_tensors, context.scalars.values, strict=True)
            values = [scalar if tensor is None else tensor for tensor, scalar in pairs]
            given = context.scalars.holding(values)
            return (None, None, *self._backward.differentiate(given, weights))

        return self._modes.node(f"{self._definition.name}Backward", forward, backward)


def _flat(given: Given) -> tuple[Any, ...]:
    return (*given.args, list(given.outputs), list(given.grads), given.is_tuple)
