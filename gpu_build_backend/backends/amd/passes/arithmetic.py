"""Gives plain operators CUDA's results on AMD."""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.ir import types, values
from gpu_build_backend.passes import cuda_arithmetic

_DEVICE_LIBRARIES = ("__ocml", "__ockl")
# Our headers' functions are left alone: their shifts are in range, and their quotients must be exact.
_OUR_NAMESPACES = ("_ZN", "_ZNK")
_OUR_PREFIX = "gpu_build_"
_IN_ONE_INSTRUCTION = (types.Float("half"), types.FLOAT, types.DOUBLE)
_NO_EFFECTS: ir.Attributes = {"nounwind": None, "willreturn": None, "memory": "none"}


def clamp_shifts(module: ir.Module) -> None:
    cuda_arithmetic.clamp_shifts(module, _users_functions(module))


def approximate_quotients(module: ir.Module) -> None:
    """Let a float's division multiply by an approximate reciprocal, as CUDA's fast math does."""
    for function in _users_functions(module):
        for instruction in function.instructions():
            if instruction.opcode == "fdiv" and instruction.type.scalar == types.FLOAT:
                instruction.flags += ("afn",)


def clamp_conversions(module: ir.Module) -> None:
    """Make each conversion of a float to an integer clamp, in every lane of a vector."""
    for function in module.definitions():
        if function.name.startswith(_DEVICE_LIBRARIES):
            continue
        builder = ir.Builder(module, function)
        for instruction in builder.walk():
            if (
                isinstance(instruction, ir.Cast)
                and instruction.opcode in cuda_arithmetic.CONVERSIONS
            ):
                builder.replace(
                    builder.cast("trunc", _clamped(builder, instruction), instruction.type)
                )


def _clamped(builder: ir.Builder, conversion: ir.Cast) -> ir.Local:
    """Return the result of a conversion to an integer, clamped to the integer's range.

    AMD's instruction clamps by itself, but LLVM's saturating conversion would put three comparisons
    around it. So only a constant is left to LLVM. Any other value reaches the instruction through
    empty inline assembly, which hides from LLVM that it may be out of range.
    """
    value = conversion.value
    folded = cuda_arithmetic.saturated(builder, conversion)
    if folded.type != types.I32 or value.type not in _IN_ONE_INSTRUCTION:
        return folded
    is_constant = builder.call(f"llvm.is.constant.{types.mangled(value.type)}", types.I1, value)
    hiding = ir.call_of(values.Assembly(types.PTR, "", "=v,0"), value.type, value)
    hiding.attributes = dict(_NO_EFFECTS)
    converted = builder.cast(conversion.opcode, builder.add(hiding), types.I32)
    defined = builder.add(ir.Instruction("freeze", [converted], types.I32))
    return builder.select(is_constant, folded, defined)


def _users_functions(module: ir.Module) -> list[ir.Function]:
    return [each for each in module.definitions() if not _is_of_a_library(each.name)]


def _is_of_a_library(symbol: str) -> bool:
    # In a mangled name, the outermost namespace follows its length.
    outermost = (symbol.removeprefix(start).lstrip("0123456789") for start in _OUR_NAMESPACES)
    is_ours = symbol.startswith(_OUR_NAMESPACES) and any(
        each.startswith(_OUR_PREFIX) for each in outermost
    )
    return is_ours or symbol.startswith(_DEVICE_LIBRARIES)
