"""The memory that an instruction reads and writes. An intrinsic that is not known is refused."""

from __future__ import annotations

from dataclasses import dataclass

from gpu_build_backend.ir import layout, metadata, names, types, values
from gpu_build_backend.ir.errors import Unsupported
from gpu_build_backend.ir.instructions import Call, Instruction, MemoryAccess
from gpu_build_backend.ir.model import Module
from gpu_build_backend.ir.values import Value

COPIES = ("llvm.memcpy.", "llvm.memmove.")
FILLS = ("llvm.memset.",)
# These take a pointer, and touch none of the program's memory through it.
_WITHOUT_ACCESS = tuple(
    f"llvm.{name}"
    for name in """
        lifetime. invariant. launder.invariant. strip.invariant. objectsize. is.constant. prefetch
        ptrmask. ptr.annotation var.annotation annotation threadlocal.address stackrestore
        va_start va_end va_copy ssa.copy fake.use
    """.split()
)


@dataclass(frozen=True)
class Access:
    pointer: Value
    size: Value  # in bytes, as an integer of any width
    alignment: int
    reads: bool = False
    writes: bool = False
    is_atomic: bool = False
    is_volatile: bool = False
    is_copy: bool = False  # the bytes are only moved, and may be padding


def accesses(module: Module, instruction: Instruction) -> list[Access]:
    """Return the instruction's own memory accesses, without those of a function that it calls."""
    if isinstance(instruction, MemoryAccess):
        return [
            Access(
                instruction.pointer,
                values.constant(types.I64, layout.stored_bytes(module, instruction.accessed_type)),
                instruction.alignment or 1,
                reads=instruction.opcode != "store",
                writes=instruction.opcode != "load",
                is_atomic=bool(instruction.orderings),
                is_volatile=instruction.is_volatile,
            )
        ]
    if isinstance(instruction, Call) and names.is_intrinsic(instruction.callee_name):
        return _of_intrinsic(module, instruction)
    return []


def _of_intrinsic(module: Module, call: Call) -> list[Access]:
    name = call.callee_name
    if name.startswith((*COPIES, *FILLS)) and ".element.unordered.atomic." not in name:
        target, source, size, _ = call.arguments
        written = Access(target, size, alignment_of(call, 0), writes=True)
        if name.startswith(FILLS):
            return [written]
        return [Access(source, size, alignment_of(call, 1), reads=True, is_copy=True), written]
    takes_pointers = any(isinstance(each.type.scalar, types.Pointer) for each in call.arguments)
    if takes_pointers and not name.startswith(_WITHOUT_ACCESS):
        raise Unsupported(f"the memory intrinsic `{name}`", name, metadata.place_of(module, call))
    return []


def alignment_of(call: Call, argument: int) -> int:
    return int(str(call.argument_attributes[argument].get("align", 1)))
