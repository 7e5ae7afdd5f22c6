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
# A vector is a struct, which is copied whole. Only the other side shows its type.
_VECTOR = re.compile(
    r"(alloca|getelementptr) (?:\w+ )*(?:\[\d+ x )*%struct\."
    r"(u?(char|short|int|long|longlong)|float|double|__half|__nv_bfloat16)[24]\]*,"
)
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
        # A constant address among bytes may be that of a packed struct's field.
        may_be_packed = access["pointer"][0] != "%" and _element_size(access, origins) == 1
        return line if may_be_packed else _raised(access, _bytes(access["type"]), origins)
    copy = _COPY.search(line)
    if not copy:
        return line
    size = int(copy["size"])
    sides = sorted(_SIDE.finditer(line), key=lambda side: int(side["alignment"]))
    if len(sides) == 2 and _is_vector(sides[1], size, origins):
        return _raised(sides[0], size, origins)
    return line


def _is_vector(side: re.Match[str], size: int, origins: Origins) -> bool:
    """A variable or a field may be more aligned than its type asks, so those must have the name."""
    if int(side["alignment"]) != size:
        return False
    definition = origins.definitions.get(side["pointer"], "")
    if _VECTOR.match(definition):
        return True
    if definition.startswith("load "):  # through a pointer, and no number is as wide
        return size == _WIDEST
    return 0 < _element_size(side, origins) < size and not _is_in_a_variable(side, origins)


def _raised(use: re.Match[str], size: int, origins: Origins) -> str:
    """The line, with that alignment for the pointer if it leads into an array of narrower numbers."""
    line = use.string
    is_cast = 0 < _element_size(use, origins) < size and _is_in_a_variable(use, origins)
    if not is_cast or not int(use["alignment"]) < size <= _WIDEST:
        return line
    return f"{line[: use.start('alignment')]}{size}{line[use.end('alignment') :]}"


def _element_size(use: re.Match[str], origins: Origins) -> int:
    """Zero unless the pointer leads into an array of numbers."""
    element = _ELEMENT.match(origins.definitions.get(use["pointer"], use["pointer"]))
    return _bytes(element["type"]) if element else 0


def _is_in_a_variable(use: re.Match[str], origins: Origins) -> bool:
    base = origins.base_of(use["pointer"])
    return base.startswith("@") or bool(origins.local_type(base))


def _bytes(number: str) -> int:
    """Zero for an odd width, as a bit-field's may be."""
    bits = _FLOAT_BITS.get(number) or int(number[1:])
    return bits // 8 if bits.bit_count() == 1 else 0
