"""A traced call as data, and the custom call of XLA that it becomes."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

from .replay import Plan, Step


class Buffer(NamedTuple):
    """One array of a call."""

    shape: tuple[int, ...]
    dtype: Any
    source: int | None  # its position among the call's inputs, unless the call allocates it
    fill: Any  # the first value of an allocated array, or None
    is_written: bool

    @property
    def is_operand(self) -> bool:
        return self.source is not None or self.fill is not None or not self.is_written


class Call:
    """Launches with their arrays. Two calls that do the same are equal, so they compile once.

    The steps' slots and `outputs` are positions in `buffers`.
    """

    takes_token = True  # if its effects need an order

    def __init__(
        self, name: str, steps: list[Step], buffers: list[Buffer], outputs: list[int]
    ) -> None:
        self.name = name
        self.buffers = buffers
        self.outputs = outputs
        self.effects = frozenset(effect for step in steps for effect in step.effects)
        self._operands = [at for at, each in enumerate(buffers) if each.is_operand]
        self._results = [at for at, each in enumerate(buffers) if each.is_written]
        places = {slot: (False, at) for at, slot in enumerate(self._operands)}
        places |= {slot: (True, at) for at, slot in enumerate(self._results)}
        self.plan = Plan(steps, [places[slot] for slot in sorted(places)]) if steps else None
        # A module that was reloaded has new variables, even if its code is the same.
        modules = [step.module for step in steps]
        # Fills are compared as text, because -0.0 equals 0.0 and NaN does not equal itself.
        exact = [each._replace(fill=repr(each.fill)) for each in buffers]
        self._key: tuple[Any, ...] = (name, self.plan and self.plan.key, *modules, *exact, *outputs)
        self._hash = hash(self._key)

    def __repr__(self) -> str:
        return f"{self.name}(plan={self.plan and self.plan.key})"

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and self._key == other._key

    def unordered(self) -> Call:
        made = copy.copy(self)
        made.takes_token = False
        made._key = (*self._key, "unordered")
        return made

    def emit(
        self,
        jax: Any,
        target: str,
        inputs: Sequence[Any],
        tokens: Sequence[Any],
        has_side_effect: bool,
    ) -> Any:
        """Return the outputs, followed by the tokens as the call has left them.

        XLA copies an operand that is also a result, if anything else still needs it.
        """
        axes = varying_axes(jax, inputs)

        def first_value(slot: int) -> Any:
            buffer = self.buffers[slot]
            if buffer.source is not None:
                return inputs[buffer.source]
            return filled(jax, buffer, axes)

        values = {slot: first_value(slot) for slot in {*self._operands, *self.outputs}}
        if self.plan:
            buffers = [self.buffers[slot] for slot in self._results]
            kinds = [type_of(jax, each, jax.typeof(inputs[0])) for each in buffers]
            custom_call = jax.ffi.ffi_call(
                target,
                [*kinds, *map(jax.typeof, tokens)],
                has_side_effect=has_side_effect,
                input_output_aliases={
                    at: self._results.index(slot)
                    for at, slot in enumerate(self._operands)
                    if slot in self._results
                },
            )
            operands = [values[slot] for slot in self._operands]
            key = jax.numpy.dtype("uint64").type(self.plan.key)
            made = custom_call(*operands, *tokens, plan=key)
            values.update(zip(self._results, made, strict=False))
            tokens = made[len(kinds) :]
        return [*(values[slot] for slot in self.outputs), *tokens]


def type_of(jax: Any, buffer: Buffer, like: Any, sizes: tuple[int, ...] = ()) -> Any:
    """Return a buffer's type behind the axes of vmaps, with the mesh and varying axes of `like`."""
    sharding = like.sharding.update(spec=jax.P())
    shape = sizes + buffer.shape
    return like.update(shape=shape, dtype=buffer.dtype, weak_type=False, sharding=sharding)


def filled(jax: Any, like: Any, axes: frozenset[Any]) -> Any:
    """Return the first values of an allocated array, which vary along these shard_map axes."""
    values = jax.numpy.full(like.shape, 0 if like.fill is None else like.fill, like.dtype)
    return varying_over(jax, values, axes)


def varying_axes(jax: Any, arrays: Sequence[Any]) -> frozenset[Any]:
    """Return the shard_map axes along which any of these arrays differs between devices."""
    kinds = [jax.typeof(each) for each in arrays if each is not None]
    return frozenset(axis for kind in kinds for axis in kind.manual_axis_type.varying)


def varying_over(jax: Any, array: Any, axes: frozenset[Any]) -> Any:
    missing = axes and axes - varying_axes(jax, [array])
    return jax.lax.pcast(array, tuple(missing), to="varying") if missing else array


def whole(jax: Any, name: str, array: Any) -> Any:
    """Return an array whose type has no sharded axis, and refuse one that would be gathered."""
    kind = jax.typeof(array)
    if not any(kind.sharding.spec):
        return array
    if kind.sharding.shard_shape(kind.shape) != kind.shape:
        raise TypeError(
            f"{name} got {kind}, which is sharded over an explicit mesh, and a kernel takes whole "
            "arrays. Call it under jax.shard_map to run it on each shard, or gather the array "
            "with jax.reshard(array, jax.P())"
        )
    return jax.reshard(array, kind.sharding.update(spec=jax.P()))  # those axes have one device
