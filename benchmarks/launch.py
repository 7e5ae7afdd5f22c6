"""Host time for one launch, against every peer in one process: python benchmarks/launch.py FOLDER.

Each round times a batch of every launcher, in a shuffled order. A batch is too short to fill the
driver's queue, and the GPU is drained between batches, so this is the host's time alone.
"""

import ctypes
import time
import timeit
from pathlib import Path
from types import SimpleNamespace

import common
import cupy
import torch
import triton
import triton.language as tl
import tvm_ffi.cpp
from cuda import core
from prepare import SAXPY
from torch.utils import cpp_extension

N = 256
BARE_C = """
int loop(int (*launch)(), void* function, int count, int n, void* x, void* y) {
    float a = 1;
    void* params[] = {&n, &a, &x, &y};
    int failed = 0;
    while (count--) failed |= launch(function, 1, 1, 1, 256, 1, 1, 0L, (void*)0, params, (void*)0);
    return failed;
}
"""
TORCH_EXTENSION = """
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
void launch(int64_t grid, int64_t block, int64_t n, double a, at::Tensor x, at::Tensor y) {
  TORCH_CHECK(x.is_cuda() && x.is_contiguous() && y.is_contiguous() && x.device() == y.device());
  c10::cuda::CUDAGuard guard(x.device());
  saxpy<<<grid, block, 0, c10::cuda::getCurrentCUDAStream()>>>(n, a, x.data_ptr<float>(), y.data_ptr<float>());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}
"""
TVM_FFI = """
void launch(int grid, int block, int n, float a, tvm::ffi::TensorView x, tvm::ffi::TensorView y) {
  const DLDataType f32{kDLFloat, 32, 1};
  TVM_FFI_ICHECK(x.dtype() == f32 && y.dtype() == f32 && x.IsContiguous() && y.IsContiguous());
  TVM_FFI_ICHECK(x.device().device_type == kDLCUDA && y.device().device_type == kDLCUDA);
  auto stream = (cudaStream_t)TVMFFIEnvGetStream(kDLCUDA, x.device().device_id);
  saxpy<<<grid, block, 0, stream>>>(n, a, (const float*)x.data_ptr(), (float*)y.data_ptr());
}
"""


@triton.jit
def triton_saxpy(n, a, x, y, block: tl.constexpr):
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + i, a * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


def torch_extension() -> object:
    """Optimised and bound as a package's own is, which load_inline does not do by itself."""
    return cpp_extension.load_inline(
        "peer",
        "void launch(int64_t, int64_t, int64_t, double, at::Tensor, at::Tensor);",
        SAXPY + TORCH_EXTENSION,
        functions="launch",
        extra_cflags=["-O3"],
        extra_cuda_cflags=["-O3"],
        with_pytorch_error_handling=False,
    )


def launchers(x: torch.Tensor, y: torch.Tensor) -> dict:
    """For each launcher, a function that makes so many launches and returns the seconds."""
    kernels = common.fresh("bench_plain")
    plain_c = 'extern "C" ' + SAXPY
    device = core.Device()
    device.set_current()
    program = core.Program(plain_c, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    scope = {
        "kernels": kernels,
        "for_cupy": common.fresh("bench_plain"),
        "kept": common.fresh("bench_plain").saxpy.configure(1, 256),
        "x": x,
        "y": y,
        "n": N,
        "a": 1.0,
        "b": 256,
        "cx": cupy.asarray(x),
        "cy": cupy.asarray(y),
        "interfaced": SimpleNamespace(__cuda_array_interface__=x.__cuda_array_interface__),
        "px": x.data_ptr(),
        "py": y.data_ptr(),
        "n32": cupy.int32(N),
        "a32": cupy.float32(1),
        "raw": cupy.RawKernel(plain_c, "saxpy"),
        "core_launch": core.launch,
        "stream": device.default_stream,
        "config": core.LaunchConfig(grid=1, block=256),
        "core_kernel": program.compile("cubin").get_kernel("saxpy"),
        "triton_saxpy": triton_saxpy,
        "tvm": tvm_ffi.cpp.load_inline(
            "peer", cuda_sources=SAXPY + TVM_FFI, functions="launch"
        ).launch,
        "extension": torch_extension(),
    }
    statements = {
        "PyTorch": "kernels.saxpy[g, b](n, a, x, y)",
        "CuPy": "for_cupy.saxpy[g, b](n, a, cx, cy)",
        "configured": "kept(n, a, x, y)",
        "checked path": "for_cupy.saxpy[g, b](n, a, interfaced, y)",
        "new grids": "kernels.saxpy[(g := 3 - g), b](n, a, x, y)",
        "by name": "kernels.saxpy[g, b](n, a, x, y=y)",
        "tvm-ffi": "tvm(g, b, n, a, x, y)",
        "cuda.core": "core_launch(stream, config, core_kernel, n32, a32, px, py)",
        "CuPy RawKernel": "raw((g,), (b,), (n32, a32, cx, cy))",
        "PyTorch extension": "extension.launch(g, b, n, a, x, y)",
        "Triton": "triton_saxpy[(g,)](n, a, x, y, 256)",
    }
    loop, pointer = common.compile_c(BARE_C).loop, ctypes.c_void_p
    fixed = (ctypes.CDLL("libcuda.so.1").cuLaunchKernel, pointer(kernels.saxpy.handle()))
    data = (N, pointer(x.data_ptr()), pointer(y.data_ptr()))

    def bare(count: int) -> float:
        start = time.perf_counter()
        loop(*fixed, count, *data)
        return time.perf_counter() - start

    timers = {
        name: timeit.Timer(text, "g = 1", globals=scope).timeit for name, text in statements.items()
    }
    return {"bare C loop": bare, **timers}


def resident_kib() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4


def main() -> None:
    common.install_wheels()
    x, y = torch.ones(N, device="cuda"), torch.zeros(N, device="cuda")
    timers = launchers(x, y)
    common.check_sums(timers, y)
    print(torch.cuda.get_device_name())
    median = common.in_turns(timers, torch.cuda.synchronize, baseline="bare C loop")
    for ours, theirs, limit in (
        ("PyTorch", "bare C loop", 1.3),
        ("PyTorch", "PyTorch extension", 1),
        ("PyTorch", "tvm-ffi", 1),
        ("CuPy", "bare C loop", 1.3),
        ("CuPy", "CuPy RawKernel", 1),
    ):
        common.goal(f"{ours} / {theirs}", median[ours] / median[theirs], limit)
    for name in ("PyTorch", "CuPy"):
        timers[name](20_000)
        before = resident_kib()
        timers[name](1_000_000)
        print(f"  {name}: memory grew by {resident_kib() - before} KiB over a million launches")


if __name__ == "__main__":
    main()
