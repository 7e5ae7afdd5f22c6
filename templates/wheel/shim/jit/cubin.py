"""Reads the sizes of each kernel's parameters from a cubin."""

import struct
from typing import NamedTuple

from ..errors import Error

Sizes = dict[str, list[int]]  # by symbol

# The fields that are needed of ELF's file header, section header and symbol.
FILE_HEADER = struct.Struct("<40xQ12xHH")
SECTION_HEADER = struct.Struct("<II16xQQI20x")
SYMBOL = struct.Struct("<IBB18x")
SYMBOL_TABLE = 2  # a type of section
FUNCTION = 2  # a type of symbol
KERNEL_FLAG = 0x10
# The records of a kernel's .nv.info section.
RECORD_HEADER = struct.Struct("<BBH")
PARAM_RECORD = struct.Struct("<4xH2xI")
WITH_PAYLOAD = 4
PARAM = 0x17
LARGE_PARAM = 0x45


class Section(NamedTuple):
    name: int
    kind: int
    offset: int
    size: int
    link: int

    def content(self, data: bytes) -> bytes:
        return data[self.offset : self.offset + self.size]

    def text(self, data: bytes, at: int) -> str:
        start = self.offset + at
        return data[start : data.index(b"\0", start)].decode()


def parameter_sizes(data: bytes) -> Sizes:
    if not data.startswith(b"\x7fELF"):
        raise Error("the run-time compiler did not give an ELF file")
    start, count, names_index = FILE_HEADER.unpack_from(data)
    table = data[start : start + count * SECTION_HEADER.size]
    sections = [Section(*fields) for fields in SECTION_HEADER.iter_unpack(table)]
    by_name = {sections[names_index].text(data, each.name): each for each in sections}
    symbols = next(each for each in sections if each.kind == SYMBOL_TABLE)
    found = {}
    for name, info, other in SYMBOL.iter_unpack(symbols.content(data)):
        if info & 0xF == FUNCTION and other & KERNEL_FLAG:
            symbol = sections[symbols.link].text(data, name)
            records = by_name.get(f".nv.info.{symbol}")
            found[symbol] = _sizes(records.content(data)) if records else []
    return found


def _sizes(records: bytes) -> list[int]:
    by_ordinal = {}
    position = 0
    while position < len(records):
        form, attribute, length = RECORD_HEADER.unpack_from(records, position)
        position += RECORD_HEADER.size
        if attribute in (PARAM, LARGE_PARAM):
            ordinal, word = PARAM_RECORD.unpack_from(records, position)
            by_ordinal[ordinal] = word >> 18 if attribute == PARAM else word & 0xFFFF
        if form == WITH_PAYLOAD:
            position += length
    return [by_ordinal[ordinal] for ordinal in sorted(by_ordinal)]
