"""Who defines and who uses each value of a function, and each symbol of a module."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from gpu_build_backend.ir.instructions import Call, Instruction
from gpu_build_backend.ir.model import Function, Module
from gpu_build_backend.ir.values import Literal, Local, Value, globals_in


class Uses:
    """The definition and the users of each value in a function, as they were when this was made."""

    def __init__(self, function: Function) -> None:
        self._definitions: dict[str, Instruction] = {}
        self._users: dict[str, list[Instruction]] = defaultdict(list)
        for instruction in function.instructions():
            self._definitions[instruction.name] = instruction
            for operand in instruction.operands:
                if isinstance(operand, Local):
                    self._users[operand.name].append(instruction)

    def definition(self, value: Value) -> Instruction | None:
        """Return the instruction that defines the value, or None for a parameter or a constant."""
        return self._definitions.get(value.name) if isinstance(value, Local) else None

    def users(self, name: str) -> list[Instruction]:
        """Return an instruction once for each of its operands that is this value."""
        return self._users.get(name, [])


class References:
    """The call graph, widened to variables: which symbols each symbol mentions.

    A call through a pointer may reach any function whose address is taken.
    """

    def __init__(self, module: Module) -> None:
        self.address_taken: set[str] = set()
        self._mentions: dict[str, set[str]] = {}
        for name, variable in module.variables.items():
            self._mentions[name] = self._take(
                [variable.initializer] if variable.initializer else []
            )
        for name, alias in module.aliases.items():
            self._mentions[name] = self._take([alias.target])
        indirect_callers = [each.name for each in module.definitions() if self._read(each)]
        for name in indirect_callers:
            self._mentions[name] |= self.address_taken & module.functions.keys()
        self._mentioned_by: dict[str, set[str]] = defaultdict(set)
        for name, mentioned in self._mentions.items():
            for each in mentioned:
                self._mentioned_by[each].add(name)

    def _take(self, operands: Iterable[Value]) -> set[str]:
        constants = (each for each in operands if not isinstance(each, Local | Literal))
        names = {found.name for each in constants for found in globals_in(each)}
        self.address_taken |= names
        return names

    def _read(self, function: Function) -> bool:
        """Note what the function mentions, and return whether it calls through a pointer."""
        called = set()
        others: list[Value] = []
        calls_indirectly = False
        for instruction in function.instructions():
            if isinstance(instruction, Call) and instruction.callee_name:
                called.add(instruction.callee_name)
                others += instruction.operands[1:]
                continue
            others += instruction.operands
            if isinstance(instruction, Call) and isinstance(instruction.callee, Local):
                calls_indirectly = True
        self._mentions[function.name] = called | self._take(others)
        return calls_indirectly

    def is_mentioned(self, name: str) -> bool:
        return name in self._mentioned_by

    def reached_from(self, *names: str) -> set[str]:
        """Return the symbols that these lead to, and these themselves."""
        return _closure(names, self._mentions)

    def reaching(self, *names: str) -> set[str]:
        """Return the symbols that lead to one of these, and these themselves."""
        return _closure(names, self._mentioned_by)


def _closure(start: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    found = set(start)
    unvisited = list(found)
    while unvisited:
        new = edges.get(unvisited.pop(), set()) - found
        found |= new
        unvisited += new
    return found
