"""CUDA and HIP C++ to an AMD code object, through clang."""

from __future__ import annotations

import itertools
import re
from pathlib import Path

from gpu_build_backend.cache import key_of
from gpu_build_backend.toolchains import amdgpu, cpp, packages, stand_ins, system
from gpu_build_backend.toolchains.job import Result
from gpu_build_backend.toolchains.workspace import ToolError, Workspace

_INSTANCE = re.compile(rf"(?m)^@{cpp.INSTANCE}(\d+) = [^@\n]*@([\w$.]+)")
_STATIC_VARIABLE = re.compile(
    r"(?m)^(@_Z[LN]\w+) = internal (addrspace\([14]\)) (?:global|constant)(.*, !dbg (!\d+))$"
)
# The pragma that makes plain functions into device functions spoils a kernel template's instances.
_KERNEL_TEMPLATE = re.compile(rb"(?m)^[ \t]*template\b[^;{#]*\b__global__\b[^;{#]*[;{]")
_STANDARD_HEADER = re.compile(rb"#\s*include\s*(<(?:[a-z_]+|time\.h|ctype\.h)>)")
_PRAGMA = rb'_Pragma("clang force_cuda_host_device %s")'
_WITHOUT_DEFAULT = _PRAGMA % b"end" + rb" \g<0> " + _PRAGMA % b"begin"
_LIBCXX_MACROS = (
    "_LIBCPP_HAS_MUSL_LIBC=1",
    "_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "_LIBCPP_ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
    "_LIBCPP_ABI_VERSION=1",
    "_LIBCPP_ABI_NAMESPACE=__1",
    "_LIBCPP_HAS_THREADS=1",
    "_LIBCPP_HAS_MONOTONIC_CLOCK=1",
    "_LIBCPP_HAS_LOCALIZATION=1",
    "_LIBCPP_HAS_WIDE_CHARACTERS=1",
    "_LIBCPP_HAS_RANDOM_DEVICE=1",
    "_LIBCPP_PSTL_BACKEND_SERIAL",
)
_LIBC = ("x86_64-linux-musl", "generic-musl", "x86-linux-any", "any-linux-any")


def build(space: Workspace) -> Result:
    job, options = space.job, space.options
    (target,) = job.targets
    # LLVM emits nothing for a variable in this section.
    cpp.append_instances(space, '__attribute__((section("llvm.metadata")))')
    try:
        parts = [_front_end(space, name, index) for index, name in enumerate(job.sources)]
        _back_end(space, parts)
        name = system.version(system.clang()) if options.system else packages.ZIG.identity()
        keep_debug = options.debug or options.lineinfo
        binary = amdgpu.link(space, target, f"clang, {name}", strip=not keep_debug)
        space.result.description = amdgpu.describe(space, binary)
    except ToolError as error:
        narrow = (
            "If this is valid CUDA that AMD lacks, build the source for NVIDIA alone: "
            f'sources = [{{ path = "{job.sources[0]}", targets = ["nvidia"] }}]'
        )
        raise cpp.explain(space, error, narrow * job.sources[0].endswith(".cu")) from None
    return space.result


def _common_flags(space: Workspace) -> list[str | Path]:
    options = space.options
    return [
        *amdgpu.tool(options, "clang"),
        f"-O{options.level}",
        f"-mcode-object-version={amdgpu.code_object_version(space.job.targets[0])}",
        "-nogpulib",
        "-fno-color-diagnostics",
        "-fdebug-compilation-dir=.",
    ]


def _standard_headers(space: Workspace) -> list[str]:
    if space.options.system:
        return []
    zig = space.link("zig", packages.ZIG.locate() / "lib")
    folders = ["libcxx/include", "libcxxabi/include", "include"]
    folders += [f"libc/include/{name}" for name in _LIBC]
    flags = ["-nostdinc", "--target=x86_64-linux-musl", *(f"-D{m}" for m in _LIBCXX_MACROS)]
    return flags + [f"-isystem{zig}/{folder}" for folder in folders]


def _control_library(space: Workspace) -> Path:
    text = amdgpu.control_constants(space.job.targets[0], space.options)

    def assemble() -> dict[str, bytes]:
        Path(".out/control.ll").write_text(text)
        command = [*amdgpu.tool(space.options, "clang"), f"--target={amdgpu.TRIPLE}", "-nogpulib"]
        flags = ["-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm"]
        space.run("clang", *command, *flags, ".out/control.ll", "-o", ".out/control.bc")
        return {"control.bc": Path(".out/control.bc").read_bytes()}

    return space.shared_files(key_of(text), assemble, cached=False) / "control.bc"


def _front_end(space: Workspace, source: str, index: int) -> str:
    options, output = space.options, f".out/{index}.ll"
    support = amdgpu.support_files(space)
    forwards = space.link("cuda", space.shared_files("amd-headers", stand_ins.for_amd, False))
    libraries: list[str | Path] = [
        *(f"{support}/{name}" for name in amdgpu.LIBRARIES),
        _control_library(space),
    ]
    command = [
        *_common_flags(space),
        *("-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc"),
        f"--offload-arch={space.job.targets[0]}",
        f"-std=c++{max(options.std, 14)}",
        *("-g", "-gdwarf-4", "-fstandalone-debug", "-fhip-kernel-arg-name", "-fuse-cuid=none"),
        *("-D__HIPCC_RTC__", "-D__HIP_NO_STD_DEFS__=0", "-Wno-c++11-narrowing", "-Wno-register"),
        # Clang has dropped this macro, which ROCm 6's header and many HIP sources use.
        f"-D__AMDGCN_WAVEFRONT_SIZE={amdgpu.lanes(space.job.targets[0], options)}",
        *["-DGPU_BUILD_CUDA_SOURCE"] * source.endswith(".cu"),
        # Another package's headers are not the user's to mend, so their warnings stay hidden.
        *(("-isystem" if f.startswith(".include/") else "-I") + f for f in options.include_dirs),
        *(f"-isystem{folder}" for folder in (space.ours, forwards, support)),
        *_standard_headers(space),
        *("-include", "amd/prelude.h"),
        *["-include", "gpu_build/program.h", "-Werror=return-type"] * options.program,
        *["-fgpu-rdc", f"-cuid={index}"] * options.link,
        # Unlike -ffast-math, CUDA's fast math keeps NaN and infinity.
        *["-fgpu-flush-denormals-to-zero", "-fapprox-func", "-freciprocal-math"]
        * options.fast_math,
        *(flag for path in libraries for flag in _to_cc1("-mlink-builtin-bitcode", path)),
        *_to_cc1("-disable-llvm-passes"),
        *options.macros(),
        *options.hip_flags,
        *("-S", "-emit-llvm", f"./{source}" if source.startswith(("-", "@")) else source),
        *("-o", output),
    ]
    try:
        space.warn(space.run("clang", *command))
    except ToolError as error:
        if not re.search(r"__host__ function", str(error)):
            raise
        # Not the first try, because it would also make real host code into device code.
        for name in filter(lambda name: not name.startswith("/"), space.job.files):
            Path(name).write_bytes(_KERNEL_TEMPLATE.sub(_WITHOUT_DEFAULT, Path(name).read_bytes()))
        used = set(_STANDARD_HEADER.findall(b"\n".join(space.job.files.values())))
        lines = [
            b"#if __has_include(%s)\n#include %s\n#endif\n" % (name, name) for name in sorted(used)
        ]
        Path(".out/standard.h").write_bytes(b"".join(lines))
        space.warn(
            space.run("clang", *command, "-iquote.out", '-DGPU_BUILD_DEFAULT_DEVICE="standard.h"')
        )
    text = Path(output).read_text(encoding="utf-8")
    for number, symbol in _INSTANCE.findall(text):
        space.result.instances[space.job.instances[int(number)].name] = symbol
    if not options.link:
        Path(output).write_text(_expose_statics(text), encoding="utf-8")
    return output


def _to_cc1(*flags: str | Path) -> list[str | Path]:
    return [part for flag in flags for part in ("-Xclang", flag)]


def _expose_statics(text: str) -> str:
    """In CUDA the host may write a static variable. Clang would fold it into a constant."""

    def node(number: str) -> str:
        start = text.index(f"\n{number} = ")
        return text[start : text.index("\n", start + 1)]

    def expose(match: re.Match[str]) -> str:
        link = re.search(r"var: (!\d+)", node(match[4]))
        while link and "DW_TAG_const_type" not in (found := node(link[1])):
            through = re.search(r"DIGlobalVariable|DW_TAG_(array_type|typedef)", found)
            link = re.search(r"(?: type|baseType): (!\d+)", found) if through else None
        exposed = f"{match[1]} = protected {match[2]} externally_initialized global{match[3]}"
        return match[0] if link else exposed

    return _STATIC_VARIABLE.sub(expose, text)


def _back_end(space: Workspace, parts: list[str]) -> None:
    target = space.job.targets[0]
    command = [*_common_flags(space), f"--target={amdgpu.TRIPLE}", f"-mcpu={target}", "-w"]
    flags = space.options.hip_flags
    command += [flag for flag in flags if re.match(r"-(m(?!llvm$)|O)", flag)]
    command += [f for pair in itertools.pairwise(flags) if pair[0] == "-mllvm" for f in pair]
    for part in parts[1:]:
        unoptimised = _to_cc1("-disable-llvm-passes")
        space.run("clang", *command, *unoptimised, "-c", "-emit-llvm", part, "-o", f"{part}.bc")
    command += [flag for part in parts[1:] for flag in _to_cc1("-mlink-bitcode-file", f"{part}.bc")]
    command += ["-mllvm", "-amdgpu-internalize-symbols", parts[0]]
    space.run("clang", *command, "-c", "-o", ".out/kernel.o")
    for suffix, extra in ((".ll", ["-emit-llvm"]), (".s", [])) if space.options.keep else ():
        space.run("clang", *command, *extra, "-S", "-o", ".out/kept")
        space.keep(target, suffix, Path(".out/kept").read_text(encoding="utf-8"))
