"""The primitive that runs a call, with its rule for each of JAX's transformations.

The parameters of a primitive are the `call`, the `batches` that vmap has put around it, outermost
first, and its `backward` pass. The last is None once no transformation can follow.
"""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, NoReturn, Protocol

from ..errors import Error
from . import jax_effects, xla
from .jax_calls import Call, type_of, varying_axes, varying_over, whole

MAX_PROGRAMS = 512  # that are kept for calls outside jit


class Batch(NamedTuple):
    """One vmap around a call. Its axis comes first in each output and each mapped input."""

    size: int
    is_mapped: tuple[bool, ...]


Batches = tuple[Batch, ...]


class Backward(Protocol):
    @property
    def reads_outputs(self) -> bool: ...

    def __call__(self, inputs: Sequence[Any], outputs: Sequence[Any], grads: Sequence[Any]) -> Any:
        """Return a gradient or None for each input. The inputs are as the call has left them."""


class Primitives:
    def __init__(self, jax: Any) -> None:
        self._jax = jax
        self._handler = xla.handler(jax)
        self._effects = jax_effects.effects(jax)
        self._ad = import_module("jax.interpreters.ad")
        self._batching = import_module("jax.interpreters.batching")
        self._mlir = import_module("jax.interpreters.mlir")
        self._lock = threading.Lock()
        self._programs: OrderedDict[tuple[Call, Batches], Any] = OrderedDict()
        self._pure = self._new_call_primitive("gpu_operator")
        self._effectful = self._new_call_primitive("gpu_operator_with_effects")
        jax_effects.keep_in_loops(jax, self._effectful)
        self._tangent = self._new_tangent_primitive()

    def _new_call_primitive(self, name: str) -> Any:
        primitive = import_module("jax.extend.core").Primitive(name)
        primitive.multiple_results = True
        primitive.def_impl(self._run)
        primitive.def_effectful_abstract_eval(self._types_and_effects)
        self._mlir.register_lowering(primitive, self._lower)
        self._ad.primitive_jvps[primitive] = self._linearize
        self._batching.fancy_primitive_batchers[primitive] = self._batch
        return primitive

    def _new_tangent_primitive(self) -> Any:
        """Return the primitive for the derivative of a call, which can only be transposed."""
        primitive = import_module("jax.extend.core").Primitive("gpu_operator_tangent")
        primitive.multiple_results = True
        primitive.def_impl(_refuse_forward_mode)
        primitive.def_abstract_eval(self._tangent_types)
        self._mlir.register_lowering(primitive, _refuse_forward_mode)
        self._ad.primitive_jvps[primitive] = _refuse_forward_mode
        self._ad.primitive_transposes[primitive] = self._transpose
        self._batching.primitive_batchers[primitive] = _refuse_forward_mode
        return primitive

    def _bind(self, *inputs: Any, call: Call, batches: Batches, backward: Backward | None) -> Any:
        primitive = self._effectful if call.effects else self._pure
        return primitive.bind(*inputs, call=call, batches=batches, backward=backward)

    def bind(self, call: Call, backward: Backward, inputs: Sequence[Any]) -> Sequence[Any]:
        """Return the outputs of a call, which has at least one input.

        Under shard_map, each gradient varies with any of the inputs. So they are made to vary
        alike first, which JAX undoes for each gradient, with a sum where one is needed.
        """
        jax = self._jax
        axes = varying_axes(jax, inputs)
        if "writes_variables" in call.effects:  # each device has its own
            axes |= set(jax.sharding.get_abstract_mesh().manual_axes)
        elif call.effects and jax_effects.token_would_abort(jax):
            call = call.unordered()
        alike = [varying_over(jax, whole(jax, call.name, each), axes) for each in inputs]
        outputs: Sequence[Any] = self._bind(*alike, call=call, batches=(), backward=backward)
        return outputs

    def _run(self, *inputs: Any, call: Call, batches: Batches, backward: Backward | None) -> Any:
        """Run a call outside jit."""
        if not backward:  # jax_debug_nans has found one, and runs the program again by its parts
            raise FloatingPointError(f"invalid value encountered in {call.name}")
        program = self._program(call, batches)
        with self._jax.disable_jit(False):
            return (
                self._run_with_effects(call, program, inputs) if call.effects else program(*inputs)
            )

    def _run_with_effects(self, call: Call, program: Any, inputs: Sequence[Any]) -> Any:
        queue = self._handler.queue
        try:
            *outputs, done = program(*inputs)
            queue.note_result(done)
            # No output could carry a fault. On a GPU, waiting for one would cost too much.
            if not outputs and all(each.platform == "cpu" for each in done.devices()):
                done.block_until_ready()
        except self._jax.errors.JaxRuntimeError:
            if not call.outputs and (fault := queue.take_fault()):
                raise Error(fault) from None
            raise
        return outputs

    def _program(self, call: Call, batches: Batches) -> Any:
        """Return the jitted function for a call, and forget the one that was used longest ago."""
        key = (call, batches)
        with self._lock:
            if key not in self._programs:
                # A device runs a thread's programs in order, so this one needs no token.
                self._programs[key] = self._new_program(call.unordered(), batches)
                self._handler.hold(call.plan)
            self._programs.move_to_end(key)
            found = self._programs[key]
            surplus = len(self._programs) - MAX_PROGRAMS
            oldest = [self._programs.popitem(last=False) for _ in range(surplus)]
        for (old_call, _), _ in oldest:
            self._handler.release(old_call.plan)
        return found

    def _new_program(self, call: Call, batches: Batches) -> Any:
        """Return a jitted function. With effects it has one more result, to wait for."""

        def program(*inputs: Any) -> Any:
            outputs = self._bind(*inputs, call=call, batches=batches, backward=None)
            return [*outputs, False] if call.effects else outputs

        program.__name__ = call.name
        return self._jax.jit(program, keep_unused=True)  # an unused input still decides the device

    def _types(self, like: Any, call: Call, batches: Batches) -> list[Any]:
        sizes = tuple(batch.size for batch in batches)
        return [type_of(self._jax, call.buffers[slot], like, sizes) for slot in call.outputs]

    def _types_and_effects(
        self, *inputs: Any, call: Call, batches: Batches, backward: Backward | None
    ) -> Any:
        if backward:  # it is part of the caller's program, which may be kept anywhere, for good
            self._handler.hold(call.plan)
        effect = self._effects.of(call)
        return self._types(inputs[0], call, batches), {effect} if effect else set()

    def _lower(self, context: Any, *inputs: Any, call: Call, batches: Batches, **_: Any) -> Any:
        jax = self._jax
        lower_fun = self._mlir.lower_fun
        if batches:
            return lower_fun(partial(self._loop, call, batches))(context, *inputs)
        effect = self._effects.of(call)
        mesh = self._automatic_mesh(context) if effect else None
        if mesh and "writes_variables" in call.effects:
            raise TypeError(
                f"{call.name} writes to a device variable, and each of this program's devices has "
                "its own. Call it on one device, or under a jax.shard_map over all axes of the mesh"
            )
        # XLA does not repeat a call on each device if it is marked as having side effects. One with
        # a token can do without that mark, and one without gets a shard_map.
        if mesh and effect is self._effects.unordered:
            return lower_fun(partial(self._on_each_device, call, mesh))(context, *inputs)
        is_marked = bool(effect) and not mesh
        count = len(inputs)

        def emit(*values: Any) -> Any:
            target = self._handler.target(call.effects)
            return call.emit(jax, target, values[:count], values[count:], is_marked)

        if effect is not self._effects.ordered:
            return lower_fun(emit)(context, *inputs)
        token_type = jax.make_jaxpr(jax.lax.create_token)().out_avals[0]
        inner = context.replace(avals_in=[*context.avals_in, token_type])
        *outputs, token = lower_fun(emit)(inner, *inputs, context.tokens_in.get(effect))
        tokens = self._mlir.TokenSet({effect: token})
        context.set_tokens_out(context.tokens_in.update_tokens(tokens))
        return outputs

    def _automatic_mesh(self, context: Any) -> Any:
        """Return the program's mesh if XLA divides the work among its devices, or else None."""
        axes = context.module_context.axis_context
        mesh = context.avals_in[0].sharding.mesh
        if isinstance(axes, self._mlir.SPMDAxisContext):  # under shard_map
            others = set(axes.mesh.axis_names) - set(axes.manual_axes)
            return mesh if any(axes.mesh.shape[each] > 1 for each in others) else None
        if axes.num_devices == 1:
            return None
        return (
            self._jax.sharding.AbstractMesh((axes.num_devices,), ("all",)) if mesh.empty else mesh
        )

    def _on_each_device(self, call: Call, mesh: Any, *inputs: Any) -> Any:
        whole_arrays = self._jax.P()
        return self._jax.shard_map(
            partial(self._bind, call=call, batches=(), backward=None),
            mesh=mesh,
            in_specs=whole_arrays,
            out_specs=whole_arrays,
            axis_names=set(mesh.axis_names) - set(mesh.manual_axes),
            check_vma=False,
        )(*inputs)

    def _loop(self, call: Call, batches: Batches, *inputs: Any) -> Any:
        """Run a call once for each element of its outermost batch."""
        size, is_mapped = batches[0]

        def step(_: None, elements: list[Any]) -> Any:
            pairs = zip(inputs, elements, strict=True)
            own = [shared if element is None else element for shared, element in pairs]
            return None, self._bind(*own, call=call, batches=batches[1:], backward=None)

        mapped = [each if flag else None for each, flag in zip(inputs, is_mapped, strict=True)]
        _, outputs = self._jax.lax.scan(step, None, mapped, length=size)
        return outputs

    def _batch(
        self, axis: Any, inputs: Any, dims: Any, *, call: Call, batches: Batches, backward: Backward
    ) -> Any:
        jax = self._jax
        is_mapped = tuple(dim is not None for dim in dims)
        dim_of_outputs = None
        if any(is_mapped) or call.effects & jax_effects.CHANGES:
            inputs = [
                whole(jax, call.name, jax.numpy.moveaxis(each, dim, 0) if dim else each)
                for each, dim in zip(inputs, dims, strict=True)
            ]
            batches = (Batch(axis.size, is_mapped), *batches)
            dim_of_outputs = 0
        outputs = self._bind(*inputs, call=call, batches=batches, backward=backward)
        return outputs, [dim_of_outputs] * len(outputs)

    def _linearize(self, inputs: Any, tangents: Any, **params: Any) -> Any:
        """Return the outputs and their tangents, for which the backward pass's arrays are saved."""
        call = params["call"]
        outputs = self._bind(*inputs, **params)
        saved = [*inputs, *(outputs if params["backward"].reads_outputs else ())]
        is_mutated = [False] * len(inputs)
        for slot, output in zip(call.outputs, outputs, strict=True):
            source = call.buffers[slot].source
            if source is not None:
                saved[source] = output
                is_mutated[source] = True
        is_active = tuple(not isinstance(each, self._ad.Zero) for each in tangents)
        active = [each for each, flag in zip(tangents, is_active, strict=True) if flag]
        found = []
        if any(self._is_inexact(each) for each in outputs):
            flags = {"is_active": is_active, "is_mutated": tuple(is_mutated)}
            found = list(self._tangent.bind(*saved, *active, **flags, **params))
        return outputs, [
            found.pop(0)
            if self._is_inexact(each)
            else self._ad.Zero(self._jax.typeof(each).to_tangent_aval())
            for each in outputs
        ]

    def _is_inexact(self, array: Any) -> bool:
        numpy = self._jax.numpy
        return bool(numpy.issubdtype(array.dtype, numpy.inexact))

    def _tangent_types(self, *operands: Any, call: Call, batches: Batches, **_: Any) -> Any:
        return list(filter(self._is_inexact, self._types(operands[0], call, batches)))

    def _transpose(
        self,
        cotangents: Any,
        *operands: Any,
        call: Call,
        batches: Batches,
        backward: Backward,
        is_active: tuple[bool, ...],
        is_mutated: tuple[bool, ...],
    ) -> Any:
        jax = self._jax
        if all(isinstance(each, self._ad.Zero) for each in cotangents):
            return [None] * len(operands)
        saved = operands[: -sum(is_active)]
        given = map(self._ad.instantiate_zeros, cotangents)
        buffers = [call.buffers[slot] for slot in call.outputs]
        grads = [next(given) if self._is_inexact(each) else None for each in buffers]
        axes = varying_axes(jax, saved)

        def of_one(*arrays: Any) -> Any:
            pairs = zip(backward(*arrays), is_active, strict=True)
            return [each if flag else None for each, flag in pairs]

        of_all = of_one
        for batch in reversed(batches):
            of_all = partial(self._map_backward, of_all, batch, is_mutated)
        gradients = of_all(list(saved[: len(is_active)]), list(saved[len(is_active) :]), grads)
        wanted = [each for each, flag in zip(gradients, is_active, strict=True) if flag]
        alike = [None if each is None else varying_over(jax, each, axes) for each in wanted]
        return [*[None] * len(saved), *alike]

    def _map_backward(
        self, backward: Any, batch: Batch, is_mutated: tuple[bool, ...], *arrays: Any
    ) -> Any:
        """Run a backward pass over a batch, and sum the gradients of the inputs that it shares."""
        pairs = zip(batch.is_mapped, is_mutated, strict=True)
        input_axes = [0 if any(flags) else None for flags in pairs]
        gradients = self._jax.vmap(backward, (input_axes, 0, 0), axis_size=batch.size)(*arrays)
        return [
            each if is_mapped or each is None else each.sum(0)
            for each, is_mapped in zip(gradients, batch.is_mapped, strict=True)
        ]


def _refuse_forward_mode(*_: Any, call: Call, **params: Any) -> NoReturn:
    raise TypeError(
        f"{call.name} has no derivative in forward mode, which jax.jvp, jacfwd and hessian use. "
        "Use jax.grad, vjp or jacrev, as in jax.jacrev(jax.jacrev(f)) for a Hessian"
    )
