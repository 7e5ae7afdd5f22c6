"""Finds the kernels that are empty under clang only because of the __CUDA_ARCH__ that it assumes.

Where a build has images for NVIDIA too, comparing with those reveals such a kernel. A build for the
CPU alone has none, so its source is compiled again as each of the module's other GPUs would see it.
"""

from __future__ import annotations

from collections.abc import Callable

from gpu_build_backend import ir
from gpu_build_backend.engine.workspace import ToolError, Workspace
from gpu_build_backend.frontends.cuda import common
from gpu_build_backend.frontends.cuda.clang import front_end
from gpu_build_backend.frontends.cuda.clang.front_end import Command

Finder = Callable[[list[ir.Module]], list[str]]  # from unoptimised modules to their empty kernels


def note(space: Workspace, commands: list[Command], empty: list[str], find: Finder) -> None:
    """Record the job's empty kernels in its result, and which of them have code for another GPU."""
    result = space.result
    result.empty_kernels = empty
    warnings = result.warnings
    undecided = set(empty)
    for sm in space.options.unbuilt_sms:
        if undecided:
            undecided &= _empty_for(space, commands, sm, find)
    result.kernels_of_other_gpus = sorted(set(empty) - undecided)
    result.warnings = warnings


def _empty_for(space: Workspace, commands: list[Command], sm: int, find: Finder) -> set[str]:
    kernels = space.result.outputs[0].binary.kernels
    as_other_gpu = [
        [*each, "-UGPU_BUILD_ASSUMED_ARCH", common.assumed_arch(sm)] for each in commands
    ]
    try:
        modules = front_end.compile_sources(space, as_other_gpu)
        defined = {kernel.name for module in modules for kernel in module.kernels()}
        return {*find(modules), *(kernels.keys() - defined)}
    except (ToolError, ir.Unsupported):
        # Clang cannot compile that GPU's branches. Assume that only the kernels with no
        # parameters are meant to be empty.
        return {symbol for symbol, entry in kernels.items() if not entry.sizes}
