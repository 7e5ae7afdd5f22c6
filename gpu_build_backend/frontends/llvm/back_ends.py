"""The back end that compiles LLVM IR for each vendor."""

from __future__ import annotations

from gpu_build_backend.backends.amd.portable_ir import BACK_END as TO_AMD
from gpu_build_backend.backends.amd.vendor import AMD
from gpu_build_backend.backends.cpu.portable_ir import BACK_END as TO_CPU
from gpu_build_backend.backends.cpu.vendor import CPU
from gpu_build_backend.backends.nvidia.portable_ir import BACK_END as TO_NVIDIA
from gpu_build_backend.backends.nvidia.vendor import NVIDIA

BACK_ENDS = {
    NVIDIA.name: TO_NVIDIA,
    AMD.name: TO_AMD,
    CPU.name: TO_CPU,
}
