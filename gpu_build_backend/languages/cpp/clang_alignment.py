"""Gives an array that is cast to a wider type the alignment that NVIDIA's compilers then assume.

For `*(float4*)&tile[row][0]`, clang keeps the alignment of the declared array, and nvcc takes that
of float4. A GPU faults if that is wrong, so cpu-checked has to see it.
"""

from __future__ import annotations

import re

from gpu_build_backend.languages.llvm_ir.cpu.module_text import Module
from gpu_build_backend.languages.llvm_ir.cpu.origins import Origins
from gpu_build_backend.languages.llvm_ir.llvm import NAME

_FLOAT_BITS = {
    "half": 16,
    "bfloat": 16,
    "%struct.__half": 16,
    "%struct.__nv_bfloat16": 16,
    "float": 32,
    "double": 64,
}
_NUMBER = "|".join([r"i\d+", *map(re.escape, _FLOAT_BITS)])
_POINTER = rf"%{NAME}|getelementptr [\w ]*\((?:[^()]|\([^()]*\))*\)"
_WIDEST = 16
# The address of a number in an array of them. Another struct may be packed, so those are left alone.
_ELEMENT = re.compile(rf"getelementptr (?:\w+ )*\(?(?:\[\d+ x )*(?P<type>{_NUMBER})\]*,")
_ACCESS = re.compile(
    rf"(?:= load|  store) (?:volatile )?(?P<type>{_NUMBER})\b.*, "
    rf"ptr (?P<pointer>{_POINTER}), align (?P<alignment>\d+)"
)
# A vector is a struct, which is copied whole. The other side shows its type's alignment.
_COPY = re.compile(r"@llvm\.memcpy\.[\w.]+\(.*, i64 (?P<size>\d+), ")
_SIDE = re.compile(rf"align (?P<alignment>\d+) (?P<pointer>{_POINTER})")


def as_cast(text: str) -> str:
    module = Module(text)
    for function in module.functions.values():
        origins = Origins(function)
        function.lines = [_aligned(line, origins) for line in function.lines]
    return str(module)


def _aligned(line: str, origins: Origins) -> str:
    if access := _ACCESS.search(line):
        return _raised(access, _bytes(access["type"]), origins)
    copy = _COPY.search(line)
    if not copy:
        return line
    sides = sorted(_SIDE.finditer(line), key=lambda side: int(side["alignment"]))
    if len(sides) != 2 or sides[1]["alignment"] != copy["size"]:
        return line
    local_type = origins.local_type(sides[1]["pointer"])
    if local_type and not local_type.startswith("%"):  # no struct, so this is __builtin_memcpy
        return line
    return _raised(sides[0], int(copy["size"]), origins)


def _raised(use: re.Match[str], size: int, origins: Origins) -> str:
    """The line, with that alignment for the pointer if it leads into an array of narrower numbers."""
    line = use.string
    element = _ELEMENT.match(origins.definitions.get(use["pointer"], use["pointer"]))
    if not element or not max(_bytes(element["type"]), int(use["alignment"])) < size <= _WIDEST:
        return line
    base = origins.base_of(use["pointer"])
    if not base.startswith("@") and not origins.local_type(base):
        return line
    return f"{line[: use.start('alignment')]}{size}{line[use.end('alignment') :]}"


def _bytes(number: str) -> int:
    """Zero for an odd width, as a bit-field's may be."""
    bits = _FLOAT_BITS.get(number) or int(number[1:])
    return bits // 8 if bits.bit_count() == 1 else 0
