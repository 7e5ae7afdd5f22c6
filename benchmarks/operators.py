"""Host time for a whole operator, against C++ peers: python benchmarks/operators.py FOLDER.

Each side checks its input, allocates its result and launches the same kernel. They take turns in
one process, as in launch.py.
"""

import ctypes
import math
import os
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import common
import jax
import numpy as np
import torch
from prepare import SWISH
from torch.utils import cpp_extension

N = 256
CHAIN = 20  # enough calls for XLA to make a command buffer of them
LAUNCHES = """
#include <cuda_runtime.h>
int launch_forward(void* stream, int n, const float* x, float* y) {
  forward<<<(n + 255) / 256, 256, 0, (cudaStream_t)stream>>>(n, x, y);
  return cudaGetLastError();
}
int launch_backward(void* stream, int n, const float* x, const float* dy, float* dx) {
  backward<<<(n + 255) / 256, 256, 0, (cudaStream_t)stream>>>(n, x, dy, dx);
  return cudaGetLastError();
}
"""
TORCH_EXTENSION = """
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/extension.h>
int launch_forward(void*, int, const float*, float*);
int launch_backward(void*, int, const float*, const float*, float*);

at::Tensor swish(at::Tensor x) {
  TORCH_CHECK(x.is_cuda() && x.is_contiguous());
  c10::cuda::CUDAGuard guard(x.device());
  at::Tensor y = torch::empty_like(x);
  cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
  TORCH_CHECK(!launch_forward(stream, x.numel(), x.data_ptr<float>(), y.data_ptr<float>()));
  return y;
}

at::Tensor swish_backward(at::Tensor x, at::Tensor dy) {
  TORCH_CHECK(x.is_cuda() && x.is_contiguous() && dy.is_contiguous() && x.device() == dy.device());
  c10::cuda::CUDAGuard guard(x.device());
  at::Tensor dx = torch::empty_like(x);
  cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
  TORCH_CHECK(!launch_backward(stream, x.numel(), x.data_ptr<float>(), dy.data_ptr<float>(), dx.data_ptr<float>()));
  return dx;
}
"""
XLA_HANDLER = """
#include <xla/ffi/api/ffi.h>
namespace ffi = xla::ffi;
int launch_forward(void*, int, const float*, float*);

ffi::Error run(void* stream, ffi::Buffer<ffi::F32> x, ffi::ResultBuffer<ffi::F32> y) {
  if (launch_forward(stream, x.element_count(), x.typed_data(), y->typed_data()))
    return ffi::Error::Internal("the launch failed");
  return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER_SYMBOL(
    swish, run,
    ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>().Arg<ffi::Buffer<ffi::F32>>().Ret<ffi::Buffer<ffi::F32>>(),
    {ffi::Traits::kCmdBufferCompatible});
"""


def torch_extension() -> object:
    return cpp_extension.load_inline(
        "operator_peer",
        TORCH_EXTENSION,
        SWISH + LAUNCHES,
        functions=["swish", "swish_backward"],
        extra_cflags=["-O3"],
        with_pytorch_error_handling=False,
        no_implicit_headers=True,
    )


def xla_handler() -> Path:
    """PyTorch's builder serves for this too, and keeps the library for the next run."""
    library = cpp_extension.load_inline(
        "handler_peer",
        XLA_HANDLER,
        SWISH + LAUNCHES,
        extra_cflags=["-O3", "-w"],
        extra_include_paths=[jax.ffi.include_dir()],
        is_python_module=False,
        no_implicit_headers=True,
    )
    return Path(library)


def swish_of(package: str) -> Callable:
    kernels = common.fresh(package)

    @kernels.gpu.operator
    def swish(x):
        y = kernels.gpu.empty_like(x)
        n = math.prod(x.shape)
        kernels.forward[(n + 255) // 256, 256](n, x, y)
        return y

    @swish.backward
    def swish_backward(inputs, output, grad):
        (x,) = inputs
        dx = kernels.gpu.empty_like(x)
        n = math.prod(x.shape)
        kernels.backward[(n + 255) // 256, 256](n, x, grad, dx)
        return dx

    return swish


def function_over(extension: object) -> Callable:
    class Swish(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return extension.swish(x)

        @staticmethod
        def backward(context, grad):
            (x,) = context.saved_tensors
            return extension.swish_backward(x, grad.contiguous())

    return Swish.apply


def timers_of(statement: str, functions: dict, **scope: object) -> dict:
    return {
        name: timeit.Timer(statement, globals={"swish": function, **scope}).timeit
        for name, function in functions.items()
    }


def in_torch(ours: Callable) -> None:
    extension = torch_extension()
    x, dy = torch.randn(2, N, device="cuda").unbind()
    functions = {"operator": ours, "C++ extension": extension.swish}
    functions["the body alone"] = ours.__wrapped__
    for function in functions.values():
        torch.testing.assert_close(function(x), torch.nn.functional.silu(x))
    print("PyTorch, no gradient")
    timers = timers_of("swish(x)", functions, x=x)
    kernel = common.fresh("bench_operators").forward
    scope = {"empty_like": torch.empty_like, "kernel": kernel, "x": x, "y": torch.empty_like(x)}
    parts = {
        "torch.empty_like alone": "empty_like(x)",
        "the launch alone": f"kernel[1, 256]({N}, x, y)",
    }
    timers |= {name: timeit.Timer(text, globals=scope).timeit for name, text in parts.items()}
    median = common.in_turns(timers, torch.cuda.synchronize, "C++ extension")
    common.goal("operator / C++ extension", median["operator"] / median["C++ extension"], 1.25)

    x = x.clone().requires_grad_()
    functions = {"operator": ours, "autograd.Function": function_over(extension)}
    grad = torch.autograd.grad
    expected = grad(torch.nn.functional.silu(x), x, dy)
    for function in functions.values():
        torch.testing.assert_close(grad(function(x), x, dy), expected)
    print("PyTorch, forward and backward")
    timers = timers_of("grad(swish(x), x, dy)", functions, grad=grad, x=x, dy=dy)
    median = common.in_turns(timers, torch.cuda.synchronize, "autograd.Function", rounds=50)
    common.goal("operator / Function", median["operator"] / median["autograd.Function"], 1.1)


def chained(function: Callable, calls: int) -> Callable:
    def chain(x):
        for _ in range(calls):
            x = function(x)
        return x

    return jax.jit(chain)


def time_jitted(function: Callable, x: jax.Array, count: int) -> float:
    """XLA may launch from a thread of its own, so this waits for the last result."""
    start = time.perf_counter()
    for _ in range(count):
        y = function(x)
    y.block_until_ready()
    return time.perf_counter() - start


def in_jax(ours: Callable) -> None:
    library = ctypes.CDLL(str(xla_handler()))
    jax.ffi.register_ffi_target("peer", jax.ffi.pycapsule(library.swish), platform="CUDA")
    x = jax.numpy.linspace(-4, 4, N)
    peer = jax.ffi.ffi_call("peer", jax.ShapeDtypeStruct(x.shape, x.dtype))
    for calls in (1, CHAIN):
        jitted = {"operator": chained(ours, calls), "C++ handler": chained(peer, calls)}
        expected = chained(jax.nn.silu, calls)(x)
        for function in jitted.values():
            np.testing.assert_allclose(function(x), expected, rtol=1e-4, atol=1e-6)
        print(f"JAX, a jitted function with {calls} of them")
        timers = {name: partial(time_jitted, function, x) for name, function in jitted.items()}
        median = common.in_turns(timers, lambda: None, "C++ handler", rounds=50)
        common.goal("operator / C++ handler", median["operator"] / median["C++ handler"], 1.2)


def main() -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    common.install_wheels()
    print(torch.cuda.get_device_name())
    ours = swish_of("bench_operators")
    in_torch(ours)
    in_jax(ours)


if __name__ == "__main__":
    main()
