"""CUDA C++ to images for the CPU. Clang compiles it as a GPU's code, which is then retargeted."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from gpu_build_backend.engine.job import Result
from gpu_build_backend.engine.tool import Tool
from gpu_build_backend.engine.workspace import ToolError, Workspace
from gpu_build_backend.languages.cpp import (
    clang_alignment,
    clang_arithmetic,
    clang_front_end,
    clang_host_code,
    clang_initialisers,
    common,
    libcxx,
    library_headers,
    stand_ins,
)
from gpu_build_backend.languages.cpp.clang_front_end import UNOPTIMISED, Command, to_cc1
from gpu_build_backend.languages.llvm_ir.cpu import images
from gpu_build_backend.vendors import host
from gpu_build_backend.vendors.cpu import toolkit

# For optimised device code the driver would leave the types out of the debug information.
_WITH_TYPES = ("-debug-info-kind=standalone", "-dwarf-version=4")


def build(space: Workspace) -> Result:
    job = space.job
    clang_front_end.append_instances(space)
    try:
        commands = [_front_end_flags(space, index) for index in range(len(job.sources))]
        parts = clang_front_end.run(space, commands)
        text = clang_arithmetic.for_cpu(_joined(space, parts))
        retargeted = images.prepare(space, clang_initialisers.stored_directly(text))
        retargeted = replace(retargeted, text=clang_alignment.as_cast(retargeted.text))
        images.add(space, retargeted, job.targets)
        binary = space.result.outputs[0].binary
        space.result.description = images.describe(space, retargeted, binary)
    except ToolError as error:
        raise clang_host_code.explain(space, error, _narrowing(job.sources[0])) from None
    return space.result


TOOL = Tool(
    name="clang",
    build=build,
    options=common.OPTIONS | images.OPTIONS | {"assume_sm"},
    needs=toolkit.needs,
    detail=1,  # it has alignments and the signs of enums
    turn=2,  # the GPUs' compilers should speak first
)


def _narrowing(source: str) -> str:
    return (
        "If this is valid CUDA that the CPU lacks, build the source for GPUs alone: "
        f'sources = [{{ path = "{source}", targets = ["nvidia", "amd"] }}]'
    )


def _header_flags(space: Workspace) -> list[str]:
    flags = clang_front_end.user_header_flags(space)
    forwards = space.shared_files("cuda-headers", stand_ins.for_clang, cached=False)
    flags += [f"-isystem{common.own_headers(space)}", f"-isystem{space.link('cuda', forwards)}"]
    flags += library_headers.before_prelude_flags(space.job.files)
    flags += [*libcxx.flags(space), "-include", "cuda/prelude.h"]
    return flags + clang_front_end.after_prelude_flags(space)


def _front_end_flags(space: Workspace, index: int) -> Command:
    options = space.options
    command = [*host.zig("clang"), "-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_75"]
    command += ["--cuda-path=none", "-nocudainc", "-nocudalib", f"-O{options.level}"]
    command += [f"-std=c++{max(options.std, 14)}", "-Wno-c++11-narrowing", "-Wno-register"]
    # Kernels read one type as another all the time, and NVIDIA's compilers let them.
    command += ["-fno-strict-aliasing", "-fno-color-diagnostics", "-fdebug-compilation-dir=."]
    command += ["--cuda-feature=+ptx80", "-DGPU_BUILD_TARGET_CPU", *clang_arithmetic.FLAGS]
    command.append(common.assumed_arch(options))
    command += ["-fgpu-rdc", f"-cuid={index}"] if options.link else ["-fuse-cuid=none"]
    if options.fast_math:
        command.append("-DGPU_BUILD_FAST_MATH")
    command += [f"-D{macro}" for macro in common.macros(options)]
    return [*command, *to_cc1(*_WITH_TYPES), *_header_flags(space)]


def _joined(space: Workspace, parts: list[str]) -> str:
    first, *others = parts
    if not others:
        return Path(first).read_text(encoding="utf-8")
    command = [*host.zig("clang"), "--target=nvptx64-nvidia-cuda", "-march=sm_75", "-w"]
    command += ["--cuda-feature=+ptx80", *UNOPTIMISED, "-emit-llvm"]
    linked = []
    for part in others:
        space.run("clang", *command, "-c", part, "-o", f"{part}.bc")
        linked += to_cc1("-mlink-bitcode-file", f"{part}.bc")
    space.run("clang", *command, *linked, "-S", first, "-o", ".out/joined.ll")
    return Path(".out/joined.ll").read_text(encoding="utf-8")
