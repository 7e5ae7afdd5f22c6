"""Compiles Rust to LLVM bitcode with the user's own rustc, and hands that to the front end for IR."""

from __future__ import annotations

import functools
import re
from pathlib import Path

from gpu_build_backend import shim
from gpu_build_backend.backends import llvm, notices
from gpu_build_backend.backends.amd.vendor import AMD
from gpu_build_backend.backends.cpu.targets import is_checked
from gpu_build_backend.backends.cpu.vendor import CPU
from gpu_build_backend.backends.nvidia.vendor import NVIDIA
from gpu_build_backend.engine import programs
from gpu_build_backend.engine.cache import key_of
from gpu_build_backend.engine.job import Result
from gpu_build_backend.engine.tool import Needs, Tool
from gpu_build_backend.engine.workspace import ToolError, Workspace
from gpu_build_backend.frontends import variables
from gpu_build_backend.frontends.files import as_argument
from gpu_build_backend.frontends.llvm import compiler, kernels
from gpu_build_backend.frontends.llvm.back_ends import BACK_ENDS
from gpu_build_backend.frontends.rust import dep_info, toolchain
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.options import Options

# The vendors that Rust compiles for. The bitcode is retargeted later, so any processor serves.
PROCESSORS = {NVIDIA.name: "sm_70", AMD.name: "gfx900", CPU.name: "sm_70"}
_LIBRARY_FLAGS = (
    *("--crate-type=rlib", "--emit=link,llvm-bc", "-Copt-level=2", "-Awarnings"),
    *("-Clinker-plugin-lto", "-Cno-prepopulate-passes"),  # no machine code is needed
)
_FAULTS = {
    "cannot have a return type": "returns a value",
    "variadic": "is variadic",
    '"gpu-kernel" ABI cannot be called': "is called from device code",
}


def build(space: Workspace) -> Result:
    job = space.job
    toolchain.check_version()
    if not any(b"panic_handler" in text for text in job.files.values()):
        with open(job.sources[0], "ab") as source:
            source.write(b"\nextern crate gpu_panic;\n")
    with_debug = _compile(space, "-Cdebuginfo=2")
    if space.options.debug:
        shipped = with_debug
    elif space.options.lineinfo or any(map(is_checked, job.targets)):  # a fault names its line
        shipped = _compile(space, "-Cdebuginfo=line-tables-only")
    else:
        shipped = _compile(space, "-Cdebuginfo=0")
    _note_licences(space, shipped)
    compiler.compile_module(space, shipped, serves=job.targets[0].vendor)
    space.result.description = compiler.read_debug_information(space, with_debug)
    return space.result


def _note_licences(space: Workspace, bitcode: bytes) -> None:
    """Add the licence notices for the parts of Rust's core library that the bitcode may hold.

    core may be taken under either of two licences, and its Unicode tables have their own.
    """
    terms = "Copyright The Rust Project Developers. Under the Apache License, Version 2.0."
    notices.add(space, "Rust's core library", terms)
    notices.add_apache_licence(space)
    if b"unicode_data" in bitcode:
        notices.add_kept(space, "The Unicode tables of Rust's core library", "unicode-3.0.txt")


def _needs(vendor: str, options: Options) -> Needs:
    rust = Needs(programs=(toolchain.rustc(),), chosen_by=toolchain.CHOSEN_BY)
    return rust + llvm.NEEDS + BACK_ENDS[vendor].needs(options)


def tool(vendor: str) -> Tool:
    options = compiler.OPTIONS | BACK_ENDS[vendor].options | {"lineinfo"}
    return Tool("rustc", build, options, functools.partial(_needs, vendor))


def _target_flags(space: Workspace) -> list[str]:
    target = space.job.targets[0]
    triple = compiler.processor(space, target).triple
    return [f"--target={triple}", f"-Ctarget-cpu={PROCESSORS[target.vendor]}"]


def _rustc(space: Workspace, *arguments: str | Path) -> str:
    flags = [*_target_flags(space), "-Cpanic=abort", "-Ccodegen-units=1", "--color=never"]
    flags += [f"--remap-path-prefix={space.root}=.", f"--remap-path-prefix={space.root}/=./"]
    env = variables.recorded_in(space.job.files) | {"RUSTC_BOOTSTRAP": "1"}
    return space.run("rustc", toolchain.rustc(), *flags, *arguments, env=env)


def _libraries(space: Workspace) -> str:
    """Return a folder with core and our own small crates, compiled for the job's target."""
    library = toolchain.library()
    ours = {
        path.stem: path.read_bytes() for path in sorted(shim.TEMPLATES.glob("device/rust/*.rs"))
    }

    def make() -> dict[str, bytes]:
        out = Path(".out/crates")
        out.mkdir()
        common = [*_LIBRARY_FLAGS, f"--out-dir={out}", f"-L{out}"]
        core = f"{space.link('rust', library)}/core/src/lib.rs"
        _rustc(space, *common, "--edition=2024", "--crate-name=core", core)
        for name, text in ours.items():
            (out / f"{name}.rs").write_bytes(text)
            _rustc(space, *common, "--edition=2021", out / f"{name}.rs")
        made = [*out.glob("*.rlib"), *out.glob("*.bc")]
        return {path.name: path.read_bytes() for path in made}

    version = programs.version(toolchain.rustc())
    key = key_of("rust-core", _LIBRARY_FLAGS, version, _target_flags(space), ours)
    return space.link("crates", space.shared_files(key, make, cached=True))


def _compile(space: Workspace, debug_flag: str) -> bytes:
    (source,) = space.job.sources
    crates = _libraries(space)
    arguments = [
        *("--crate-type=staticlib", "--crate-name=kernels", "--edition=2021"),
        # LLVM optimises later, once it is known which calls are barriers.
        *("-Copt-level=3", "-Cno-prepopulate-passes", "-Zmerge-functions=disabled", debug_flag),
        *("--emit=llvm-bc=.out/kernels.bc", f"-L{crates}", f"--extern=gpu={crates}/libgpu.rlib"),
        f"--emit=dep-info={dep_info.FILE}",
    ]
    if b"abi_gpu_kernel" not in Path(source).read_bytes():
        arguments.append("-Zcrate-attr=feature(abi_gpu_kernel)")
    try:
        space.warn(_rustc(space, *arguments, as_argument(source)))
    except ToolError as error:
        raise _explain(space.job.label, str(error)) from None
    dep_info.check(space)
    return _link_what_is_used(space, Path(".out/kernels.bc"), sorted(Path(crates).glob("*.bc")))


def _link_what_is_used(space: Workspace, path: Path, libraries: list[Path]) -> bytes:
    """Return the module's bitcode, linked with the parts of Rust's libraries that it calls."""
    bindings = llvm.bindings()
    context = bindings.create_context()
    module = bindings.parse_bitcode(path.read_bytes(), context)
    undefined = [each.name for each in module.functions if each.is_declaration]
    if any(name.startswith(("_R", "_ZN")) for name in undefined):
        values = (*module.functions, *module.global_variables)
        own = {each.name for each in values if not each.is_declaration}
        for library in libraries:
            module.link_in(bindings.parse_bitcode(library.read_bytes(), context))
        llvm.hide_all_but(module, own)
        passes = bindings.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(module, llvm.pass_builder(compiler.machine(space, space.job.targets[0]), 0))
    return bytes(module.as_bitcode())


def _explain(source: str, log: str) -> BuildError:
    for words, fault in _FAULTS.items():
        if words in log:
            name = re.search(r'"gpu-kernel" fn (\w+)', log) or _underlined_call(log)
            refusal = kernels.refusal(source, name[1] if name else "", fault)
            return BuildError(f"{refusal}\n\n{log}")
    if "can't find crate for `std`" in log:
        return BuildError(f"{log}\nStart the file with #![no_std].")
    return BuildError(log)


def _underlined_call(log: str) -> re.Match[str] | None:
    lines = re.search(r"(?m)^(?P<code>.*)\n(?P<margin> *\| *)\^", log)
    if not lines:
        return None
    return re.search(r"(\w+)\(", lines["code"][len(lines["margin"]) :])
