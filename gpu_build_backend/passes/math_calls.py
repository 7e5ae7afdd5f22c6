"""Sends math intrinsics, libm's names and frem to a vendor's library."""

from __future__ import annotations

from collections.abc import Callable

from gpu_build_backend import ir
from gpu_build_backend.ir import types, values

# The name in the library of a function, such as "sin", for floats of this many bits.
LibraryName = Callable[[str, int], str]
# The back ends lack these, or make them into instructions of low accuracy.
_INEXACT = frozenset(
    "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow fmod asinh "
    "acosh atanh erf erfc expm1 log1p cbrt hypot lgamma tgamma round".split()
)
_EXACT = frozenset(("sqrt", "floor", "ceil", "fabs"))
_WIDEST = 64


def call_library(module: ir.Module, library_name: LibraryName) -> None:
    """Replace each math operation by one call of the library per lane. Halves are computed as floats."""
    for builder, instruction in ir.walk(module):
        function = _math_function(module, instruction)
        if function:
            arguments = (
                instruction.arguments if isinstance(instruction, ir.Call) else instruction.operands
            )
            builder.replace(_for_each_lane(builder, function, arguments, library_name))


def _math_function(module: ir.Module, instruction: ir.Instruction) -> str:
    """Return libm's name for what the instruction computes, or nothing if it needs no library."""
    scalar = instruction.type.scalar
    if not isinstance(scalar, types.Float) or scalar.bits > _WIDEST:
        return ""
    if instruction.opcode == "frem":
        return "fmod"
    if not isinstance(instruction, ir.Call) or instruction.callee_name not in module.functions:
        return ""
    name = instruction.callee_name
    if ir.is_intrinsic(name):
        function = name.split(".")[1]
        return function if function in _INEXACT else ""
    if module.functions[name].blocks:
        return ""  # the module defines a function of that name itself
    function = name.removesuffix("f") if scalar == types.FLOAT else name
    return function if function in _INEXACT | _EXACT else ""


def _for_each_lane(
    builder: ir.Builder, function: str, arguments: list[ir.Value], library_name: LibraryName
) -> ir.Local:
    type = arguments[0].type
    if not isinstance(type, types.Vector):
        return _of_scalars(builder, function, arguments, library_name)
    result: ir.Value = values.Literal(type, "poison")
    for lane in range(type.count):
        scalars: list[ir.Value] = [builder.extract_lane(each, lane) for each in arguments]
        result = builder.insert_lane(
            result, _of_scalars(builder, function, scalars, library_name), lane
        )
    assert isinstance(result, ir.Local)
    return result


def _of_scalars(
    builder: ir.Builder, function: str, arguments: list[ir.Value], library_name: LibraryName
) -> ir.Local:
    type = arguments[0].type
    wide = types.DOUBLE if type == types.DOUBLE else types.FLOAT
    is_exact = function in _EXACT
    callee = f"llvm.{function}.f{wide.bits}" if is_exact else library_name(function, wide.bits)
    result = builder.call(callee, wide, *(builder.cast("fpext", each, wide) for each in arguments))
    return builder.cast("fptrunc", result, type)
