"""Compiles portable LLVM IR to PTX, and from there to NVIDIA images."""

from __future__ import annotations

import re

from gpu_build_backend import ir
from gpu_build_backend.backends import llvm
from gpu_build_backend.backends.nvidia import licences, ptx_debug, ptxas, targets, toolkit
from gpu_build_backend.backends.nvidia.tidy import tidy
from gpu_build_backend.backends.portable_ir import BackEnd, Libraries, Lowered, Processor
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.model.binary import Description
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import Target
from gpu_build_backend.passes.portable import Snippet

_NEWEST_PTX_OF_CUDA = {"12": 88, "13": 90}
_BARRIER = "void @llvm.nvvm.barrier.cta.sync.aligned.all"
_REGISTERS = {"thread_id": "tid", "block_id": "ctaid", "block_dim": "ntid", "grid_dim": "nctaid"}


def _processor(target: Target, options: Options) -> Processor:
    features = []
    if options.ptx_version:
        version = int(options.ptx_version.replace(".", ""))
        if version > _NEWEST_PTX_OF_CUDA[options.cuda] and not options.system:
            raise BuildError(
                f"ptx-version {options.ptx_version} is newer than CUDA {options.cuda}."
            )
        features.append(f"+ptx{version}")
    return Processor("nvptx64-nvidia-cuda", targets.as_cubin(target).name, tuple(features))


def _read_index(index: str, axis: str) -> Snippet:
    declaration = f"i32 @llvm.nvvm.read.ptx.sreg.{_REGISTERS[index]}.{axis}()"
    return Snippet(f"%value = call {declaration}", declaration)


def _math_function(name: str, bits: int) -> str:
    return f"__nv_{name}f" if bits == 32 else f"__nv_{name}"


def _libraries(space: Workspace, module: ir.Module, target: Target) -> Libraries:
    libdevice = toolkit.file(space.options, "nvvm/libdevice/libdevice.10.bc")
    flag = f'!"nvvm-reflect-ftz", i32 {int(space.options.fast_math)}'
    uses_libdevice = module.names_a_function("__nv_")
    if uses_libdevice:
        licences.note_math_library(space)
    return Libraries(
        bitcode=[libdevice] if uses_libdevice else [],
        text=f"!llvm.module.flags = !{{!0}}\n!0 = !{{i32 4, {flag}}}\n",
    )


def _finish(space: Workspace, lowered: Lowered) -> None:
    target = lowered.target
    text = str(lowered.machine.emit_assembly(lowered.module))
    version = space.options.ptx_version
    if version and not re.search(rf"(?m)^\.version {re.escape(version)}$", text):
        raise BuildError(f"ptx-version {version} does not exist, or is too old for {target}.")
    ptxas.finish(space, tidy(text, space.root), (target,), llvm.identity())


def _describe(space: Workspace, lowered: Lowered) -> Description:
    return ptx_debug.describe(lowered.machine.emit_assembly(lowered.module))


BACK_END = BackEnd(
    options=ptxas.OPTIONS | {"fast_math", "ptx_version"},
    needs=toolkit.needs,
    processor=_processor,
    kernel_convention="ptx_kernel",
    read_index=_read_index,
    barrier=Snippet(f"call {_BARRIER}(i32 0)", f"{_BARRIER}(i32)"),
    math_function=_math_function,
    libraries=_libraries,
    supplied_later=("__nvvm_reflect", "vprintf"),
    finish=_finish,
    describe=_describe,
)
