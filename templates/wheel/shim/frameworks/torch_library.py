"""An operator in PyTorch's dispatcher, for torch.compile, torch.export and tensors without memory."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..arguments import Arguments
from ..arrays import View
from ..kernel import Dispatcher
from ..launch import Config
from . import Framework, launch_capture
from .definitions import Definition, listed
from .scalars import Scalar
from .torch_autograd import Gradient
from .torch_modes import Modes
from .tracing import Outline, Trace

ELEMENTS = {"int": "SymInt", "number": "Scalar", "dtype": "ScalarType"}  # the others are the same
ON_EVERY_DEVICE = "CompositeExplicitAutograd"

_lock = threading.RLock()


class Skipper(Trace):
    """Skips the launches of a backward function on fake tensors.

    PyTorch's own functions work on those tensors as they are.
    """

    def view_of(self, value: Any) -> View | None:
        return self.traced_view(value.dtype, 0) if self.framework.takes(value) else None

    def takes_launch(self, dispatcher: Dispatcher, config: Config, arguments: Arguments) -> bool:
        return True


class Registered:
    """An operator as it is registered with PyTorch's dispatcher.

    It returns only the arrays that the body has allocated, since results must alias nothing.
    """

    def __init__(
        self,
        framework: Framework,
        modes: Modes,
        definition: Definition,
        gradient: Gradient,
        run: Callable[..., Any],
    ) -> None:
        self._framework = framework
        self._modes = modes
        self._torch = modes.torch
        self._definition = definition
        self._gradient = gradient
        self._run = run
        self._library: Any = None
        self._name = ""
        self._overloads: dict[int, Any] = {}
        self._backward: Any = None
        gradient.dispatch = self._dispatch_backward

    def call(self, args: Sequence[Any]) -> Any:
        outline = Outline(self._framework, self._definition, args)
        returned = self.overload(len(outline.new))(*args)
        return outline.result_from(_as_list(returned), args)

    def overload(self, results: int) -> Any:
        """Return the overload for this number of results, and define it on first use.

        PyTorch compiles an operator that mutates only if its schema counts its results.
        """
        count = results if self._definition.mutated else 0
        with _lock:
            if not self._library:
                self._open()
            if count not in self._overloads:
                self._overloads[count] = self._define_forward(count)
            return self._overloads[count]

    def _open(self) -> None:
        """Create the library, and define the operator under a name that is still free.

        An earlier operator keeps its name, because a graph may still call it.
        """
        function = self._definition.function
        namespace = _identifier(function.__module__ or "operators")
        taken = getattr(self._torch.ops, namespace)
        base = _identifier(function.__qualname__)
        ordinal = self._definition.ordinal
        self._name = base if ordinal == 1 else f"{base}_{ordinal}"
        while hasattr(taken, self._name):
            ordinal += 1
            self._name = f"{base}_{ordinal}"
        self._library = self._torch.library.Library(namespace, "FRAGMENT")
        self._overloads[0] = self._define_forward(0)

    def _parameters(self, may_mutate: bool) -> str:
        written = []
        for at, each in enumerate(self._definition.parameters):
            kind = f"Tensor(a{at}!)?" if each.is_mutated and may_mutate else "Tensor?"
            written.append(f"{_spelled(each.scalar) if each.scalar else kind} {each.name}")
        return ", ".join(written)

    def _define(self, name: str, schema: str, real: Any, fake: Any) -> Any:
        library = self._library
        library.define(name + schema, tags=(self._torch.Tag.pt2_compliant_tag,))
        library.impl(name, real, ON_EVERY_DEVICE)
        self._torch.library.register_fake(f"{library.ns}::{name}", fake, lib=library)
        packet, _, overload = name.partition(".")
        return getattr(getattr(getattr(self._torch.ops, library.ns), packet), overload or "default")

    def _define_forward(self, count: int) -> Any:
        name = f"{self._name}.results_{count}" if count else self._name
        returns = _tensors(count) if self._definition.mutated else "Tensor[]"
        schema = f"({self._parameters(may_mutate=True)}) -> {returns}"
        overload = self._define(name, schema, self._real, self._fake)
        self._library.impl(name, partial(self._with_autograd, overload), "Autograd")
        return overload

    def _as_schema_says(self, new: list[Any]) -> Any:
        return _unlisted(new) if self._definition.mutated else new

    def _plain(self, args: Sequence[Any]) -> list[Any]:
        return self._definition.with_plain_scalars(args, self._framework.dtype)

    def _real(self, *args: Any) -> Any:
        inputs = set(map(id, args))
        results = listed(self._run(*self._plain(args)))
        new = [each for each in results if each is not None and id(each) not in inputs]
        return self._as_schema_says(new)

    def _fake(self, *args: Any) -> Any:
        first, *others = self._modes.tensors(args)
        for other in others:
            if other.device != first.device:
                raise ValueError(
                    f"{self._definition.name} got arrays on {first.device} and on {other.device}"
                )
        outline = Outline(self._framework, self._definition, self._plain(args))
        new = [first.new_empty(each.shape, dtype=each.dtype) for each in outline.new]
        return self._as_schema_says(new)

    def _with_autograd(self, overload: Any, *args: Any) -> Any:
        def below(*args: Any) -> Any:
            self._modes.note_writes(self._definition, args)
            with self._modes.below_autograd():
                return overload(*args)

        args = tuple(self._plain(args))
        # An exported program comes straight here, and its tangents would be taken for zero.
        self._modes.refuse_tangents(self._definition.name, args)
        if not self._modes.need_gradient(args):
            return below(*args)
        outline = Outline(self._framework, self._definition, args)
        result = self._gradient.apply(
            lambda *args: outline.result_from(_as_list(below(*args)), args), *args
        )
        return self._as_schema_says(outline.new_among(result))

    def _dispatch_backward(
        self, args: Sequence[Any], outputs: Sequence[Any], grads: Sequence[Any], is_tuple: bool
    ) -> list[Any]:
        with _lock:
            self.overload(0)
            self._backward = self._backward or self._define_backward()
        returned = self._backward(*args, list(outputs), list(grads), is_tuple)
        found = dict(zip(self._definition.arrays, _as_list(returned) or [None], strict=True))
        return [found.get(at) for at in range(len(args))]

    def _define_backward(self) -> Any:
        name = f"{self._name}__backward"
        extra = "Tensor?[] gpu_build_outputs, Tensor?[] gpu_build_grads, bool gpu_build_is_tuple"
        returns = _tensors(len(self._definition.arrays))
        schema = f"({self._parameters(may_mutate=False)}, {extra}) -> {returns}"
        real = partial(self._gradients, self._gradient.compute)
        overload = self._define(name, schema, real, self._fake_backward)
        self._library.impl(name, partial(self._only_once, overload), "Autograd")
        return overload

    def _fake_backward(self, *args: Any) -> Any:
        self._definition.prepare()
        with launch_capture.observed_by(Skipper(self._framework, self._definition.name)):
            return self._gradients(self._gradient.evaluate, *args)

    def _gradients(self, compute: Callable[..., Sequence[Any]], *given: Any) -> Any:
        *args, outputs, grads, is_tuple = given
        gradients = compute(self._plain(args), outputs, grads, is_tuple)
        others = self._modes.tensors((*args, *outputs, *grads))
        results = []
        for at in self._definition.arrays:
            gradient = gradients[at]
            if gradient is not None:
                is_shared = any(self._modes.share_memory(gradient, each) for each in others)
                if is_shared or gradient.storage_offset() or not gradient.is_contiguous():
                    gradient = gradient.clone(memory_format=self._torch.contiguous_format)
                others.append(gradient)
            results.append(gradient)
        return _unlisted(results)

    def _only_once(self, overload: Any, *given: Any) -> Any:
        """Run the backward operator under a node that refuses a second derivative."""
        *args, outputs, grads, _ = given
        name = self._definition.name

        def forward(*ignored: Any) -> Any:
            with self._modes.below_autograd():
                return overload(*given)

        def backward(*ignored: Any) -> None:
            raise RuntimeError(f"a second derivative was asked of {name}, which has only a first")

        tensors = self._modes.tensors((*args, *outputs, *grads))
        self._modes.refuse_tangents(name, tensors)
        if not self._modes.need_gradient(tensors):
            return forward()
        return self._modes.node(name, forward, backward).apply(*tensors)


def _identifier(text: str) -> str:
    """Return a valid operator name. PyTorch reserves names such as __main__ that start with __."""
    return re.sub(r"[^A-Za-z0-9_]+", "_", text).lstrip("_") or "operator"


def _spelled(scalar: Scalar) -> str:
    element = scalar.elements[0] if len(set(scalar.elements)) == 1 else "number"
    return ELEMENTS.get(element, element) + "[]" * bool(scalar.container) + "?" * scalar.is_optional


def _tensors(count: int) -> str:
    return f"({', '.join(['Tensor'] * count)})"


def _as_list(returned: Any) -> list[Any]:
    if returned is None:
        return []
    return list(returned) if isinstance(returned, (tuple, list)) else [returned]


def _unlisted(values: list[Any]) -> Any:
    if len(values) > 1:
        return tuple(values)
    return values[0] if values else None
