"""Every key of [tool.gpu-build]. The loader and the JSON schema are both made from this."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from gpu_build_backend.config import kinds, tables
from gpu_build_backend.config.kinds import IncludeDir, Kind, Source, choice
from gpu_build_backend.engine.cache import Cache
from gpu_build_backend.engine.store import Address
from gpu_build_backend.model.tables import Table


def _key(kind: Kind, default: object, description: str) -> Any:
    metadata = {"kind": kind, "description": description, "default": default}
    return field(default_factory=lambda: default, metadata=metadata)


@dataclass(frozen=True)
class Module:
    name: str
    declared_targets: tuple[str, ...] = ()  # in pyproject.toml, whatever overrides them
    sources: tuple[Source, ...] = _key(kinds.SOURCES, (), "Paths or globs of the kernel sources.")
    targets: tuple[str, ...] = _key(kinds.TARGETS, (), "The GPUs to build for.")
    include_dirs: tuple[IncludeDir, ...] = _key(kinds.INCLUDE_DIRS, (), "Folders of headers.")
    defines: dict[str, str] = _key(kinds.DEFINES, {}, "Macros.")
    instantiate: dict[str, str] = _key(kinds.INSTANCES, {}, "Python name to template expression.")
    kernels: dict[str, Table] = _key(tables.KERNELS, {}, "Variants, constants, lengths, strides.")
    std: int = _key(kinds.STD, 17, "The C++ standard.")
    assume_sm: int = _key(kinds.SM, 0, "The NVIDIA GPU that .cu files see on AMD and the CPU.")
    opt_level: int = _key(kinds.OPT_LEVEL, 3, "The optimisation level.")
    fast_math: bool = _key(kinds.FLAG, False, "Trade accuracy for speed.")
    lineinfo: bool = _key(kinds.FLAG, False, "Keep line numbers, for profilers.")
    debug: bool = _key(kinds.FLAG, False, "Keep debug information, and do not optimise.")
    cuda_flags: tuple[str, ...] = _key(kinds.FLAGS, (), "Flags for NVRTC or nvcc.")
    hip_flags: tuple[str, ...] = _key(kinds.FLAGS, (), "Flags for clang.")
    ptxas_flags: tuple[str, ...] = _key(kinds.FLAGS, (), "Flags for ptxas.")
    compiler: str = _key(kinds.COMPILER, "auto", "The compiler of .cu files for NVIDIA.")
    ptx_version: str | None = _key(kinds.PTX_VERSION, None, "The PTX ISA to emit from IR.")
    use_ptxas: bool = _key(kinds.FLAG, True, "If false, embed PTX for the driver to compile.")
    link: bool = _key(kinds.FLAG, False, "Link the sources into one image for each target.")
    load: str = _key(choice("lazy", "import"), "lazy", "When images are uploaded.")
    jit: bool = _key(kinds.FLAG, False, "Compile at run time for a GPU that has no image.")
    rpc: bool = _key(kinds.FLAG, False, "Let kernels call Python.")
    program: bool = _key(kinds.FLAG, False, "Run the module's main() on the GPU.")
    c_header: str | None = _key(kinds.HEADER, None, "Name of a C header to make for host code.")


@dataclass(frozen=True)
class Project:
    root: Path
    modules: tuple[Module, ...]
    run: Run
    backend: str = _key(kinds.BACKEND, "setuptools.build_meta", "Packages the Python side.")
    toolchain: str = _key(choice("wheels", "system"), "wheels", "Where compilers come from.")
    cuda: str = _key(choice("12", "13"), "12", "The major version of CUDA.")
    launcher: str = _key(
        choice("native", "python"), "native", "`python` leaves the C launcher out."
    )
    operators: bool | None = _key(kinds.FLAG, None, "Ship gpu.operator. By default, if it is used.")


@dataclass(frozen=True)
class Run:
    """Settings of one build, which come from the environment or the command line."""

    cache: Cache
    remote_cache: Address | None = None
    cluster: str | None = None  # its scheduler's address
    jobs: int | None = None
    targets_overridden: bool = False
    keep_intermediates: Path | None = None
    verbose: bool = False
    search_path: tuple[str, ...] = ()  # for the packages of include-dirs, before sys.path
    for_sdist: bool = False


def keys(model: type) -> dict[str, Any]:
    """The model's fields, by the key that users write."""
    return {each.name.replace("_", "-"): each for each in fields(model) if each.metadata}
