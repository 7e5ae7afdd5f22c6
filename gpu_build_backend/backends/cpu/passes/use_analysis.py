"""Finds what the values that a function reads from memory are used for."""

from __future__ import annotations

from collections import defaultdict

from gpu_build_backend import ir
from gpu_build_backend.ir import values
from gpu_build_backend.passes.provenance import Provenance

_SAME_BITS = ("phi", "bitcast")


class UseAnalysis:
    """The use analysis of one function. Each method takes an instruction that reads memory."""

    def __init__(
        self, function: ir.Function, uses: ir.Uses, provenance: Provenance, is_kernel: bool
    ) -> None:
        self._uses = uses
        self._provenance = provenance
        self._results = {each.value for each in function.parameters} if is_kernel else set()
        instructions = list(function.instructions())
        self._deciding = self._upstream(
            [value for each in instructions for value in self._decided_by(each)]
        )
        expected: dict[ir.Value, list[ir.Value]] = defaultdict(list)
        for swap in instructions:
            if isinstance(swap, ir.MemoryAccess) and swap.opcode == "cmpxchg":
                expected[provenance.base_of(swap.pointer)].append(swap.value)
        self._guesses = {base: self._upstream(own, _SAME_BITS) for base, own in expected.items()}

    def decides(self, read: ir.Instruction) -> bool:
        """Return whether what the thread does next may depend on the value."""
        return read in self._deciding

    def is_guess(self, read: ir.Instruction, pointer: ir.Value) -> bool:
        """Return whether the value is the expected one of a compare-and-swap on the same array.

        Such a read is no data race, because the compare-and-swap notices a stale value.
        """
        return bool(self._guesses) and read in self._guesses.get(
            self._provenance.base_of(pointer), ()
        )

    def puts_back(self, read: ir.Instruction, pointer: ir.Value) -> bool:
        """Return whether the read is part of setting a bit-field: clang's load, `and`, `or`, store."""
        clearing = self._only_user(read, "and")
        if not clearing or values.integer_of(clearing.operands[1]) is None:
            return False
        setting = self._only_user(clearing, "or")
        store = setting and self._only_user(setting, "store")
        return isinstance(store, ir.MemoryAccess) and store.pointer == pointer

    def _only_user(self, instruction: ir.Instruction, opcode: str) -> ir.Instruction | None:
        users = self._uses.users(instruction.name)
        return users[0] if len(users) == 1 and users[0].opcode == opcode else None

    def _decided_by(self, instruction: ir.Instruction) -> list[ir.Value]:
        """Return the operands of an instruction that may decide what the thread does next.

        Besides the conditions of branches, these are the values that go to a caller or a callee,
        whose use is unknown, and the address of a load, which may be following a linked structure.
        """
        if instruction.opcode in ("br", "switch", "ret", "load"):
            return instruction.operands
        if isinstance(instruction, ir.Call) and not ir.is_intrinsic(instruction.callee_name):
            return instruction.operands
        if isinstance(instruction, ir.MemoryAccess) and instruction.opcode == "store":
            # It may be read again, unless it goes to the kernel's results.
            is_result = self._provenance.base_of(instruction.pointer) in self._results
            return [] if is_result else [instruction.value]
        return []

    def _upstream(
        self, start: list[ir.Value], through: tuple[str, ...] = ()
    ) -> set[ir.Instruction]:
        """Return the instructions that these values are computed from.

        The search goes on only through the opcodes in `through`, or through all if that is empty.
        """
        found = set()
        unvisited = list(start)
        while unvisited:
            definition = self._uses.definition(unvisited.pop())
            if definition and definition not in found:
                found.add(definition)
                if not through or definition.opcode in through:
                    unvisited += definition.operands
        return found
