"""JAX's arrays. A body is traced at each call, and its launches become one custom call of XLA."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

from .. import frameworks
from ..arguments import Arguments
from ..arrays import dtype_of_numpy
from ..kernel import Dispatcher
from ..launch import Config
from . import launch_capture, xla
from .abstract_arrays import AbstractArray, Memory
from .definitions import Definition, listed, shaped_as
from .jax_calls import Buffer, Call, filled, varying_axes
from .jax_primitives import Backward, Primitives
from .replay import Step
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
    def primitives(self) -> Primitives:
        with _lock:
            _register_abstract_arrays(self.library)
        return Primitives(self.library)

    def call(self, definition: Definition, args: Sequence[Any]) -> Any:
        recording = getattr(self.backward_passes, "recording", None)
        if recording and any(args[at] is not None for at in definition.mutated):
            # Other libraries would see the write in place, so it must follow the rules of a launch.
            with launch_capture.observed_by(recording):
                return recording.run(definition, args)
        args = list(args)
        for at in definition.arrays:
            if args[at] is not None and not self.takes(args[at]):
                args[at] = self.library.numpy.asarray(args[at])
        recording = Recording(self, definition.name, [args[at] for at in definition.arrays])
        abstract_args = recording.abstract_args(definition, args)
        result = recording.run(definition, abstract_args)
        if name := _hidden_mutation(definition, abstract_args, result):
            raise TypeError(
                f"{definition.name} mutates {name!r}, and JAX's arrays never change. Return "
                f"{name!r} from the body, and use that result"
            )
        recording.bind_operator(definition, abstract_args, result)
        return shaped_as(result, [recording.value_of(each) for each in listed(result)])


@cache
def _register_abstract_arrays(jax: Any) -> None:
    """Register AbstractArray as a pytree, so that JAX's functions get its real array."""
    jax.tree_util.register_pytree_node(
        AbstractArray, lambda abstract: ([abstract.__jax_array__()], None), lambda _, held: held[0]
    )


def _hidden_mutation(definition: Definition, args: Sequence[Any], result: Any) -> str | None:
    """Return the name of an argument that is in `mutates`, and not in the result."""
    for at in definition.mutated:
        if args[at] is not None and not any(each is args[at] for each in listed(result)):
            return definition.parameters[at].name
    return None


class Recording(Trace):
    """A trace that gathers an operator's launches into one call.

    In a backward function, each launch and each operator is a call of its own.
    """

    framework: Framework

    def __init__(self, framework: Framework, name: str, arrays: Sequence[Any]) -> None:
        super().__init__(framework, name)
        self._jax = framework.library
        self._primitives = framework.primitives
        self._arrays = [each for each in arrays if each is not None]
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

    def run(self, definition: Definition, args: Sequence[Any]) -> Any:
        result = super().run(definition, args)
        if self.gives_values:  # the caller is a backward function, and not another body
            if name := _hidden_mutation(definition, args, result):
                self._bind_launches(f"{definition.name}, which does not return {name!r}")
            else:
                self.bind_operator(definition, args, result)
        return result

    def takes_launch(self, dispatcher: Dispatcher, config: Config, arguments: Arguments) -> bool:
        super().takes_launch(dispatcher, config, arguments)
        slots = []
        for use in arguments.uses:
            abstract = self.own(use.view.value)
            slots.append(self._slot(abstract.memory))
            if not abstract.keeper and _may_write(use.pointer):
                self._note_write(dispatcher.signature.name, use.label, abstract.memory)
        step = Step(dispatcher, config, arguments, slots)
        for device in xla.likely_devices(self._jax, dispatcher.module.devices):
            step.function(device)
        self._steps.append(step)
        if self.gives_values:
            self._bind_launches(f"the kernel {step.name} directly")
        return True

    def _slot(self, memory: Memory) -> int:
        return self._slots.setdefault(memory, len(self._slots))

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
        if memory.value is None:
            return filled(self._jax, memory, varying_axes(self._jax, self._arrays))
        return memory.value

    def bind_operator(self, definition: Definition, args: Sequence[Any], result: Any) -> None:
        """Make a call of the launches so far, with the operator's gradient."""
        positions = [at for at in definition.arrays if args[at] is not None]
        given = [args[at] for at in positions]
        inputs: dict[Memory, int] = {}
        for index, at in enumerate(positions):
            memory = self.own(args[at]).memory
            if memory not in inputs or at in definition.mutated:  # it may be given twice
                inputs[memory] = index
        outputs = [self.own(each).memory for each in listed(result) if each is not None]
        backward = OperatorBackward(self.framework, definition, args, result)
        self._bind(definition.name, backward, list(map(self.value_of, given)), inputs, outputs)

    def _bind_launches(self, cause: str) -> None:
        """Make a call of the launches so far, which has no gradient."""
        sources = [each for each in self._slots if each.value is not None]
        # With no other input, an array of the backward pass says which device is meant.
        values = [each.value for each in sources] or [self._jax.lax.stop_gradient(self._arrays[0])]
        inputs = {memory: index for index, memory in enumerate(sources)}
        outputs = [each for each in self._slots if each in self._written]
        self._bind(self.name, NoBackward(self.name, cause), values, inputs, outputs)

    def _bind(
        self,
        name: str,
        backward: Backward,
        values: list[Any],
        inputs: dict[Memory, int],
        outputs: list[Memory],
    ) -> None:
        """Hand the launches so far to JAX, and give each of `outputs` its value.

        `inputs` has the position in `values` of each array that is among them.
        """
        slots = list(map(self._slot, outputs))
        buffers = [
            Buffer(each.shape, each.dtype, inputs.get(each), each.fill, each in self._written)
            for each in self._slots
        ]
        call = Call(name, self._steps, buffers, slots)
        if self._steps and not self._written and not call.effects:
            raise TypeError(
                f"{name} launches {self._steps[-1].name}, which writes to no array and has no "
                "known effect, so JAX would drop the launch. Launch it outside of the operator"
            )
        self._steps = []
        self._slots = {}
        self._written = set()
        made = self._primitives.bind(call, backward, values)
        for memory, value in zip(outputs, made, strict=True):
            memory.value = value


def _may_write(pointer: Any) -> bool:
    # A pointer of unknown type is marked const, though the kernel may write through it. A wheel of
    # 0.2.0, whose operator this one may call, knows only `const`.
    is_written: bool = getattr(pointer, "is_written", not pointer.const)
    return is_written or (pointer.const and not pointer.dtypes)


class NoBackward(NamedTuple):
    """The backward pass of launches that a backward function makes itself."""

    name: str
    cause: str
    reads_outputs: bool = False

    def __call__(self, inputs: object, outputs: object, grads: object) -> NoReturn:
        raise RuntimeError(
            f"a second derivative needs the gradient of {self.name}, which calls {self.cause}. "
            "Make that launch in an operator that returns its results, and has a backward "
            "function of its own"
        )


class OperatorBackward:
    """Runs an operator's backward function for one call. It keeps no array of that call."""

    def __init__(
        self, framework: Framework, definition: Definition, args: Sequence[Any], result: Any
    ) -> None:
        self._framework = framework
        self._definition = definition
        self._function = definition.backward
        self.reads_outputs = bool(definition.backward) and definition.backward_reads_output
        self._arrays = [at for at in definition.arrays if args[at] is not None]
        self._args = [None if at in self._arrays else each for at, each in enumerate(args)]
        self._result = shaped_as(result, [each is not None for each in listed(result)])
        # JAX's caches compare this. It has the scalars' text, because -0.0 equals 0.0.
        self._key = (definition, self._function, repr(self._args), self._result, *self._arrays)

    def __repr__(self) -> str:
        return str(getattr(self._function, "__name__", None))

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OperatorBackward) and self._key == other._key

    def __call__(self, inputs: Sequence[Any], outputs: Sequence[Any], grads: Sequence[Any]) -> Any:
        definition = self._definition
        numpy = self._framework.library.numpy
        if not self._function:
            raise definition.missing_backward()
        args: list[Any] = list(self._args)
        for at, value in zip(self._arrays, inputs, strict=True):
            args[at] = numpy.asarray(value)
        output = self._as_result(outputs) if self.reads_outputs else None
        # A backward function has PyTorch's complex gradients, which are the conjugates of JAX's.
        grads = [None if each is None else self._conjugate(each) for each in grads]
        grad = self._as_result(self._beside(inputs, grads))
        name = f"the backward function of {definition.name}"
        recording = Recording(self._framework, name, [args[at] for at in self._arrays])
        with recording.of_backward_pass():
            gradients = definition.gradients(self._function(tuple(args), output, grad), args)
        found = []
        for at in self._arrays:
            gradient = recording.value_of(gradients[at])
            is_wanted = gradient is not None and numpy.issubdtype(args[at].dtype, numpy.inexact)
            found.append(self._conjugate(gradient).astype(args[at].dtype) if is_wanted else None)
        return found

    def _beside(self, inputs: Sequence[Any], grads: Sequence[Any]) -> Sequence[Any]:
        """Move the gradients to the inputs' device. Outside jit they start on the default one."""
        jax = self._framework.library
        for each in inputs:
            is_placed = not isinstance(each, jax.core.Tracer) and getattr(each, "committed", False)
            if is_placed and isinstance(each.sharding, jax.sharding.SingleDeviceSharding):
                return list(jax.device_put(grads, each.sharding))
        return grads

    def _as_result(self, arrays: Sequence[Any]) -> Any:
        asarray = self._framework.library.numpy.asarray
        left = (None if each is None else asarray(each) for each in arrays)
        values = [next(left) if is_array else None for is_array in listed(self._result)]
        return shaped_as(self._result, values)

    def _conjugate(self, array: Any) -> Any:
        numpy = self._framework.library.numpy
        return numpy.conjugate(array) if numpy.iscomplexobj(array) else numpy.asarray(array)
