"""A unit of work for a compiler, and its result. A job holds all of its inputs."""

from __future__ import annotations

from typing import Literal

import msgspec

from gpu_build_backend.binary.model import Binary, Description

Tool = Literal["nvrtc", "nvcc", "clang", "llvm", "rustc", "ptxas", "prebuilt", "cc"]


class Options(msgspec.Struct, frozen=True):
    system: bool = False
    cuda: str = "12"
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    std: int = 17
    opt_level: int = 3
    fast_math: bool = False
    lineinfo: bool = False
    debug: bool = False
    cuda_flags: tuple[str, ...] = ()
    hip_flags: tuple[str, ...] = ()
    ptxas_flags: tuple[str, ...] = ()
    ptx_version: str | None = None
    use_ptxas: bool = True
    link: bool = False
    jit: bool = False
    rpc: bool = False
    program: bool = False
    keep: bool = False

    @property
    def level(self) -> int:
        """The optimisation level in effect."""
        return 0 if self.debug else self.opt_level

    def macros(self) -> list[str]:
        return [f"-D{text}" for text in (*self.defines, *["GPU_BUILD_RPC=1"] * self.rpc)]


class Instance(msgspec.Struct, frozen=True):
    name: str
    expression: str
    source: str


class Job(msgspec.Struct):
    tool: Tool
    label: str
    sources: tuple[str, ...]
    targets: tuple[str, ...]  # these share one run of the compiler's front end
    files: dict[str, bytes]  # by path from the project's folder
    options: Options
    instances: tuple[Instance, ...] = ()
    describe: bool = True


class Output(msgspec.Struct):
    data: bytes
    toolchain: str
    binary: Binary


class Result(msgspec.Struct):
    outputs: list[Output] = []
    description: Description | None = None
    instances: dict[str, str] = {}  # Python name to symbol
    warnings: str = ""
    files: dict[str, bytes] = {}  # intermediates, or the native launcher
