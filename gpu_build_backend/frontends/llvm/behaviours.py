"""Finds what the kernels of portable IR do on any target, even one that is chosen at run time."""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.backends import llvm
from gpu_build_backend.backends.portable_ir import Processor
from gpu_build_backend.model.binary import Behaviour
from gpu_build_backend.passes import cuda_arithmetic, effects, portable

# All targets lay types out as this one does.
_ANY_GPU = Processor("nvptx64-nvidia-cuda", "sm_75")
_ASKING_FOR_THE_TARGET = ("__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect")


def of_kernels(module: ir.Module, kernels: list[str]) -> dict[str, Behaviour]:
    copy = effects.to_optimise(module)
    # LLVM would drop the store of a result that only CUDA defines.
    cuda_arithmetic.clamp_shifts(copy, copy.definitions())
    cuda_arithmetic.clamp_conversions(copy)
    portable.forget_target(copy)
    portable.mark_kernels(copy, kernels, "ptx_kernel")
    ir.rename(copy, {name: f"unanswered.{name}" for name in _ASKING_FOR_THE_TARGET})
    machine = llvm.machine(_ANY_GPU, 1)
    copy.triple = f'"{_ANY_GPU.triple}"'
    copy.data_layout = f'"{machine.target_data}"'
    optimized = llvm.parse(ir.text_of(copy).encode(), "")
    builder = llvm.pass_builder(machine, 1)
    builder.getModulePassManager().run(optimized, builder)
    return effects.of_kernels(ir.parse(str(optimized)))
