"""Reads the kernels of an AMD code object."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from gpu_build_backend.binary import elf
from gpu_build_backend.model.binary import Binary
from gpu_build_backend.model.manifest import Entry, Layout, Param

ELF = elf.ElfKind("hsaco", machine=224)
_METADATA_NOTE = 32
# Releases of ROCm, as the HIP runtime gives its version.
_FIRST_WITH_DYNAMIC_SHARED_SIZE = 60_100_000
_FIRST_WITH_GENERIC_TARGETS = 60_400_000


def read(data: bytes, name: str) -> Binary:
    with elf.opened(data, name, ELF) as file:
        if file["e_type"] != "ET_DYN":
            raise ValueError("it is an object file that has not been linked")
        found = Binary("hsaco", target="", kernels={}, globals=_variables(file))
        for metadata in _metadata(file):
            found.target = _processor(metadata["amdhsa.target"])
            for kernel in metadata["amdhsa.kernels"]:
                entry, hints = _kernel(kernel)
                found.kernels[entry.symbol] = entry
                found.hints[entry.symbol] = hints
                found.driver = max(found.driver, _oldest_runtime(found.target, kernel))
        if not found.target:
            raise ValueError("it has no metadata of code object version 4 or later")
        # Rejects a corrupt note whose values have the wrong types.
        return msgspec.convert(msgspec.to_builtins(found), Binary)


def _processor(target: str) -> str:
    """Return the processor at the end of a target triple. LLVM's releases differ in the rest."""
    found = re.search(r"-(gfx.*)", target)
    return found[1] if found else ""


def _oldest_runtime(target: str, kernel: dict[str, Any]) -> int:
    if "generic" in target:
        return _FIRST_WITH_GENERIC_TARGETS
    kinds = [arg[".value_kind"] for arg in kernel.get(".args", [])]
    return _FIRST_WITH_DYNAMIC_SHARED_SIZE if "hidden_dynamic_lds_size" in kinds else 0


def _metadata(file: Any) -> Iterator[Any]:
    """Yield the decoded metadata notes. There is one for each object file that was linked."""
    for section in file.iter_sections("SHT_NOTE"):
        for note in section.iter_notes():
            if note["n_name"] == "AMDGPU" and note["n_type"] == _METADATA_NOTE:
                yield msgspec.msgpack.decode(note["n_descdata"])


def _variables(file: Any) -> dict[str, int]:
    """Return the size of each variable by its symbol, leaving out the kernels' descriptors."""
    return {
        symbol.name: symbol["st_size"]
        for section in file.iter_sections("SHT_DYNSYM")
        for symbol in section.iter_symbols()
        if symbol["st_info"]["type"] == "STT_OBJECT" and not symbol.name.endswith(".kd")
    }


def _kernel(kernel: dict[str, Any]) -> tuple[Entry, list[Param]]:
    args = [arg for arg in kernel.get(".args", []) if not arg[".value_kind"].startswith("hidden_")]
    entry = Entry(
        symbol=kernel[".name"],
        sizes=[arg[".size"] for arg in args],
        offsets=[arg[".offset"] for arg in args],
        registers=kernel[".vgpr_count"],
        spills=4 * int(kernel.get(".vgpr_spill_count", 0)),
        stack=kernel[".private_segment_fixed_size"],
        shared=kernel[".group_segment_fixed_size"],
    )
    hints = []
    for index, arg in enumerate(args):
        name = arg.get(".name", f"arg{index}").removesuffix(".coerce")
        size = arg[".size"]
        if arg[".value_kind"] == "global_buffer":
            hints.append(Param(name, "void*", Layout("pointer", size)))
        else:
            hints.append(Param(name, f"{size} bytes", Layout("opaque", size)))
    return entry, hints
