"""Gives a GPU's result to the instructions at which a CPU would trap or give another result."""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.ir import types, values
from gpu_build_backend.passes.cuda_arithmetic import bits_of

_DIVISIONS = ("sdiv", "udiv", "srem", "urem")
_COMPUTING = ("fadd", "fsub", "fmul", "fdiv", "frem", "fcmp", "fpext", "fptrunc")
# These only move bits, or are the runtime's. A GPU's absolute value does flush.
_NOT_COMPUTING = (
    "llvm.copysign.",
    "llvm.arithmetic.fence.",
    "llvm.masked.",
    "gpu_build_",
)
_EXPONENT_BITS = 0x7F800000
_SIGN_BIT = -(1 << 31)


def guard_divisions(module: ir.Module) -> None:
    """Divide by 1 instead of by 0, and instead of the -1 that would overflow."""
    for builder, division in ir.walk(module):
        if not isinstance(division, ir.Binary) or division.opcode not in _DIVISIONS:
            continue
        if (values.integer_of(division.right) or 0) > 0:
            continue
        type = division.type
        traps = builder.compare("eq", division.right, values.zero(type))
        if division.opcode.startswith("s"):
            least = ir.constant(type, -(1 << (bits_of(type) - 1)))
            is_least = builder.compare("eq", division.left, least)
            negates = builder.compare("eq", division.right, ir.constant(type, -1))
            traps = builder.binary("or", traps, builder.binary("and", is_least, negates))
        divisor = builder.select(traps, ir.constant(type, 1), division.right)
        builder.replace(builder.binary(division.opcode, division.left, divisor))


def flush_subnormal_floats(module: ir.Module) -> None:
    """Take a subnormal operand or result of 32-bit arithmetic for a zero of its sign.

    The CPU's own mode for that would flush doubles too.
    """
    for function in module.definitions():
        uses = ir.Uses(function)
        computing = {each for each in function.instructions() if _computes(module, each)}
        builder = ir.Builder(module, function)
        for instruction in builder.walk():
            if instruction not in computing:
                continue
            instruction.operands = [
                each if uses.definition(each) in computing else _flushed(builder, each)
                for each in instruction.operands
            ]
            if instruction.type.scalar == types.FLOAT and not _may_fuse(instruction, uses):
                builder.replace(_flushed_float(builder, builder.add_copy(instruction)))


def _computes(module: ir.Module, instruction: ir.Instruction) -> bool:
    if isinstance(instruction, ir.Call):
        callee = module.functions.get(instruction.callee_name)
        return bool(callee and not callee.blocks and not callee.name.startswith(_NOT_COMPUTING))
    return instruction.opcode in _COMPUTING


def _may_fuse(instruction: ir.Instruction, uses: ir.Uses) -> bool:
    """Return whether the instruction is a product that may become part of a fused multiply-add.

    Such a product is neither rounded nor flushed.
    """
    if instruction.opcode != "fmul" or "contract" not in instruction.flags:
        return False
    return [each.opcode for each in uses.users(instruction.name)] in (["fadd"], ["fsub"])


def _flushed(builder: ir.Builder, value: ir.Value) -> ir.Value:
    return _flushed_float(builder, value) if value.type.scalar == types.FLOAT else value


def _flushed_float(builder: ir.Builder, value: ir.Value) -> ir.Local:
    integer = value.type.with_scalar(types.I32)
    bits = builder.cast("bitcast", value, integer)
    exponent = builder.binary("and", bits, ir.constant(integer, _EXPONENT_BITS))
    sign = builder.binary("and", bits, ir.constant(integer, _SIGN_BIT))
    is_subnormal = builder.compare("eq", exponent, values.zero(integer))
    return builder.cast("bitcast", builder.select(is_subnormal, sign, bits), value.type)
