"""The `Language` record of Rust."""

from __future__ import annotations

from gpu_build_backend.frontends.record import FileType, Language, all_at_once
from gpu_build_backend.frontends.rust import modules, rustc, toolchain

RUST = Language(
    name="Rust",
    file_types=(FileType(modules.SUFFIX),),
    dependencies=modules.dependencies,
    planners={vendor: all_at_once(rustc.tool(vendor)) for vendor in rustc.PROCESSORS},
    no_kernel_hint='Declare a function as #[unsafe(no_mangle)] pub extern "gpu-kernel" fn.',
    installed={"rustc": toolchain.rustc, "rust-src": toolchain.library},
)
