"""Reads names and types from the debug sections that PTX spells out."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from gpu_build_backend.backends.nvidia import ptx
from gpu_build_backend.binary import dwarf
from gpu_build_backend.model.binary import Description


@dataclass(frozen=True)
class _Fixup:
    """A number in a section, which may name a label that comes later."""

    section: bytearray
    position: int
    width: int
    expression: str


def describe(text: str, is_wanted: Callable[[str], bool] = lambda symbol: True) -> Description:
    """Return the names and types of the variables, and of the kernels that `is_wanted` accepts."""
    found = ptx.read(text.encode("latin-1"), "PTX")
    kernels = {symbol: entry for symbol, entry in found.kernels.items() if is_wanted(symbol)}
    sections = _sections(text)
    if not sections.get(".debug_info"):
        return Description()
    return dwarf.describe(dwarf.of_sections(sections), kernels, found.globals)


def _sections(text: str) -> dict[str, bytes]:
    """Assemble the DWARF sections and return them by name, with zero for every address.

    Doing that here saves a run of ptxas.
    """
    labels: dict[str, int] = {}
    sections: dict[str, bytearray] = {}
    fixups: list[_Fixup] = []
    for name, body in re.findall(r"\.section\s+(\.debug_\w+)\s*\{([^}]*)\}", text):
        section = sections.setdefault(name, bytearray())
        for line in body.splitlines():
            directive, _, operands = line.partition("//")[0].strip().partition(" ")
            if directive.endswith(":"):
                labels[directive[:-1]] = len(section)
            elif directive == ".b8":
                section += bytes(int(value) & 255 for value in operands.split(","))
            elif directive:
                width = int(directive[2:]) // 8
                for value in operands.split(","):
                    fixups.append(_Fixup(section, len(section), width, value))
                    section += bytes(width)
    for fixup in fixups:
        number = _evaluate(fixup.expression, labels) % (1 << 8 * fixup.width)
        end = fixup.position + fixup.width
        fixup.section[fixup.position : end] = number.to_bytes(fixup.width, "little")
    return {name: bytes(data) for name, data in sections.items()}


def _evaluate(expression: str, labels: dict[str, int]) -> int:
    total = 0
    for sign, term in re.findall(r"([+-]?)\s*([^\s+-]+)", expression):
        number = int(term, 0) if term[0].isdigit() else labels.get(term, 0)
        total += -number if sign == "-" else number
    return total
