"""Finds installed compilers. A failed search lists every place that it tried."""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from gpu_build_backend.toolchains.packages import MissingCompiler

_OR_WHEELS = 'or set toolchain = "wheels" to have the compilers downloaded'


def _first(what: str, places: Iterable[Path | str], cure: str) -> Path:
    """A plain name is looked up on PATH."""
    tried = []
    for place in places:
        found = shutil.which(place) if isinstance(place, str) else place if place.exists() else None
        if found:
            return Path(found)
        tried.append(f"{place} on PATH" if isinstance(place, str) else str(place))
    raise MissingCompiler(f"{what} was not found. Looked for: {', '.join(tried)}. {cure}.")


def _from_env(*names: str) -> list[Path]:
    return [Path(os.environ[name]) for name in names if os.environ.get(name)]


def output(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise MissingCompiler(f"{command[0]} cannot be run: {error.strerror}.") from None
    return done.stdout + done.stderr


@functools.cache
def version(program: Path) -> str:
    lines = output(program, "--version").splitlines() or [""]
    return next((line for line in lines if re.search(r"\d+\.\d+", line)), lines[0]).strip()


@functools.cache
def nvcc() -> Path:
    homes = [home / "bin/nvcc" for home in _from_env("CUDA_HOME", "CUDA_PATH")]
    places: list[Path | str] = [*homes, "nvcc", Path("/usr/local/cuda/bin/nvcc")]
    return _first("nvcc", places, f"Install the CUDA toolkit and set CUDA_HOME, {_OR_WHEELS}")


@functools.cache
def cuda_home() -> Path:
    # nvcc on PATH is often a wrapper script, so ask it where it really is.
    here = re.search(r"_HERE_=(.*)", output(nvcc(), "--dryrun", "-E", "-x", "cu", os.devnull))
    return Path(here[1]).resolve().parent if here else nvcc().resolve().parent.parent


def cuda_major() -> str:
    release = re.search(r"release (\d+)", version(nvcc()))
    return "13" if release and int(release[1]) >= 13 else "12"


def cuda_file(*names: str) -> Path:
    places = [cuda_home() / name for name in names]
    return _first(Path(names[0]).name, places, f"Install the whole CUDA toolkit, {_OR_WHEELS}")


@functools.cache
def host_compiler() -> Path:
    named = [os.environ[name] for name in ("NVCC_CCBIN", "CUDAHOSTCXX") if os.environ.get(name)]
    cure = 'nvcc needs one even for device code. Install g++, or use compiler = "nvrtc"'
    return _first("A C++ compiler", [*named, "g++", "clang++"], cure)


def _rocm_roots() -> list[Path]:
    return [*_from_env("ROCM_PATH", "HIP_PATH", "CONDA_PREFIX"), Path("/opt/rocm")]


@functools.cache
def clang() -> Path:
    bundled = [root / "llvm/bin/clang" for root in _rocm_roots()]
    names = [f"clang-{major}" for major in range(25, 19, -1)]
    cure = f"Install ROCm or clang 20 or later and set ROCM_PATH, {_OR_WHEELS}"
    return _first("clang", [*bundled, *names, "clang"], cure)


def lld() -> Path:
    beside = clang().resolve().with_name("ld.lld")
    return _first("ld.lld", [beside, "ld.lld"], f"Install lld, {_OR_WHEELS}")


def device_libraries() -> Path:
    folders = _from_env("HIP_DEVICE_LIB_PATH") + [
        root / part for root in _rocm_roots() for part in ("amdgcn/bitcode", "lib/amdgcn/bitcode")
    ]
    cure = f"Install rocm-device-libs and set ROCM_PATH, {_OR_WHEELS}"
    return _first("ocml.bc", [folder / "ocml.bc" for folder in folders], cure).parent


def hip_builtins() -> Path:
    """The library in which ROCm keeps its single-file device header."""
    folders = [root / "lib" for root in _rocm_roots()] + [Path("/usr/lib/x86_64-linux-gnu")]
    places = [folder / f"libhiprtc-builtins.so.{major}" for folder in folders for major in (7, 6)]
    cure = f"Install the HIP runtime and set ROCM_PATH, {_OR_WHEELS}"
    return _first("libhiprtc-builtins", places, cure)


@functools.cache
def rustc() -> Path:
    named = [os.environ["RUSTC"]] if os.environ.get("RUSTC") else []
    cure = "Install Rust with: rustup toolchain install 1.95 --component rust-src"
    return _first("rustc", named or ["rustc"], cure)


@functools.cache
def rust_library() -> Path:
    sysroot = Path(output(rustc(), "--print", "sysroot").strip())
    folders = [*_from_env("RUST_SRC_PATH"), sysroot / "lib/rustlib/src/rust/library"]
    cure = "Run: rustup component add rust-src. Or set RUST_SRC_PATH to its library folder"
    return _first("rust-src", [path / "core/src/lib.rs" for path in folders], cure).parents[2]
