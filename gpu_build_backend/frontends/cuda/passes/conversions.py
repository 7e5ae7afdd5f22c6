"""Hands a .cu source's casts of floats to integers on to the back ends, which clamp them as CUDA does."""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.passes import cuda_arithmetic

# With this flag, clang emits a cast as a call of a saturating intrinsic. Without it, clang would
# fold the cast of a constant before a back end could clamp it.
CLANG_FLAGS = ("-fno-strict-float-cast-overflow",)


def restore_plain_conversions(module: ir.Module) -> None:
    """Turn each call of a saturating conversion back into a plain fptosi or fptoui.

    For a narrow integer the intrinsic saturates, where CUDA wraps.
    """
    for builder, call in ir.walk(module):
        for opcode in cuda_arithmetic.CONVERSIONS:
            if ir.calls_family(call, f"llvm.{opcode}.sat."):
                builder.replace(builder.cast(opcode, call.operands[1], call.type))
