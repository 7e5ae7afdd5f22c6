"""Reads the kernels of an image for the CPU, which is a shared library."""

from __future__ import annotations

import struct
from typing import Any

from gpu_build_backend.binary import elf
from gpu_build_backend.model.binary import Binary
from gpu_build_backend.model.manifest import Entry, Kind

KIND: Kind = "library"
# What an image exports. The user's names get a prefix, so that none can hide one of libc's.
KERNEL_PREFIX = "gpu_build_kernel."
VARIABLE_PREFIX = "gpu_build_variable."
TARGET_SYMBOL = "gpu_build_target"

_X86_64 = elf.ElfKind("library for the CPU", machine=62)
_AARCH64 = elf.ElfKind("library for the CPU", machine=183)
# The records of templates/device/cpu/state.h.
_PARAMETER_COUNT = struct.Struct("<28xI")
_PARAMETER = struct.Struct("<II")


def elf_kind(data: bytes) -> elf.ElfKind:
    return _AARCH64 if elf.is_of_kind(data, _AARCH64) else _X86_64


def read(data: bytes, name: str) -> Binary:
    with elf.opened(data, name, elf_kind(data)) as file:
        found = Binary(KIND, target="", kernels={}, globals={})
        for symbol in file.get_section_by_name(".dynsym").iter_symbols():
            if symbol.name == TARGET_SYMBOL:
                found.target = _contents(data, file, symbol).decode()
            elif symbol.name.startswith(VARIABLE_PREFIX):
                found.globals[symbol.name.removeprefix(VARIABLE_PREFIX)] = symbol["st_size"]
            elif symbol.name.startswith(KERNEL_PREFIX):
                own_name = symbol.name.removeprefix(KERNEL_PREFIX)
                found.kernels[own_name] = _kernel(own_name, _contents(data, file, symbol))
        if not found.target:
            raise ValueError("it names no target")
        return found


def _contents(data: bytes, file: Any, symbol: Any) -> bytes:
    section = file.get_section(symbol["st_shndx"])
    start = symbol["st_value"] - section["sh_addr"]
    return elf.section_bytes(data, section)[start : start + symbol["st_size"]]


def _kernel(symbol: str, record: bytes) -> Entry:
    (count,) = _PARAMETER_COUNT.unpack_from(record)
    table = record[_PARAMETER_COUNT.size :][: count * _PARAMETER.size]
    parameters = list(_PARAMETER.iter_unpack(table))
    return Entry(symbol, [size for size, _ in parameters], [offset for _, offset in parameters])
