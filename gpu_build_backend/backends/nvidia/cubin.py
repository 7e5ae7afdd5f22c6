"""Reads the kernels of an NVIDIA cubin."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from gpu_build_backend.binary import elf
from gpu_build_backend.model.binary import Binary
from gpu_build_backend.model.manifest import Entry

ELF = elf.ElfKind("cubin", machine=190)

# Attributes of the records in .nv.info sections.
_FRAME = 0x11
_PARAM = 0x17
_REGISTERS = 0x2F
_LARGE_PARAM = 0x45
_RECORD_HEADER = struct.Struct("<BBH")  # format, attribute, value
_FORMAT_WITH_PAYLOAD = 4  # its value is the payload's size

_OSABI_AT = 7
_OLD_OSABI = 0x33
_OLD_SUFFIX_A_FLAG = 0x800
_ST_OTHER_AT = 5
_ENTRY_FLAG = 0x10
_RESERVED_SHARED = 1024  # the driver's own bytes, which the section includes from sm_90 on
_VARIABLE_SECTIONS = (".nv.global", ".nv.global.init", ".nv.constant3")


class _Param(NamedTuple):
    ordinal: int
    offset: int
    size: int


def read(data: bytes, name: str) -> Binary:
    with elf.opened(data, name, ELF) as file:
        listed = list(file.iter_sections())
        sections = {section.name: section for section in listed}
        tools = _tool_notes(sections)
        sm, suffix = _architecture(data, file["e_flags"], tools)
        usage = _usage(data, sections)
        homes = [index for index, each in enumerate(listed) if each.name in _VARIABLE_SECTIONS]
        table = elf.section_bytes(data, sections[".symtab"])
        kernels = {}
        variables = {}
        for index, symbol in enumerate(sections[".symtab"].iter_symbols()):
            kind = symbol["st_info"]["type"]
            # pyelftools drops the vendor's bits of st_other.
            if kind == "STT_FUNC" and table[index * elf.SYMBOL_SIZE + _ST_OTHER_AT] & _ENTRY_FLAG:
                params = _params(_records(data, sections, f".nv.info.{symbol.name}"))
                kernels[symbol.name] = Entry(
                    symbol=symbol.name,
                    sizes=[param.size for param in params],
                    offsets=[param.offset for param in params],
                    registers=usage.get((_REGISTERS, index)),
                    stack=usage.get((_FRAME, index)),
                    shared=_static_shared(sections, symbol.name, sm),
                )
            elif kind == "STT_OBJECT" and symbol["st_shndx"] in homes:
                variables[symbol.name] = symbol["st_size"]
        release = re.search(rb"release (\d\d)\.", tools)
        driver = int(release[1]) * 1000 if release else 12000
        return Binary("cubin", f"sm_{sm}{suffix}", kernels, variables, driver)


def target_agrees(recorded: str, found: str) -> bool:
    """Return whether a cubin's own target fits the recorded one. It may lack a family's suffix f."""
    return found in (recorded, recorded.removesuffix("f"))


def _tool_notes(sections: dict[str, Any]) -> bytes:
    """Return the versions and command lines of the tools that made the cubin."""
    if ".note.nv.tkinfo" not in sections:
        return b""
    return b"".join(note["n_descdata"] for note in sections[".note.nv.tkinfo"].iter_notes())


def _architecture(data: bytes, flags: int, tools: bytes) -> tuple[int, str]:
    old_abi = data[_OSABI_AT] == _OLD_OSABI
    sm = flags & 0xFF if old_abi else (flags >> 8) & 0xFF
    if stated := re.search(rb"-arch[ =]sm_%d([af])" % sm, tools):
        return sm, stated[1].decode()
    if old_abi and flags & _OLD_SUFFIX_A_FLAG:
        return sm, "a"
    return sm, ""


def _records(data: bytes, sections: dict[str, Any], name: str) -> Iterator[tuple[int, bytes]]:
    """Yield the attribute and the payload of each record in a section, which may be absent."""
    content = elf.section_bytes(data, sections[name]) if name in sections else b""
    position = 0
    while position < len(content):
        form, attribute, value = _RECORD_HEADER.unpack_from(content, position)
        position += _RECORD_HEADER.size
        size = value if form == _FORMAT_WITH_PAYLOAD else 0
        yield attribute, content[position : position + size]
        position += size


def _usage(data: bytes, sections: dict[str, Any]) -> dict[tuple[int, int], int]:
    """Return each function's registers and stack bytes, by attribute and the index of its symbol."""
    usage = {}
    for attribute, payload in _records(data, sections, ".nv.info"):
        if attribute in (_REGISTERS, _FRAME):
            symbol, amount = struct.unpack("<II", payload)
            usage[attribute, symbol] = amount
    return usage


def _params(records: Iterator[tuple[int, bytes]]) -> list[_Param]:
    params = []
    for attribute, payload in records:
        if attribute in (_PARAM, _LARGE_PARAM):
            _, ordinal, offset, word = struct.unpack("<IHHI", payload)
            size = word >> 18 if attribute == _PARAM else word & 0xFFFF
            params.append(_Param(ordinal, offset, size))
    params.sort()
    if [param.ordinal for param in params] != list(range(len(params))):
        raise ValueError("a kernel's parameter records have gaps")
    return params


def _static_shared(sections: dict[str, Any], kernel: str, sm: int) -> int:
    name = f".nv.shared.{kernel}"
    size: int = sections[name]["sh_size"] if name in sections else 0
    return max(size - _RESERVED_SHARED, 0) if sm >= 90 else size
