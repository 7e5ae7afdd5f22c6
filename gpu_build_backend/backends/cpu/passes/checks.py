"""Instruments a module, so that it reports each memory access to the runtime of cpu-checked."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Collection

from gpu_build_backend import ir
from gpu_build_backend.backends.cpu.passes import waiting
from gpu_build_backend.backends.cpu.passes.use_analysis import UseAnalysis
from gpu_build_backend.ir import types, values
from gpu_build_backend.ir.memory import Access
from gpu_build_backend.passes.provenance import Provenance

_OWN_LOAD = "gpu_build_own_load"
_WIDEST_ACCESS = 16  # a GPU asks for no more alignment than this
# A pointer's provenance is the index of a kernel's parameter, or one of these.
_FROM_VARIABLE = -1
_FROM_ELSEWHERE = -2


class Manner(enum.IntFlag):
    """The flags that describe an access. They must match the runtime's checks.h."""

    READS = 1
    WRITES = 2
    ATOMIC = 4
    VOLATILE = 8
    COPY = 16
    DECIDES = 32
    PUTS_BACK = 64


def mark_own_loads(module: ir.Module) -> None:
    """Mark each load that the module has before LLVM simplifies it.

    Afterwards, a load without the mark is one that LLVM has made out of a copy of memory.
    """
    for function in module.definitions():
        for instruction in function.instructions():
            if instruction.opcode == "load":
                instruction.metadata[_OWN_LOAD] = "!{}"


def instrument(module: ir.Module, kernels: Collection[str], source: str) -> None:
    """Add a call of the checker to each memory access, and note the place of calls that may fail.

    Reports name `source` as the place of an instruction that has no line.
    """
    places = _Places(module, source)
    for function in module.definitions():
        _Instrumenter(module, function, places, function.name in kernels).run()


class _Places:
    """Keeps one string in the module for each source line that a report may name."""

    def __init__(self, module: ir.Module, source: str) -> None:
        self._module = module
        self._source = source
        self._by_location: dict[str, ir.Value] = {}
        self._by_text: dict[str, ir.Value] = {}

    def of(self, instruction: ir.Instruction) -> ir.Value:
        location = instruction.metadata.get("dbg", "")
        if location not in self._by_location:
            text = ir.metadata.place(self._module, location) or self._source
            if text not in self._by_text:
                name = f"gpu_build_place.{len(self._by_text)}"
                self._by_text[text] = self._module.add_string(name, f"{text}\0")
            self._by_location[location] = self._by_text[text]
        return self._by_location[location]


class _Instrumenter:
    def __init__(
        self, module: ir.Module, function: ir.Function, places: _Places, is_kernel: bool
    ) -> None:
        self._builder = ir.Builder(module, function)
        self._places = places
        uses = ir.Uses(function)
        self._provenance = Provenance(function, uses)
        self._analysis = UseAnalysis(function, uses, self._provenance, is_kernel)
        parameters = function.parameters if is_kernel else []
        self._parameter_indices = {each.value: index for index, each in enumerate(parameters)}

    def run(self) -> None:
        builder = self._builder
        may_fail = _calls_that_may_fail(builder.function)
        for instruction in builder.walk():
            if instruction in may_fail:
                builder.call("gpu_build_note_place", types.VOID, self._places.of(instruction))
            accesses = ir.memory.accesses(builder.module, instruction)
            for access in accesses:
                self._check(instruction, access)
            if any(access.writes for access in accesses):
                builder.keep()
                builder.call("gpu_build_check_stored", types.VOID)

    def _check(self, instruction: ir.Instruction, access: Access) -> None:
        builder = self._builder
        size = access.size
        if size.type != types.I64:
            size = builder.cast("zext", size, types.I64)
        manner = ir.constant(types.I32, self._manner(instruction, access).value)
        alignment = ir.constant(types.I32, min(access.alignment, _WIDEST_ACCESS))
        base = self._provenance.base_of(access.pointer)
        arguments = [access.pointer, size, manner, alignment, base]
        place = self._places.of(instruction)
        if local_type := self._provenance.local_type(base):
            extent = values.size_of(local_type)
            builder.call("gpu_build_check_local", types.VOID, *arguments, extent, place)
        else:
            builder.call(
                "gpu_build_check", types.VOID, *arguments, self._provenance_code(base), place
            )

    def _provenance_code(self, base: ir.Value) -> ir.Value:
        if isinstance(base, ir.Local):
            return ir.constant(types.I32, self._parameter_indices.get(base, _FROM_ELSEWHERE))
        return ir.constant(
            types.I32, _FROM_VARIABLE if isinstance(base, ir.Global) else _FROM_ELSEWHERE
        )

    def _manner(self, instruction: ir.Instruction, access: Access) -> Manner:
        manner = Manner(0)
        if access.writes:
            manner |= Manner.WRITES
        if access.is_atomic:
            manner |= Manner.ATOMIC
        if access.is_volatile:
            manner |= Manner.VOLATILE
        if not access.reads:
            return manner
        manner |= Manner.READS
        if access.is_copy or _is_part_of_a_copy(instruction):
            manner |= Manner.COPY
        if (access.is_atomic or access.is_volatile) and self._analysis.decides(instruction):
            manner |= Manner.DECIDES
        if not access.writes and self._analysis.is_guess(instruction, access.pointer):
            manner |= Manner.ATOMIC
        if self._analysis.puts_back(instruction, access.pointer):
            manner |= Manner.PUTS_BACK
        return manner


def _is_part_of_a_copy(instruction: ir.Instruction) -> bool:
    """Return whether a load is what is left of a copy, and so may be reading padding.

    Padding is loaded as an integer, and never as a float, a pointer or a vector.
    """
    if instruction.opcode != "load" or _OWN_LOAD in instruction.metadata:
        return False
    is_vector = isinstance(instruction.type, types.Vector)
    return not is_vector and instruction.type not in (types.FLOAT, types.DOUBLE, types.PTR)


def _calls_that_may_fail(function: ir.Function) -> set[ir.Instruction]:
    """Return the calls whose source line the runtime needs in order to report a failure.

    These are traps, waits, and calls that never return. One of the last, such as Rust's panic, may
    trap in a library that has no line numbers.
    """
    return {
        call
        for call, following in itertools.pairwise(function.instructions())
        if isinstance(call, ir.Call) and "dbg" in call.metadata
        if following.opcode == "unreachable"
        or ir.calls(call, "gpu_build_trap", *waiting.PRIMITIVES)
    }
