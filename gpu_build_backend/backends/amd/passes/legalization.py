"""Passes that remove what AMD's code generator cannot take."""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.ir import types, values

_PRIVATE = types.Pointer(5)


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


def drop_global_wave_barrier(module: ir.Module) -> None:
    """Replace each global wave barrier with a trap, for chips that lack the instruction.

    AMD's grid barrier uses it in a branch for older chips, which only the optimiser would remove.
    """
    trap = values.Assembly(types.PTR, "s_trap 2", "", ("sideeffect",))
    for builder, instruction in ir.walk(module):
        if ir.calls(instruction, "llvm.amdgcn.ds.gws.barrier"):
            builder.add(ir.call_of(trap, types.VOID))
            builder.remove()
