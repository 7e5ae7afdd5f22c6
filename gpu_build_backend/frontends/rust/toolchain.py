"""Finds the user's own Rust toolchain, and checks that its version is supported."""

from __future__ import annotations

import functools
import re
from pathlib import Path

from gpu_build_backend.backends import llvm
from gpu_build_backend.engine import programs
from gpu_build_backend.model.errors import BuildError

CHOSEN_BY = ("RUSTC", "RUST_SRC_PATH", "RUSTUP_TOOLCHAIN")  # rustup reads the last
_OLDEST = (1, 95)
_INSTALL = (
    "Run: rustup toolchain install 1.95 --component rust-src, and build with RUSTUP_TOOLCHAIN=1.95."
)


@functools.cache
def rustc() -> Path:
    hint = "Install Rust with: rustup toolchain install 1.95 --component rust-src"
    return programs.first("rustc", programs.named_by("RUSTC") or ["rustc"], hint)


@functools.cache
def library() -> Path:
    """Return the folder that has the sources of core."""
    sysroot = Path(programs.output(rustc(), "--print", "sysroot").strip())
    folders = [*programs.folders_in("RUST_SRC_PATH"), sysroot / "lib/rustlib/src/rust/library"]
    places = [folder / "core/src/lib.rs" for folder in folders]
    hint = "Run: rustup component add rust-src. Or set RUST_SRC_PATH to its library folder"
    return programs.first("rust-src", places, hint).parents[2]


def check_version() -> None:
    details = programs.output(rustc(), "-vV")
    release = re.search(r"release: (\d+)\.(\d+)", details)
    its_llvm = re.search(r"LLVM version: (\d+)", details)
    if not release or not its_llvm or (int(release[1]), int(release[2])) < _OLDEST:
        raise BuildError(f"Rust sources need rustc 1.95: {details.splitlines()[:1]}. {_INSTALL}")
    if int(its_llvm[1]) > llvm.major_version():
        raise BuildError(
            f"rustc {release[1]}.{release[2]} is too new: it writes bitcode of LLVM "
            f"{its_llvm[1]}, and this backend reads up to {llvm.major_version()}. {_INSTALL}"
        )
