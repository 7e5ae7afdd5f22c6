"""Passes that remove what AMD's code generator cannot take."""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.ir import types, values
from gpu_build_backend.passes import cuda_arithmetic

_PRIVATE = types.Pointer(5)
_WIDEST_SATURATION = 64  # bits


def move_allocas_to_private_memory(module: ir.Module) -> None:
    """Move each alloca to AMD's private address space. Portable IR gives it none."""
    for builder, instruction in ir.walk(module):
        if isinstance(instruction, ir.Alloca) and instruction.type != _PRIVATE:
            private = builder.add_copy(instruction, type=_PRIVATE)
            builder.replace(builder.cast("addrspacecast", private, instruction.type))
        elif (
            ir.calls_family(instruction, "llvm.lifetime.")
            and instruction.operands[-1].type != _PRIVATE
        ):
            builder.remove()  # such a marker must name an alloca itself, and is only a hint


def expand_wide_saturations(module: ir.Module) -> None:
    """Replace each saturating conversion to an integer of over 64 bits with a plain one and selects.

    LLVM expands the plain conversion, but for the saturating one it wants a library that AMD lacks.
    """
    for builder, call in ir.walk(module):
        for opcode in cuda_arithmetic.CONVERSIONS:
            is_saturating = ir.calls_family(call, f"llvm.{opcode}.sat.")
            if is_saturating and cuda_arithmetic.bits_of(call.type) > _WIDEST_SATURATION:
                builder.replace(_saturated(builder, opcode, call.operands[1], call.type))


def _saturated(builder: ir.Builder, opcode: str, value: ir.Value, type: ir.Type) -> ir.Local:
    count = 1 << cuda_arithmetic.bits_of(type)
    least = -count // 2 if opcode == "fptosi" else 0
    end = least + count
    real = value.type.with_scalar(types.DOUBLE)  # a narrower type may not hold the bounds
    value = builder.cast("fpext", value, real)
    result = builder.cast(opcode, value, type)
    for predicate, bound, limit in (("uno", 0, 0), ("olt", least, least), ("oge", end, end - 1)):
        is_outside = builder.compare(predicate, value, ir.constant(real, f"{bound}.0"))
        result = builder.select(is_outside, ir.constant(type, limit), result)
    return result


def drop_global_wave_barrier(module: ir.Module) -> None:
    """Replace each global wave barrier with a trap, for chips that lack the instruction.

    AMD's grid barrier uses it in a branch for older chips, which only the optimiser would remove.
    """
    trap = values.Assembly(types.PTR, "s_trap 2", "", ("sideeffect",))
    for builder, instruction in ir.walk(module):
        if ir.calls(instruction, "llvm.amdgcn.ds.gws.barrier"):
            builder.add(ir.call_of(trap, types.VOID))
            builder.remove()
