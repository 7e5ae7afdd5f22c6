"""LLVM IR to an AMD code object."""

from __future__ import annotations

import itertools
import re
from pathlib import Path

from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.languages.llvm_ir import dynamic_shared, llvm
from gpu_build_backend.languages.llvm_ir.back_end import (
    AXES,
    BackEnd,
    Libraries,
    Lowered,
    Processor,
    Snippet,
)
from gpu_build_backend.languages.llvm_ir.llvm import NAME
from gpu_build_backend.model.binary import Description
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import Target
from gpu_build_backend.vendors.amd import control, lld, targets, toolkit, write_backs

_VERSION_FLAG = '!"amdhsa_code_object_version"'
_OCKL_NAMES = {
    "thread_id": "local_id",
    "block_id": "group_id",
    "block_dim": "local_size",
    "grid_dim": "num_groups",
}
_BARRIER = (
    'fence syncscope("workgroup") release\n'
    "call void @llvm.amdgcn.s.barrier()\n"
    'fence syncscope("workgroup") acquire'
)


def _processor(target: Target, options: Options) -> Processor:
    # LLVM has the sign before a feature's name.
    features = tuple(feature[-1] + feature[:-1] for feature in targets.features(target))
    return Processor(targets.TRIPLE, targets.chip(target), features)


def _read_index(index: str, axis: str) -> Snippet:
    function = f"i64 @__ockl_get_{_OCKL_NAMES[index]}"
    body = f"%wide = call {function}(i32 {AXES.index(axis)})\n%value = trunc i64 %wide to i32"
    return Snippet(body, f"{function}(i32)")


def _math_function(name: str, bits: int) -> str:
    return f"__ocml_{name}_f{bits}"


def _adapt(text: str) -> str:
    return dynamic_shared.merge(_allocas_to_private_memory(_without_version_flag(text)))


def _without_version_flag(text: str) -> str:
    """The module's own version, if it has one, gives way to the target's."""
    versions = re.findall(rf"(?m)^(!\d+) = !\{{i32 \d+, {_VERSION_FLAG},", text)

    def others(match: re.Match[str]) -> str:
        kept = [node for node in match[1].split(", ") if node not in versions]
        return f"!llvm.module.flags = !{{{', '.join(kept)}}}"

    return re.sub(r"(?m)^!llvm\.module\.flags = !\{(.*)\}", others, text)


def _allocas_to_private_memory(text: str) -> str:
    numbers = itertools.count(1)

    def move(match: re.Match[str]) -> str:
        private = f"%gpu.private.{next(numbers)}"
        return (
            f"  {private} = alloca {match[2]}, addrspace(5)\n"
            f"  {match[1]} = addrspacecast ptr addrspace(5) {private} to ptr"
        )

    text = re.sub(rf"(?m)^  (%{NAME}) = alloca (?!.*addrspace\(5\))(.*?, align \d+).*$", move, text)
    # These markers must name an alloca itself, and are only hints.
    return re.sub(r"(?m)^  (?:tail )?call void @llvm\.lifetime\.\w+\.p0\(.*\n", "", text)


def _libraries(space: Workspace, text: str, target: Target) -> Libraries:
    folder = Path(toolkit.device_libraries(space))
    paths = [folder / name for name in toolkit.LIBRARIES]
    fast = space.options.fast_math
    constants = control.constants(target, space.options, fast, fast).replace(
        "linkonce_odr", "weak_odr"
    )
    flag = f"{_VERSION_FLAG}, i32 {100 * targets.code_object_version(target)}"
    return Libraries(
        bitcode=[path for path in paths if f"@__{path.stem}_" in text],
        text=f"{constants}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, {flag}}}\n",
    )


def _finish(space: Workspace, lowered: Lowered) -> None:
    llvm.bindings().set_option("gpu-build", targets.NO_SCALAR_GLOBAL_LOADS)

    # Code generation changes the module, so each run gets a copy.
    def assembly() -> str:
        return str(lowered.machine.emit_assembly(lowered.module.clone()))

    Path(lld.OBJECT).write_bytes(lowered.machine.emit_object(lowered.module.clone()))
    write_backs.mend_object(space, lowered.target, assembly)
    if space.options.keep:
        space.keep(lowered.target, ".s", write_backs.with_waits(assembly()))
    lld.finish(space, lowered.target, llvm.identity())


def _describe(space: Workspace, lowered: Lowered) -> Description:
    Path(lld.OBJECT).write_bytes(lowered.machine.emit_object(lowered.module))
    return lld.describe(space, space.result.outputs[0].binary)


BACK_END = BackEnd(
    options=lld.OPTIONS | control.OPTIONS | {"keep"},
    needs=toolkit.needs,
    processor=_processor,
    kernel_convention="amdgpu_kernel",
    read_index=_read_index,
    barrier=_BARRIER,
    math_function=_math_function,
    adapt=_adapt,
    libraries=_libraries,
    finish=_finish,
    describe=_describe,
)
