"""Gives shifts and conversions the results that NVIDIA's instructions have.

LLVM leaves a shift by too many bits and a conversion out of range undefined, and makes use of that.
Real kernels rely on them all the same.
"""

from __future__ import annotations

from collections.abc import Iterable

from gpu_build_backend import ir
from gpu_build_backend.ir import types, values

CONVERSIONS = ("fptosi", "fptoui")
NARROWEST_CONVERSION = 32  # bits
_SHIFTS = ("shl", "lshr", "ashr")


def clamp_shifts(module: ir.Module, functions: Iterable[ir.Function]) -> None:
    """Make a shift by too many bits shift every bit out."""
    for function in functions:
        builder = ir.Builder(module, function)
        for instruction in builder.walk():
            if isinstance(instruction, ir.Binary) and instruction.opcode in _SHIFTS:
                _clamp_shift(builder, instruction)


def _clamp_shift(builder: ir.Builder, shift: ir.Binary) -> None:
    last_bit = bits_of(shift.type) - 1
    count = values.integer_of(shift.right)
    if count is not None and 0 <= count <= last_bit:
        return
    limit = ir.constant(shift.type, last_bit)
    fits = builder.compare("ule", shift.right, limit)
    shifted = builder.binary(shift.opcode, shift.left, shift.right)
    emptied = values.zero(shift.type)
    if shift.opcode == "ashr":
        emptied = builder.binary("ashr", shift.left, limit)
    builder.replace(builder.select(fits, shifted, emptied))


def clamp_conversions(module: ir.Module) -> None:
    """Make each conversion of a float to an integer clamp, in every lane of a vector."""
    for builder, instruction in ir.walk(module):
        if isinstance(instruction, ir.Cast) and instruction.opcode in CONVERSIONS:
            builder.replace(
                builder.cast("trunc", saturated(builder, instruction), instruction.type)
            )


def saturated(builder: ir.Builder, conversion: ir.Cast) -> ir.Local:
    """Return the conversion's clamped result. A narrow integer gets 32 bits, and wraps from there."""
    bits = max(bits_of(conversion.type), NARROWEST_CONVERSION)
    wide = conversion.type.with_scalar(types.Integer(bits))
    suffix = f"{types.mangled(wide)}.{types.mangled(conversion.value.type)}"
    return builder.call(f"llvm.{conversion.opcode}.sat.{suffix}", wide, conversion.value)


def bits_of(type: ir.Type) -> int:
    """Return the width of an integer, or of each lane of a vector of them."""
    assert isinstance(type.scalar, types.Integer)
    return type.scalar.bits
