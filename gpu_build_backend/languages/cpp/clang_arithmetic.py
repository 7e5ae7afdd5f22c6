"""Rewrites clang's IR of a .cu source, so that its plain operators are CUDA's.

C++ leaves a cast out of range and a shift by too many bits undefined, and LLVM makes use of that.
"""

from __future__ import annotations

import itertools
import re

from gpu_build_backend.languages.llvm_ir.cpu import instructions
from gpu_build_backend.languages.llvm_ir.cpu.module_text import VALUE, Module
from gpu_build_backend.languages.llvm_ir.llvm import NAME

# With this flag a cast is a call that clamps. Without it, clang itself would fold a constant's away.
FLAGS = ("-fno-strict-float-cast-overflow",)

_CAST = re.compile(
    rf"  (?P<result>%{NAME}) = call i(?P<bits>8|16|32) @llvm\.(?P<operation>fpto[su]i)\.sat\.\S+"
    rf"\((?P<type>half|float|double) (?P<value>{VALUE})\)(?: #\d+)?(?P<notes>, !.*)?"
)
_NO_EFFECTS = "nounwind willreturn memory(none)"
_FLOAT_DIVISION = re.compile(r"= fdiv (?=(?:[a-z]+ )*float )")
# AMD's device libraries, and our own namespaces. Their shifts fit, and their quotients count.
_LIBRARY = re.compile(r"__oc[mk]l|_ZNK?\d+gpu_build_")


def for_cpu(text: str) -> str:
    """Makes each cast an instruction again, which gets a GPU's meaning with every language's."""
    return _CAST.sub(r"  \g<result> = \g<operation> \g<type> \g<value> to i\g<bits>\g<notes>", text)


def for_amd(text: str, approximates_quotients: bool) -> str:
    module = Module(text)
    names = (f"%gpu_build.cuda.{number}" for number in itertools.count())
    for function in module.functions.values():
        is_library = _LIBRARY.match(function.name)
        lines = []
        for line in function.lines:
            if match := _CAST.fullmatch(line):
                lines += _cast(module, match, next(names))
            elif is_library:
                lines.append(line)
            elif (match := instructions.OF_TWO_INTEGERS.fullmatch(line)) and _is_shift(match):
                lines += instructions.shift(match, next(names))
            elif approximates_quotients:
                # CUDA then multiplies by an approximate reciprocal.
                lines.append(_FLOAT_DIVISION.sub("= fdiv afn ", line))
            else:
                lines.append(line)
        function.lines = lines
    return str(module)


def _is_shift(match: re.Match[str]) -> bool:
    return match["operation"] in ("shl", "lshr", "ashr")


def _cast(module: Module, match: re.Match[str], name: str) -> list[str]:
    """Clamps to 32 bits, and wraps from there to a narrower integer.

    AMD's instruction clamps by itself, but LLVM would put three comparisons around it. So only a
    constant is left to LLVM, and any other value reaches it through an empty statement.
    """
    operation, real, value = match.group("operation", "type", "value")
    suffix = instructions.FLOAT_SUFFIXES[real]
    clamp = f"i32 @llvm.{operation}.sat.i32.{suffix}"
    is_constant = f"i1 @llvm.is.constant.{suffix}"
    for function in (clamp, is_constant):
        module.declare(f"{function}({real})")
    narrow = "bitcast" if match["bits"] == "32" else "trunc"
    return [
        f"  {name}.known = call {is_constant}({real} {value})",
        f"  {name}.folded = call {clamp}({real} {value})",
        f'  {name}.hidden = call {real} asm "", "=v,0"({real} {value}) {_NO_EFFECTS}',
        f"  {name}.converted = {operation} {real} {name}.hidden to i32{match['notes'] or ''}",
        f"  {name}.defined = freeze i32 {name}.converted",
        f"  {name} = select i1 {name}.known, i32 {name}.folded, i32 {name}.defined",
        f"  {match['result']} = {narrow} i32 {name} to i{match['bits']}",
    ]
