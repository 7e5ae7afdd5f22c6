"""Gives each assignment of a 64-bit register a name of its own, as LLVM IR has it.

A compiler may keep an input's address in a register, and later an output's. An analysis that
ignores the order of instructions would take the store for one to the input.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from gpu_build_backend.ir import ptx

Assigns = Callable[[ptx.Instruction], bool]  # whether an instruction assigns its first operand

_WIDE = frozenset({"b64", "u64", "s64", "wide"})
_ENDS_A_BLOCK = ("bra", "brx", "ret", "exit")
_MOST_MOVES = 20  # for each instruction, which keeps the time linear


@dataclass(eq=False)
class _Block:
    number: int
    instructions: list[ptx.Instruction] = field(default_factory=list)
    predecessors: list[_Block] = field(default_factory=list)
    # The latest name of each register, at the end of the block or as far as it has been renamed.
    names: dict[str, str] = field(default_factory=dict)


def renamed(function: ptx.Function, assigns: Assigns) -> list[ptx.Instruction]:
    """Return the function's instructions in no order, with moves where control flow joins."""
    instructions = [each for each in function.statements if isinstance(each, ptx.Instruction)]
    assignments = [each for each in instructions if assigns(each)]
    counts = Counter(name for each in assignments for name in each.operands[0].names)
    reused = {
        name
        for each in assignments
        if not _WIDE.isdisjoint(each.modifiers)
        for name in each.operands[0].names
        if counts[name] > 1
    }
    reused -= {each.name for each in function.results}
    # Doubles are many, and are no pointers. A register that keeps its one name loses only precision.
    reused -= {
        name for each in assignments if "f64" in each.modifiers for name in each.operands[0].names
    }
    if not reused:
        return instructions
    renaming = _Renaming(reused, assigns)
    for block in _blocks(function):
        renaming.rename(block)
    if renaming.join(most_moves=_MOST_MOVES * len(instructions)):
        return renaming.instructions
    # After this, none of those registers is certainly one pointer.
    return instructions + [_instruction("not", name, name) for name in sorted(reused)]


def _instruction(opcode: str, target: str, source: str) -> ptx.Instruction:
    return ptx.Instruction(opcode, ("b64",), (ptx.Name(target), ptx.Name(source)))


def _blocks(function: ptx.Function) -> list[_Block]:
    """Return the basic blocks. The first is empty, so that no branch leads to it."""
    blocks = [_Block(0)]
    # Each copy of a piece of inline assembly has the same labels.
    labelled: dict[str, list[_Block]] = defaultdict(list)
    branches = []

    def start_block(falls_through: bool) -> None:
        blocks.append(_Block(len(blocks), predecessors=[blocks[-1]] if falls_through else []))

    start_block(falls_through=True)
    for statement in function.statements:
        if isinstance(statement, ptx.Label):
            start_block(falls_through=True)
            labelled[statement.name].append(blocks[-1])
            continue
        blocks[-1].instructions.append(statement)
        if statement.opcode in _ENDS_A_BLOCK:
            branches.append((blocks[-1], statement))
            start_block(falls_through=statement.guard is not None)
    # All branches to a label meet in one block, and so do all indirect ones.
    indirect = _Block(-1)
    meetings = {name: _Block(-2 - number, [], [indirect]) for number, name in enumerate(labelled)}
    for name, targets in labelled.items():
        for target in targets:
            target.predecessors.append(meetings[name])
    for block, branch in branches:
        if branch.opcode == "brx":
            indirect.predecessors.append(block)
        for name in (name for operand in branch.operands for name in operand.names):
            if name in meetings:
                meetings[name].predecessors.append(block)
    return blocks


class _Renaming:
    def __init__(self, registers: set[str], assigns: Assigns) -> None:
        self.instructions: list[ptx.Instruction] = []
        self._registers = registers
        self._assigns = assigns
        self._unjoined: list[tuple[_Block, str, str]] = []  # a register and its name on entry

    def rename(self, block: _Block) -> None:
        def read(name: str) -> str:
            return self._current(block, name) if name in self._registers else name

        for instruction in block.instructions:
            operands = instruction.operands
            if all(self._registers.isdisjoint(each.names) for each in operands):
                self.instructions.append(instruction)
                continue
            first = 1 if self._assigns(instruction) else 0
            sources = [ptx.renamed(each, read) for each in operands[first:]]
            if first:
                self._assign(block, instruction)
            targets = [ptx.renamed(each, read) for each in operands[:first]]
            self.instructions.append(
                ptx.Instruction(instruction.opcode, instruction.modifiers, (*targets, *sources))
            )

    def _assign(self, block: _Block, instruction: ptx.Instruction) -> None:
        target = instruction.operands[0]
        is_whole = all(
            isinstance(each, ptx.Name) and not each.selector for each in ptx.elements(target)
        )
        for register in self._registers.intersection(target.names):
            name = f"{register}={len(self.instructions)}"
            if instruction.guard or not is_whole:
                self.instructions.append(_instruction("mov", name, self._current(block, register)))
            block.names[register] = name

    def _current(self, block: _Block, register: str) -> str:
        if block.number == 0:
            return register  # it may be a parameter
        if register not in block.names:
            block.names[register] = f"{register}@{block.number}"
            self._unjoined.append((block, register, block.names[register]))
        return block.names[register]

    def join(self, most_moves: int) -> bool:
        """Give each register its value on entry to a block, and return whether the moves sufficed."""
        limit = len(self.instructions) + most_moves
        while self._unjoined and len(self.instructions) <= limit:
            block, register, name = self._unjoined.pop()
            for each in block.predecessors:
                self.instructions.append(_instruction("mov", name, self._current(each, register)))
        return not self._unjoined
