"""The operands of instructions. They are immutable, and each knows its type.

A value refers to an instruction, a parameter or a global by name. So a pass replaces an instruction
by giving another one its name, and never has to visit the uses.
"""

from __future__ import annotations

import msgspec

from gpu_build_backend.ir import names, types
from gpu_build_backend.ir.types import Type


class Value(msgspec.Struct, frozen=True, gc=False):
    type: Type

    @property
    def spelling(self) -> str:
        """Return its text without its type."""
        raise NotImplementedError

    def __str__(self) -> str:
        return f"{self.type} {self.spelling}"


class Local(Value, frozen=True, gc=False):
    """A parameter, or the result of an instruction."""

    name: str

    @property
    def spelling(self) -> str:
        return f"%{names.spelled(self.name)}"


class Global(Value, frozen=True, gc=False):
    """The address of a function or a variable."""

    name: str

    @property
    def spelling(self) -> str:
        return f"@{names.spelled(self.name)}"


class Literal(Value, frozen=True, gc=False):
    """A number, a string, or a word such as null, poison or zeroinitializer."""

    text: str

    @property
    def spelling(self) -> str:
        return self.text


class Aggregate(Value, frozen=True, gc=False):
    """A constant struct, array or vector."""

    brackets: tuple[str, str]
    elements: tuple[Value, ...]

    @property
    def spelling(self) -> str:
        opening, closing = self.brackets
        return f"{opening} {', '.join(map(str, self.elements))} {closing}"


class Expression(Value, frozen=True, gc=False):
    """A constant that LLVM works out, such as a cast, a getelementptr or a splat."""

    opcode: str
    operands: tuple[Value, ...]
    flags: tuple[str, ...] = ()
    source_type: Type | None = None  # of a getelementptr

    @property
    def spelling(self) -> str:
        inside = ", ".join(map(str, self.operands))
        if self.source_type:
            inside = f"{self.source_type}, {inside}"
        elif self.opcode in CASTS:
            inside = f"{inside} to {self.type}"
        return f"{' '.join((self.opcode, *self.flags))} ({inside})"


class Assembly(Value, frozen=True, gc=False):
    """Inline assembly, as the callee of a call."""

    template: str
    constraints: str
    flags: tuple[str, ...] = ()

    @property
    def spelling(self) -> str:
        texts = [self.template, self.constraints]
        strings = [names.quoted(text.encode(errors="surrogateescape")) for text in texts]
        return f"{' '.join(('asm', *self.flags))} {', '.join(strings)}"


class Metadata(Value, frozen=True, gc=False):
    """Metadata as an argument of an intrinsic."""

    text: str

    @property
    def spelling(self) -> str:
        return self.text


CASTS = frozenset(
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast "
    "addrspacecast".split()
)


def constant(type: Type, number: int | str) -> Value:
    """Return this number, in every lane if the type is a vector."""
    scalar = Literal(type.scalar, str(number))
    return Expression(type, "splat", (scalar,)) if isinstance(type, types.Vector) else scalar


def zero(type: Type) -> Value:
    return Literal(type, "zeroinitializer")


def string(data: bytes) -> Value:
    return Literal(types.Array(len(data), types.I8), f"c{names.quoted(data)}")


def integer_of(value: Value) -> int | None:
    """Return the number that a constant integer has in all its lanes, or else None."""
    if isinstance(value, Expression) and value.opcode == "splat":
        (value,) = value.operands
    if isinstance(value, Literal) and isinstance(value.type, types.Integer):
        return int(value.text) if value.text.lstrip("-").isdigit() else None
    return None


def size_of(type: Type, result: Type = types.I64) -> Value:
    """Return the type's size in bytes, as a constant that LLVM works out for each target."""
    return offset_of(type, (1,), result)


def offset_of(type: Type, indices: tuple[int, ...], result: Type) -> Value:
    """Return the offset of a getelementptr with these indices, as such a constant."""
    operands = (Literal(types.PTR, "null"), *(constant(types.I32, each) for each in indices))
    address = Expression(types.PTR, "getelementptr", operands, source_type=type)
    return Expression(result, "ptrtoint", (address,))


def globals_in(value: Value) -> list[Global]:
    """Return the functions and variables whose addresses the value holds."""
    if isinstance(value, Global):
        return [value]
    if isinstance(value, Expression):
        return [found for each in value.operands for found in globals_in(each)]
    if isinstance(value, Aggregate):
        return [found for each in value.elements for found in globals_in(each)]
    return []
