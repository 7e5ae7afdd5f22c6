"""The C and C++ compilers that belong to no vendor."""

from __future__ import annotations

import functools
from pathlib import Path

from gpu_build_backend.engine import packages, programs

ZIG = packages.pinned("ziglang", "0.17.1", "ziglang")  # clang and lld, with libc++ and musl
# The variables through which the environment changes what gcc and clang compile.
COMPILER_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS")
COMPILER_NAMED_BY = ("NVCC_CCBIN", "CUDAHOSTCXX")


def zig(tool: str) -> list[str | Path]:
    """Return the command that runs one of Zig's tools: clang, ld.lld or lld-link."""
    return [ZIG.locate() / "zig", tool]


@functools.cache
def compiler() -> Path:
    named = programs.named_by(*COMPILER_NAMED_BY)
    hint = "nvcc needs one even for device code. Install g++"
    return programs.first("A C++ compiler", [*named, "g++", "clang++"], hint)
