"""LLVM's instructions. A class stands for the opcodes that are written alike."""

from __future__ import annotations

from typing import Self

import msgspec

from gpu_build_backend.ir.types import VOID, Signature, Type
from gpu_build_backend.ir.values import Global, Local, Value

# By name, as in {"nounwind": None, "align": "4", "byval": a type, '"key"': '"value"'}.
Attributes = dict[str, str | Type | None]


class Instruction(msgspec.Struct, eq=False):
    """The base of all instructions, and the class of those with only operands, like select and ret."""

    opcode: str
    operands: list[Value]
    type: Type = VOID  # of its result
    flags: tuple[str, ...] = ()  # the words after the opcode, such as nsw, volatile or contract
    name: str = ""  # of its result
    metadata: dict[str, str] = {}  # by kind, as in {"dbg": "!12"}
    debug_records: tuple[str, ...] = ()  # the #dbg_ lines before it

    @property
    def result(self) -> Local:
        return Local(self.type, self.name)

    def copy(self) -> Self:
        return msgspec.structs.replace(
            self, operands=list(self.operands), metadata=dict(self.metadata)
        )


class Binary(Instruction):
    @property
    def left(self) -> Value:
        return self.operands[0]

    @property
    def right(self) -> Value:
        return self.operands[1]


class Compare(Binary):
    predicate: str = ""


class Cast(Instruction):
    @property
    def value(self) -> Value:
        return self.operands[0]


class Alloca(Instruction):
    """An alloca. Its operand, if it has one, is the number of elements."""

    allocated_type: Type = VOID
    alignment: int = 0


class GetElementPtr(Instruction):
    source_type: Type = VOID

    @property
    def pointer(self) -> Value:
        return self.operands[0]


class Field(Instruction):
    """An extractvalue or an insertvalue."""

    indices: tuple[int, ...] = ()


class Fence(Instruction):
    scope: str = ""  # in its quotes; empty for the whole system
    orderings: tuple[str, ...] = ()


class MemoryAccess(Instruction):
    """A load, store, atomicrmw or cmpxchg. It is atomic if it has an ordering."""

    scope: str = ""
    orderings: tuple[str, ...] = ()
    alignment: int = 0

    @property
    def pointer(self) -> Value:
        return self.operands[1 if self.opcode == "store" else 0]

    @property
    def value(self) -> Value:
        """Return what a store or an atomicrmw writes, or what a cmpxchg expects."""
        return self.operands[0 if self.opcode == "store" else 1]

    @property
    def accessed_type(self) -> Type:
        return self.type if self.opcode == "load" else self.value.type

    @property
    def is_volatile(self) -> bool:
        return "volatile" in self.flags


class Phi(Instruction):
    predecessors: tuple[str, ...] = ()  # the basic block that each operand comes from


class Branch(Instruction):
    """A br or a switch. A switch has its default first, and then a target for each later operand."""

    targets: tuple[str, ...] = ()


class Bundle(msgspec.Struct):
    tag: str  # in its quotes
    size: int  # the number of its operands


class Call(Instruction):
    """A call. Its operands are the callee, the arguments, and then those of its bundles."""

    argument_attributes: list[Attributes] = []
    result_attributes: Attributes = {}
    attributes: Attributes = {}
    convention: str = ""
    tail: str = ""  # tail, musttail or notail
    signature: Signature | None = None  # only that of a variadic callee is written
    bundles: tuple[Bundle, ...] = ()

    def copy(self) -> Self:
        call = Instruction.copy(self)
        call.argument_attributes = list(map(dict, self.argument_attributes))
        call.result_attributes = dict(self.result_attributes)
        call.attributes = dict(self.attributes)
        return call

    @property
    def callee(self) -> Value:
        return self.operands[0]

    @property
    def callee_name(self) -> str:
        """Return the function's name, or nothing for a pointer or for inline assembly."""
        callee = self.operands[0]
        return callee.name if isinstance(callee, Global) else ""

    @property
    def arguments(self) -> list[Value]:
        return self.operands[1 : 1 + len(self.argument_attributes)]


def calls(instruction: Instruction, *names: str) -> bool:
    return isinstance(instruction, Call) and instruction.callee_name in names


def calls_family(instruction: Instruction, *prefixes: str) -> bool:
    """Return whether the instruction calls an overloaded intrinsic whose name has such a prefix."""
    return isinstance(instruction, Call) and instruction.callee_name.startswith(prefixes)
