"""Hands a .cu source's casts of floats to integers on to the back ends, which clamp them as CUDA does."""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.passes import cuda_arithmetic

# With this flag a cast is a call that saturates. Without it, clang itself would fold a constant's away.
CLANG_FLAGS = ("-fno-strict-float-cast-overflow",)


def restore_plain_conversions(module: ir.Module) -> None:
    """Make each such call an instruction again, since CUDA wraps where a narrow one saturates."""
    for builder, call in ir.walk(module):
        for opcode in cuda_arithmetic.CONVERSIONS:
            if ir.calls_family(call, f"llvm.{opcode}.sat."):
                builder.replace(builder.cast(opcode, call.operands[1], call.type))
