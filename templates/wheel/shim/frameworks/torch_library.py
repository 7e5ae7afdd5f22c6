"""An operator in PyTorch's dispatcher, for compilers, tracers, modes and the rules of users."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from .. import short_cuts
from ..guards import Call, Guard
from . import Framework, torch_compiler
from .definitions import Definition, listed
from .torch_autograd import Gradient
from .torch_backward import Given
from .torch_backward_operator import BackwardOperator
from .torch_compiler import Compiler, described
from .torch_modes import Modes
from .torch_passing import note_arguments, passed_on
from .torch_schemas import Form, Library, as_list, lock, tensors, unlisted
from .torch_sharding import Sharding
from .tracing import Outline

# The dispatch keys for which users register rules and kernels, beside those that replace ours.
RULE_KEYS = "CPU CUDA AutocastCPU AutocastCUDA AutogradCPU AutogradCUDA FuncTorchBatched".split()


class Overload(NamedTuple):
    call: Any
    new_count: int | None  # None if it returns a list
    kernels: Guard | None  # passes while it has only our kernels


class Finished(NamedTuple):
    """What the real or fake version of an operator has last computed."""

    owner: object
    form: Form
    new: list[Any] | None = None  # if they did not fit the overload's schema


class Miscount(TypeError):
    """The body has allocated another number of results than the overload returns."""

    finished: Finished


class _Thread(threading.local):
    finished: Finished | None = None


_thread = _Thread()


class Registered:
    """An operator as it is registered with PyTorch's dispatcher.

    It returns only the arrays that the body has allocated, since results must alias nothing. Their
    number is unknown before a call. So the default overload, which an exported program can always
    find, returns a list. `results_N` returns N tensors, as rules and mutation need.
    """

    def __init__(
        self,
        framework: Framework,
        modes: Modes,
        compiler: Compiler,
        definition: Definition,
        gradient: Gradient,
        run: Callable[..., Any],
    ) -> None:
        self._framework = framework
        self._modes = modes
        self._torch = modes.torch
        self._compiler = compiler
        self._definition = definition
        self._gradient = gradient
        self._run = run
        self._sharding = Sharding(modes, definition)
        self._overloads: dict[int | None, Overload] = {}
        self._counts: dict[object, int] = {}  # of the last call of each kind
        self.exposed: list[Overload] = []  # those that for_torch() has returned
        with lock:
            self._library = Library(self._torch, definition)
            self._default = self.overload(0 if definition.mutated else None)
        self._backward = BackwardOperator(
            framework, modes, compiler, definition, self._library, gradient.backward
        )

    def overload(self, count: int | None) -> Overload:
        """Return the overload for this number of results, and define it on first use."""
        if count is None and self._definition.mutated:
            return self._default
        with lock:
            if count not in self._overloads:
                self._overloads[count] = self._define(count)
            return self._overloads[count]

    def _define(self, count: int | None) -> Overload:
        returns = "Tensor[]" if count is None else tensors(count)
        # DTensor returns the first argument as the result of an operator whose name ends in `_`.
        dot = "" if self._library.name.endswith("_") else "."
        overload = self._library.define(
            f"{dot}results_{count}" if self._overloads else "",
            f"({self._library.parameters(may_mutate=True)}) -> {returns}",
            partial(self._real, count),
            partial(self._fake, count),
            partial(self._with_autograd, count),
        )
        self._compiler.keep_until_traced(overload)
        name = overload.name()
        dump = short_cuts.find(self._torch, "_C._dispatch_dump", lambda f: "Autograd" in f(name))
        return Overload(overload, count, dump and Guard(Call(partial(dump, name)), dump(name)))

    def may_have_rules(self) -> bool:
        """Return whether a call must go through the dispatcher, for what a user has registered."""
        if any(not each.kernels for each in self.exposed):
            return True
        return any(map(self._has_rules, (self._default, *self.exposed)))

    def _has_rules(self, overload: Overload) -> bool:
        if overload.kernels:
            return not overload.kernels.passes()
        return any(self._has_kernel(overload, key) for key in RULE_KEYS)

    def _has_kernel(self, overload: Overload, key: str) -> bool:
        has_kernel = overload.call.has_kernel_for_dispatch_key
        return bool(has_kernel(getattr(self._torch.DispatchKey, key)))

    def refuse_transforms(self, args: Sequence[Any]) -> None:
        name = self._definition.name
        if self._torch.jit.is_tracing():
            raise RuntimeError(f"{name} does not run under torch.jit.trace. Use torch.export")
        if not self._modes.is_transformed():
            self._modes.refuse_tangents(name, args)
        elif not any(self._has_kernel(each, "FuncTorchBatched") for each in self.exposed):
            raise self._transformed()

    def _transformed(self) -> RuntimeError:
        name = self._definition.name
        return RuntimeError(
            f"{name} does not run under torch.func or torch.vmap. Use torch.autograd and a loop, "
            f"or for vmap give {name}.for_torch() a rule with torch.library.register_vmap"
        )

    def call(self, args: Sequence[Any]) -> Any:
        thread = torch_compiler.thread
        was_in_operator = thread.is_in_operator
        thread.is_in_operator = True
        try:
            return self._call(args)
        finally:
            thread.is_in_operator = was_in_operator

    def _call(self, args: Sequence[Any]) -> Any:
        if not self.exposed and not self._definition.mutated:
            return self._call_overload(self._default, args)
        kind = self._definition.kind_of(args)
        # A call with memory takes the last count, so that a new size or seed needs no trace.
        count = self._counts.get(kind) if self._modes.have_memory(args) else None
        if count is None:
            count = self._count(kind, args)
        try:
            return self._call_overload(self._choose(count), args)
        except Miscount as error:
            finished = error.finished
            if finished.owner is not self:
                raise
        self._counts[kind] = finished.form.new_count
        return self._call_overload(self._choose(finished.form.new_count), args, finished)

    def _count(self, kind: object, args: Sequence[Any]) -> int | None:
        """Return the number of results to expect. A wrong one costs only time."""
        try:
            self._counts[kind] = self._traced_form(args).new_count
        except Exception:
            # A rule may give the body other arguments, as one for autocast does.
            for each in filter(self._has_rules, (*self.exposed, self._default)):
                return each.new_count
            raise
        return self._counts[kind]

    def _choose(self, count: int | None) -> Overload:
        """Return the overload for a call with this many results, with the user's rules if any."""
        if self._definition.mutated:
            fitting = [self.overload(count)]
        else:
            fitting = [each for each in self.exposed if each.new_count == count]
            fitting.insert(0 if self._compiler.is_exporting() else 1, self._default)
        ruled = list(filter(self._has_rules, (*self.exposed, self._default)))
        if not ruled:
            return fitting[0]
        for each in fitting:
            if each in ruled:
                return each
        name = self._definition.name
        raise RuntimeError(
            f"{name} has a rule or a kernel for {ruled[0].call}, and this call allocates {count} "
            f"results. Register it for {name}.for_torch(results={count}) too"
        )

    def _call_overload(
        self, overload: Overload, args: Sequence[Any], finished: Finished | None = None
    ) -> Any:
        run = overload.call
        if self._torch.is_inference_mode_enabled():  # then the dispatcher skips our autograd kernel
            run = partial(self._lower, overload.new_count, run)
        if self._definition.mutated and self._modes.is_autocasting():
            run = partial(self._without_casts, run)
        return self._result_of(run, args, finished)

    def _without_casts(self, run: Callable[..., Any], *args: Any) -> Any:
        """Call `run`, and raise if a rule for autocast has replaced a mutated tensor by a copy."""
        returned, passed = passed_on(self._definition, run, args)
        for at in self._definition.mutated:
            if passed and args[at] is not None and passed[at].dtype != args[at].dtype:
                raise RuntimeError(
                    f"{self._definition.name} mutates {self._definition.parameters[at].name!r}, "
                    f"which its autocast rule has cast to {passed[at].dtype}, so the write went to "
                    "a copy. Pass a tensor of that type"
                )
        return returned

    def _result_of(
        self, run: Callable[..., Any], args: Sequence[Any], finished: Finished | None
    ) -> Any:
        """Return the body's whole result from `run`, which returns its new arrays."""
        _thread.finished = finished
        try:
            new = as_list(run(*args))
            finished = _thread.finished
        except BaseException:
            _thread.finished = None
            raise
        if finished and finished.owner is self:
            return finished.form.result_from(new, args)
        return self._traced_form(args).result_from(new, args)  # a user's kernel has run

    def _outline(self, args: Sequence[Any]) -> Outline:
        outline = Outline(self._framework, self._definition, args)
        self._compiler.note(outline.effects)
        return outline

    def _traced_form(self, args: Sequence[Any]) -> Form:
        outline = self._outline(args)
        return Form.of(outline.result, outline.args)

    def _plain(self, args: Sequence[Any]) -> list[Any]:
        return self._definition.with_plain_scalars(args, self._framework.dtype)

    def _real(self, count: int | None, *args: Any) -> Any:
        finished = _thread.finished
        if finished and finished.owner is self and finished.new is not None:
            return self._returned(count, finished.form, finished.new)  # the body has run already
        plain = self._plain(args)
        result = self._run(*plain)
        note_arguments(self._definition, args)
        form = Form.of(result, plain)
        return self._returned(count, form, form.new_among(result))

    def _fake(self, count: int | None, *args: Any) -> Any:
        first, *others = self._modes.tensors(args)
        for other in others:
            if other.device != first.device:
                raise ValueError(
                    f"{self._definition.name} got arrays on {first.device} and on {other.device}"
                )
        is_in_front_end = self._compiler.enter_graph_of(first)
        plain = self._plain(args)
        outline = self._outline(plain)
        form = Form.of(outline.result, outline.args)
        traced = form.new_among(outline.result)
        new = [first.new_empty(each.shape, dtype=each.dtype) for each in traced]
        if self._needs_order(outline, form):
            self._compiler.keep(self._overloads[count].call)
        else:
            self._compiler.release(self._overloads[count].call)
        note_arguments(self._definition, args)
        if is_in_front_end and not torch_compiler.thread.is_in_operator:
            gradients = self._traced_gradients(plain, form.result_from(new, plain))
            self._compiler.tag_caches((described(new), form, sorted(outline.effects), gradients))
        return self._returned(count, form, new)

    def _traced_gradients(self, args: Sequence[Any], result: Any) -> object:
        """Return all that a compiled backward pass takes from the backward function."""
        if not any(each.requires_grad for each in self._modes.tensors(args)):
            return None
        outputs = listed(result)
        given = Given(tuple(args), outputs, outputs, isinstance(result, tuple))
        effects = torch_compiler.thread.effects = set()
        gradients = None
        with suppress(Exception):  # the backward pass reports it, if there is one
            gradients = described(self._backward.trace(given))
        torch_compiler.thread.effects = None
        return gradients, sorted(effects), self._definition.backward_reads_output

    def _returned(self, count: int | None, form: Form, new: list[Any]) -> Any:
        if count not in (None, len(new)):
            name = self._definition.name
            error = Miscount(
                f"{name} has allocated {len(new)} results, and this overload returns {count}. "
                f"Use {name}.for_torch(results={len(new)})"
            )
            error.finished = Finished(self, form, new)
            raise error
        _thread.finished = Finished(self, form)
        return new if count is None else unlisted(new)

    def _with_autograd(self, count: int | None, below: Callable[..., Any], *given: Any) -> Any:
        args = self._plain(given)
        # An exported program comes straight here, and its tangents would be taken for zero.
        self._modes.refuse_tangents(self._definition.name, args)
        lower = partial(self._lower, count, below)
        if not self._modes.need_gradient(args):
            return lower(*args)
        if self._modes.is_transformed():
            raise self._transformed()
        finished = _thread.finished
        if finished and finished.new is None:
            finished = None
        result = self._gradient.apply(lambda *args: self._result_of(lower, args, finished), *args)
        form = Form.of(result, args)
        return self._returned(count, form, form.new_among(result))

    def _lower(self, count: int | None, below: Callable[..., Any], *args: Any) -> Any:
        """Go on below autograd. For a compiler, add what it must know of the call."""
        self._modes.note_writes(self._definition, args)
        if self._modes.are_distributed(args):
            self._sharding.key_cache(self._overloads[count].call, args, self._outline)
            below = partial(self._sharding.call, below)
        if not self._compiler.is_tracing(args):
            return below(*args)
        self._compiler.enter_graph_of(self._modes.tensors(args)[0])
        outline = self._outline(args)
        form = Form.of(outline.result, outline.args)
        new = None
        if self._modes.are_distributed(args):  # only the operator itself has a sharding rule
            new = self._compiler.call_distributed(below, args)
        elif self._needs_order(outline, form):
            new = self._in_order(self._overloads[count], form.new_count, args)
            if new is None:
                self._compiler.refuse_unordered(self._definition.name, outline.effects)
        if new is None:
            new = as_list(below(*args))
        if not self._compiler.is_retracing(args):
            self._compiler.stamp(new)
        return self._returned(count, form, new)

    def _needs_order(self, outline: Outline, form: Form) -> bool:
        mutates = bool(self._definition.mutated)
        return self._compiler.needs_order(outline.effects, bool(form.new_count), mutates)

    def _in_order(self, overload: Overload, count: int, args: Sequence[Any]) -> list[Any] | None:
        """Call the ordered version of an overload, and return the new arrays.

        PyTorch orders only operators that mutate nothing, so this one changes copies.
        """
        mutated = [at for at in self._definition.mutated if args[at] is not None]

        def on_copies(*given: Any) -> list[Any]:
            copies = {id(given[at]): given[at].clone() for at in mutated}
            new = as_list(overload.call(*[copies.get(id(each), each) for each in given]))
            return [*new, *(copies[id(given[at])] for at in mutated)]

        def fake(*given: Any) -> list[Any]:
            new = as_list(self._fake(overload.new_count, *given))
            return [*new, *(given[at].clone() for at in mutated)]

        ending = "_".join(map(str, (overload.new_count, count, *mutated)))
        name = f"{self._library.namespace}::{self._library.name}__ordered_{ending}"
        parameters = self._library.parameters(may_mutate=False)
        ordered = self._compiler.ordered(name, parameters, count + len(mutated), on_copies, fake)
        if not ordered:
            return None
        results: list[Any] = ordered(*args)
        for at, copy in zip(mutated, results[count:], strict=True):
            args[at].copy_(copy)
        return results[:count]
