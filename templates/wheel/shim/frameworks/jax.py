"""JAX's arrays. A body is traced, and its launches become one custom call of XLA."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from importlib import import_module
from typing import Any

from .. import frameworks
from ..arguments import Arguments
from ..arrays import dtype_of_numpy
from ..kernel import Dispatcher
from ..launch import Config
from . import launch_capture, xla
from .abstract_arrays import AbstractArray, Memory
from .definitions import Definition, listed, shaped_as
from .replay import Plan, Step
from .tracing import Trace

_lock = threading.Lock()


class Framework(frameworks.Framework):
    name = "JAX"

    def takes(self, value: object) -> bool:
        return isinstance(value, getattr(self.library, "Array", ()))  # it may be half imported

    def adopts(self, value: object) -> bool:
        return isinstance(value, sys.modules["numpy"].ndarray)

    def dtype(self, given: Any) -> Any:
        """Return JAX's dtype, and refuse one whose XLA buffer is smaller than a kernel expects."""
        dtypes = self.library.dtypes
        if dtypes.issubdtype(given, dtypes.prng_key):
            raise TypeError("an operator takes no random key. Pass its jax.random.key_data()")
        dtype = self.library.numpy.dtype(given)
        if dtypes.canonicalize_dtype(dtype) != dtype:
            raise TypeError(f"JAX has no arrays of {dtype} unless jax_enable_x64 is set")
        if dtypes.itemsize_bits(dtype) < 8 * dtype.itemsize:
            raise TypeError(f"XLA packs the elements of {dtype}. Pack them into uint8 yourself")
        return dtype

    def dtype_name(self, dtype: Any) -> str:
        return dtype_of_numpy(dtype)

    def item_size(self, dtype: Any) -> int:
        return int(dtype.itemsize)

    def empty_like(self, array: Any, shape: Any = None, dtype: Any = None) -> Any:
        return self._recording().allocate(array, shape, dtype, is_zeroed=False)

    def zeros_like(self, array: Any, shape: Any = None, dtype: Any = None) -> Any:
        return self._recording().allocate(array, shape, dtype, is_zeroed=True)

    def full_like(self, array: Any, value: Any, shape: Any = None, dtype: Any = None) -> Any:
        return self._recording().fill(self.empty_like(array, shape, dtype), value)

    def _recording(self) -> Recording:
        observer = launch_capture.thread.observer
        if not isinstance(observer, Recording):
            raise TypeError(
                "a kernel can fill an array of JAX only inside an operator. Decorate this "
                "function with gpu.operator"
            )
        return observer

    @cached_property
    def backward_passes(self) -> threading.local:
        """Return the thread-local with the `recording` of the running backward function.

        All wheels share it.
        """
        shared: threading.local = vars(self.library.ffi).setdefault(
            "gpu_build_backward_passes", threading.local()
        )
        return shared

    def scope(self) -> object:
        """Return a token that differs in each function that JAX traces, such as a branch."""
        return import_module("jax.extend.core").get_opaque_trace_state()

    @cached_property
    def handler(self) -> xla.Handler:
        return xla.handler(self.library)

    def call(self, definition: Definition, args: Sequence[Any]) -> Any:
        recording = getattr(self.backward_passes, "recording", None)
        if recording and any(args[at] is not None for at in definition.mutated):
            # Other libraries would see the write in place, so it must follow the rules of a launch.
            with launch_capture.observed_by(recording):
                return recording.run(definition, args)
        operator = definition.states.get(self)
        if not operator or operator.backward is not definition.backward:  # jit keeps the old one
            operator = definition.states[self] = Operator(self, definition)
        arrays = [args[at] for at in definition.arrays]
        scalars = [value for at, value in enumerate(args) if at not in definition.arrays]
        # The key includes their text, because -0.0 equals 0.0.
        return operator.jitted((repr(scalars), *scalars), arrays)


@cache
def _register_abstract_arrays(jax: Any) -> None:
    """Register AbstractArray as a pytree, so that JAX's functions get its real array."""
    jax.tree_util.register_pytree_node(
        AbstractArray, lambda abstract: ([abstract.__jax_array__()], None), lambda _, held: held[0]
    )


def _varying_axes(jax: Any, arrays: Any) -> frozenset[Any]:
    """Return the shard_map axes along which any of these arrays differs between devices."""
    kinds = map(jax.typeof, jax.tree.leaves(arrays))
    return frozenset(axis for kind in kinds for axis in kind.manual_axis_type.varying)


def _varying_over(jax: Any, array: Any, axes: frozenset[Any]) -> Any:
    missing = axes - _varying_axes(jax, array)
    return jax.lax.pcast(array, tuple(missing), to="varying") if missing else array


class Recording(Trace):
    """A trace that gathers launches until one of their results is needed."""

    framework: Framework

    def __init__(self, framework: Framework, name: str, arrays: Sequence[Any]) -> None:
        super().__init__(framework, name)
        self._jax = framework.library
        self._varying = _varying_axes(self._jax, arrays)
        self._scope = framework.scope()
        self._scopes: dict[Memory, object] = {}  # in which each array was allocated
        self._steps: list[Step] = []
        self._slots: dict[Memory, int] = {}
        self._written: set[Memory] = set()
        self._wrapped: dict[int, AbstractArray] = {}

    @contextmanager
    def of_backward_pass(self) -> Iterator[None]:
        self.gives_values = True
        passes = self.framework.backward_passes
        outer = getattr(passes, "recording", None)
        passes.recording = self
        try:
            with launch_capture.observed_by(self):
                yield
        finally:
            passes.recording = outer

    def abstract_array(self, array: Any, keeper: str = "") -> AbstractArray:
        self.framework.dtype(array.dtype)  # an array of 64 bits outlives jax.enable_x64()
        return super().abstract_array(array, keeper)

    def allocate(self, like: Any, shape: Any, dtype: Any, is_zeroed: bool) -> AbstractArray:
        made = super().allocate(like, shape, like.dtype if dtype is None else dtype, is_zeroed)
        self._scopes[made.memory] = self.framework.scope()
        return made

    def own(self, value: Any) -> AbstractArray:
        """Return the abstract array for a value, and wrap JAX's own arrays in a backward function.

        A backward function gets JAX's own arrays, and may compute more of them.
        """
        if not self.gives_values or not self.framework.takes(value):
            return super().own(value)
        if id(value) not in self._wrapped:
            keeper = f"an array that {self.name} did not allocate with gpu.empty_like or zeros_like"
            self._wrapped[id(value)] = self.abstract_array(value, keeper)
        return self._wrapped[id(value)]

    def takes_launch(self, dispatcher: Dispatcher, config: Config, arguments: Arguments) -> bool:
        super().takes_launch(dispatcher, config, arguments)
        slots = []
        for use in arguments.uses:
            abstract = self.own(use.view.value)
            slots.append(self._slots.setdefault(abstract.memory, len(self._slots)))
            # A pointer of unknown type is marked const, though the kernel may write through it.
            if not abstract.keeper and not (use.pointer.const and use.pointer.dtypes):
                self._note_write(dispatcher.signature.name, use.label, abstract.memory)
        step = Step(dispatcher, config, arguments, slots)
        for device in xla.likely_devices(self._jax, dispatcher.module.devices):
            step.function(device)
        self._steps.append(step)
        return True

    def _note_write(self, kernel: str, label: str, memory: Memory) -> None:
        if memory.viewed_by:
            raise TypeError(
                f"{kernel}: {label} may write to an array of which {self.name} has taken "
                f"{memory.viewed_by}. In JAX that is a copy, and would miss the write. Take it "
                "after the launch, or take it of 1 * array"
            )
        if self._scopes.get(memory, self._scope) != self.framework.scope():
            raise TypeError(
                f"{kernel}: {label} may write to an array from outside a function that JAX traces, "
                "such as a loop's body or a branch. That would happen just once. Allocate the "
                "array in that function, and return 1 * array from it"
            )
        self._written.add(memory)

    def value_of(self, array: Any) -> Any:
        if not isinstance(array, AbstractArray):
            return array
        memory = self.own(array).memory
        if memory in self._written:
            self.flush()
        if memory.value is None:
            memory.value = self._zeros(memory)
        return memory.value

    def _zeros(self, memory: Memory) -> Any:
        """Return the first values, which under shard_map vary along every axis of any input."""
        zeros = self._jax.numpy.full(
            memory.shape, 0 if memory.fill is None else memory.fill, memory.dtype
        )
        return _varying_over(self._jax, zeros, self._varying)

    def flush(self) -> None:
        """Emit one custom call for the gathered launches.

        XLA copies an operand that is also a result, if anything else still needs it.
        """
        if not self._steps:
            return
        if not self._written:
            raise TypeError(
                f"{self.name} launches {self._steps[-1].name} and writes to no array, so JAX would "
                "drop the launch. Launch it outside of the operator"
            )
        results = [each for each in self._slots if each in self._written]
        operands = [
            each
            for each in self._slots
            if each.value is not None or each.fill is not None or each not in self._written
        ]
        values = [self._zeros(each) if each.value is None else each.value for each in operands]
        buffers = {memory: (False, at) for at, memory in enumerate(operands)}
        buffers |= {memory: (True, at) for at, memory in enumerate(results)}
        plan = Plan(self._steps, [buffers[memory] for memory in self._slots])
        call = self._jax.ffi.ffi_call(
            self.framework.handler.name,
            [self._jax.eval_shape(partial(self._zeros, each)) for each in results],
            vmap_method="sequential",
            input_output_aliases={
                at: results.index(each) for at, each in enumerate(operands) if each in self._written
            },
        )
        made = call(*values, plan=self.framework.handler.add(plan))
        for memory, value in zip(results, made, strict=True):
            memory.value = value
        self._steps = []
        self._slots = {}
        self._written = set()


class Operator:
    """An operator's definition in JAX. Its functions take the static scalars first."""

    def __init__(self, framework: Framework, definition: Definition) -> None:
        self._framework = framework
        self._definition = definition
        self.backward = definition.backward
        jax = self._jax = framework.library
        with _lock:
            _register_abstract_arrays(jax)
        differentiable = jax.custom_vjp(self._result, nondiff_argnums=(0,))
        differentiable.defvjp(self._forward, jax.jit(self._backward, static_argnums=0))

        def call(scalars: tuple[Any, ...], arrays: list[Any]) -> Any:
            return differentiable(scalars, self._spread_alike(arrays))

        call.__name__ = definition.name
        self.jitted = jax.jit(call, static_argnums=0)

    def _spread_alike(self, arrays: list[Any]) -> list[Any]:
        """Return the arrays unsharded, and varying along the same shard_map axes.

        A kernel takes whole arrays, and its gradients vary with any of its inputs. Because this is
        done before the call, JAX undoes it for each gradient, with a sum where one is needed.
        """
        jax = self._jax
        varying = _varying_axes(jax, arrays)

        def spread(array: Any) -> Any:
            sharding = jax.typeof(array).sharding
            if any(sharding.spec):
                array = jax.reshard(array, sharding.update(spec=jax.P()))
            return _varying_over(jax, array, varying)

        return list(jax.tree.map(spread, arrays))

    def _merged(self, scalars: tuple[Any, ...], arrays: Sequence[Any]) -> list[Any]:
        numbers = iter(scalars[1:])
        others = iter(arrays)
        return [next(numbers if each.scalar else others) for each in self._definition.parameters]

    def _result(self, scalars: tuple[Any, ...], arrays: list[Any]) -> Any:
        result, _ = self._evaluate(scalars, arrays)
        return result

    def _evaluate(self, scalars: tuple[Any, ...], arrays: list[Any]) -> tuple[Any, list[Any]]:
        """Return the result, and the inputs as the body has left them."""
        definition = self._definition
        recording = Recording(self._framework, definition.name, arrays)
        args = recording.abstract_args(definition, self._merged(scalars, arrays))
        result = recording.run(definition, args)
        for at in definition.mutated:
            if args[at] is not None and not any(each is args[at] for each in listed(result)):
                name = definition.parameters[at].name
                raise TypeError(
                    f"{definition.name} mutates {name!r}, and JAX's arrays never change. Return "
                    f"{name!r} from the body, and use that result"
                )
        recording.flush()
        values = shaped_as(result, [recording.value_of(each) for each in listed(result)])
        return values, [recording.value_of(args[at]) for at in definition.arrays]

    def _forward(self, scalars: tuple[Any, ...], arrays: list[Any]) -> tuple[Any, Any]:
        result, after = self._evaluate(scalars, arrays)
        output = result if self._definition.backward_reads_output else None
        return result, (after, output)

    def _backward(self, scalars: tuple[Any, ...], saved: Any, grad: Any) -> tuple[list[Any]]:
        definition = self._definition
        if not definition.backward:
            raise definition.missing_backward()
        arrays, output = saved
        args = self._merged(scalars, arrays)
        # A backward function has PyTorch's complex gradients, which are the conjugates of JAX's.
        conjugate = self._jax.numpy.conjugate
        grad = self._jax.tree.map(conjugate, self._jax.tree.map(self._if_inexact, grad))
        name = f"the backward function of {definition.name}"
        recording = Recording(self._framework, name, [arrays, grad])
        with recording.of_backward_pass():
            gradients = definition.gradients(definition.backward(tuple(args), output, grad), args)
        recording.flush()
        found = []
        for at in definition.arrays:
            gradient = recording.value_of(gradients[at])
            is_wanted = gradient is not None and self._if_inexact(args[at]) is not None
            found.append(conjugate(gradient).astype(args[at].dtype) if is_wanted else None)
        return (found,)

    def _if_inexact(self, array: Any) -> Any:
        numpy = self._jax.numpy
        return array if numpy.issubdtype(array.dtype, numpy.inexact) else None
