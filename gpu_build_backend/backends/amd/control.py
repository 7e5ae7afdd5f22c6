"""The constants that AMD's device libraries branch on."""

from __future__ import annotations

import re

from gpu_build_backend.backends.amd import targets
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import Target

OPTIONS = frozenset({"fast_math", "hip_flags"})


def constants(
    target: Target, options: Options, flushes_subnormals: bool, approximates_roots: bool
) -> str:
    """Return a module of LLVM IR that defines the control constants for this target."""
    wide = targets.lanes(target, options) == 64
    values = {
        "ISA_version": f"i32 {_isa_version(targets.chips_of(target)[0])}",
        "ABI_version": f"i32 {targets.code_object_version(target) * 100}",
        "wavefrontsize_log2": "i32 6" if wide else "i32 5",
        "wavefrontsize64": _flag(wide),
        "correctly_rounded_sqrt32": _flag(not approximates_roots),
        "daz_opt": _flag(flushes_subnormals),
        "finite_only_opt": _flag(False),
        "unsafe_math_opt": _flag(False),
    }
    return f'target triple = "{targets.TRIPLE}"\n' + "".join(
        f"@__oclc_{name} = linkonce_odr hidden addrspace(4) constant {value}\n"
        for name, value in values.items()
    )


def _flag(on: bool) -> str:
    return "i8 1" if on else "i8 0"


def _isa_version(chip: str) -> int:
    parts = re.fullmatch(r"gfx(\d+)(\d)(\w)", chip)
    assert parts
    major, minor, stepping = parts.groups()
    return int(major) * 1000 + int(minor) * 100 + int(stepping, 16)
