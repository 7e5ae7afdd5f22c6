"""Tells JAX what kernels do beside filling arrays, so that it keeps their calls and their order."""

from __future__ import annotations

import inspect
from importlib import import_module
from typing import Any, NamedTuple

from .jax_calls import Call

# A kernel that may only stop needs no order. It is better off without one, because a program that
# fails spoils its thread's token, and with it each later program that needs order.
UNORDERED = frozenset({"stops"})
CHANGES = frozenset({"writes_variables", "prints"})  # with these, two calls are not like one


class Effects(NamedTuple):
    unordered: Any
    ordered: Any

    def of(self, call: Call) -> Any:
        """Return JAX's effect for a call, or None."""
        if not call.effects:
            return None
        return self.ordered if call.takes_token and call.effects - UNORDERED else self.unordered


def token_would_abort(jax: Any) -> bool:
    """Return whether this is a shard_map over only some axes, where a token aborts XLA of JAX 0.10."""
    mesh = jax.sharding.get_abstract_mesh()
    is_partial = 0 < len(mesh.manual_axes) < len(mesh.axis_names)
    return is_partial and jax.__version_info__ < (0, 11)


def effects(jax: Any) -> Effects:
    """Return the effects, which all wheels share so that their calls keep one order."""
    shared = vars(jax.ffi)
    if "gpu_build_effects" not in shared:
        shared.setdefault("gpu_build_effects", _new_effects(jax))
    return Effects(*shared["gpu_build_effects"])


def _new_effects(jax: Any) -> tuple[Any, Any]:
    """Return effects that derive from JAX's own, whose classes decide where they are allowed.

    Those of jax.debug may be under grad and checkpoint, and that of io_callback on several devices.
    """
    io_callback = import_module("jax.experimental").io_callback
    program = jax.make_jaxpr(lambda: io_callback(print, None, ordered=True))()
    bases = {
        "Launch": (jax.debug.DebugEffect,),
        "OrderedLaunch": (jax.debug.OrderedDebugEffect, *map(type, program.effects)),
    }
    made = []
    for name, own_bases in bases.items():
        members = {  # jax.export needs all instances to be equal
            "__module__": "gpu_build",
            "__str__": lambda self: type(self).__name__,
            "__eq__": lambda self, other: type(self) is type(other),
            "__hash__": lambda self: hash(type(self)),
        }
        kind = type(name, own_bases, members)
        import_module("jax.interpreters.mlir").lowerable_effects.add_type(kind)
        made.append(kind())
    return made[0], made[1]


def keep_in_loops(jax: Any, primitive: Any) -> None:
    """Keep JAX from moving a primitive out of a scan, which would then run it only once.

    When JAX differentiates a scan, it evaluates all that does not vary before the loop, whatever
    its effects. These rules have the primitive's results count as unknown then.
    """
    partial_eval = import_module("jax.interpreters.partial_eval")
    variable = import_module("jax.extend.core").Var

    def must_stay(call: Call, is_in_trace: bool) -> bool:
        # An assertion about arrays that do not vary holds in every turn, or in none.
        return bool(call.effects - UNORDERED) and _is_hoisting(jax, is_in_trace)

    def in_a_trace(trace: Any, first: Any, *others: Any, **params: Any) -> Any:
        if must_stay(params["call"], is_in_trace=True):
            first = trace.instantiate_const(first)
        return trace.default_process_primitive(primitive, (first, *others), params)

    def in_a_checkpoint(_: Any, unknown: list[bool], at_hand: list[bool], equation: Any) -> Any:
        count = len(equation.outvars)
        if not any(unknown) and not must_stay(equation.params["call"], is_in_trace=False):
            return equation, None, [False] * count, [False] * count, []  # saved, never run again
        pairs = zip(equation.invars, at_hand, strict=True)
        residuals = [each for each, flag in pairs if isinstance(each, variable) and not flag]
        return None, equation, [True] * count, [True] * count, residuals

    partial_eval.custom_partial_eval_rules[primitive] = in_a_trace
    partial_eval.partial_eval_jaxpr_custom_rules[primitive] = in_a_checkpoint


def _is_hoisting(jax: Any, is_in_trace: bool) -> bool:
    """Return whether a scan has started the running partial evaluation, to find its invariants.

    JAX also evaluates partly to linearize, and only the stack tells the two apart. A scan looks for
    invariants with a trace, which a checkpoint's rule may have handed on to its own evaluator.
    """
    partial_eval = import_module("jax.interpreters.partial_eval")
    primitives = import_module("jax.extend.core.primitives")
    of_checkpoint = partial_eval.custom_partial_eval_rules[primitives.remat_p].__code__
    of_scan = partial_eval.partial_eval_jaxpr_custom_rules[primitives.scan_p].__code__
    evaluator = inspect.unwrap(partial_eval.trace_to_jaxpr_nounits).__code__
    is_in_evaluator = False
    frame = inspect.currentframe()
    while frame:
        code = frame.f_code
        if code is of_scan and is_in_trace:
            return True
        if code.co_filename == of_scan.co_filename and is_in_evaluator:
            return True
        is_in_trace = is_in_trace or code is of_checkpoint
        is_in_evaluator = is_in_evaluator or code is evaluator
        frame = frame.f_back
    return False
