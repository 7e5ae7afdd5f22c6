"""Triton's kernels from a wheel, against its JIT: python benchmarks/triton_speed.py FOLDER.

FOLDER has what triton_prepare.py built. The contenders take turns, and each figure is a median.
"""

import importlib
import multiprocessing
import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import common
import torch

JIT = "triton_kernels"
WHEEL = "bench_triton.kernels"
STARTS = 3
BATCH = 200
BATCHES = 100
KERNEL_RUNS = 60


def medians(contenders, measure, rounds, unit):
    """The first round fills the caches, and is dropped."""
    samples = [[measure(each) for each in contenders] for _ in range(rounds + 1)][1:]
    found = list(map(statistics.median, zip(*samples, strict=True)))
    print(" ", ", ".join(f"{each:.2f}" for each in found), unit, flush=True)
    return found


def first_result(name):
    x = torch.ones(4, 256, device="cuda")
    out = torch.zeros_like(x)
    out.cpu()
    assert "triton" not in sys.modules
    start = time.perf_counter()
    importlib.import_module(name).softmax[(4,)](out, x, 256, 256, BLOCK=256)
    result = out.cpu()
    seconds = time.perf_counter() - start
    assert abs(result[3, 255] * 256 - 1) < 1e-5
    return seconds * 1e3


def in_new_process(name):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(first_result, name).result()


def startup():
    print("Import to first result, with PyTorch's context there (JIT with a warm cache, wheel)")
    jit, ours = medians([JIT, WHEEL], in_new_process, STARTS, "ms")
    common.goal(f"50 x wheel / JIT, which is {jit / ours:.0f} x as fast", 50 * ours / jit, 1)


def host_time(modules):
    x = torch.ones(64, 256, device="cuda")
    out = torch.empty_like(x)
    a = torch.ones(64, 64, device="cuda", dtype=torch.float16)
    product = torch.empty_like(a)

    def grid(meta):
        return (-(-64 // meta["M"]), -(-64 // meta["N"]))

    def plain(kernels):
        for _ in range(BATCH):
            kernels.softmax[(1,)](out, x, 256, 256, BLOCK=256)

    def tuned(kernels):
        for _ in range(BATCH):
            kernels.matmul[grid](product, a, a, 64, 64, 64, 64, 1, 64, 1)

    for batch in (plain, tuned):

        def measure(kernels, batch=batch):
            torch.cuda.synchronize()
            start = time.perf_counter()
            batch(kernels)
            return (time.perf_counter() - start) / BATCH * 1e6

        print(f"Host time for a {batch.__name__} launch (JIT, wheel)")
        jit, ours = medians(modules, measure, BATCHES, "us")
        common.goal("wheel / JIT", ours / jit, 0.4)


def workloads():
    """Each is a name, a launch, the array that it fills, and PyTorch's result."""
    functional = torch.nn.functional
    x = torch.randn(8191, 4096, device="cuda", dtype=torch.float16)
    out = torch.empty_like(x)
    rows = (len(x),)
    yield "softmax", lambda k: k.softmax[rows](out, x, 4096, 4096, BLOCK=4096), out, x.softmax(1)

    weight, bias = torch.randn(2, 4096, device="cuda", dtype=torch.float16)

    def layer_norm(k):
        k.layer_norm[rows](out, x, weight, bias, 4096, 4096, 1e-5, BLOCK=4096, num_warps=8)

    yield "layer norm", layer_norm, out, functional.layer_norm(x, (4096,), weight, bias)

    b = torch.randn(4096, 4096, device="cuda", dtype=torch.float16) / 64

    def grid(meta):
        return (-(-len(x) // meta["M"]), 4096 // meta["N"])

    def matmul(k):
        k.matmul[grid](out, x, b, len(x), 4096, 4096, *x.stride(), *b.stride())

    yield "tuned matrix product", matmul, out, x @ b

    q, keys, v = torch.randn(3, 64, 2048, 64, device="cuda", dtype=torch.float16)
    mixed = torch.empty_like(q)

    def attention(k):
        blocks = {"M": 128, "N": 64, "D": 64, "num_warps": 8}
        k.attention[(16, 64)](mixed, q, keys, v, *q.stride(), 2048, 0.125, **blocks)

    expected = functional.scaled_dot_product_attention(q[None], keys[None], v[None])[0]
    yield "attention", attention, mixed, expected


def gpu_time(modules):
    flush = torch.empty(256 << 20, dtype=torch.uint8, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for name, launch, out, expected in workloads():
        for kernels in modules:
            out.zero_()
            launch(kernels)
            torch.testing.assert_close(out, expected, rtol=1e-2, atol=1e-2)

        def measure(kernels, launch=launch):
            for _ in range(4):  # long enough that the launch is queued before the GPU is idle
                flush.zero_()
            start.record()
            launch(kernels)
            end.record()
            end.synchronize()
            return start.elapsed_time(end) * 1e3

        print(f"GPU time of {name} (JIT, wheel)")
        jit, ours = medians(modules, measure, KERNEL_RUNS, "us")
        common.goal("wheel / JIT", ours / jit, 1.03)


def main():
    common.install_wheels()
    os.environ["GPU_BUILD_CACHE_DIR"] = common.SCRATCH.name
    startup()  # first, since a process that has used CUDA cannot fork
    modules = [importlib.import_module(name) for name in (JIT, WHEEL)]
    print(torch.cuda.get_device_name(), "with Triton", sys.modules["triton"].__version__)
    gpu_time(modules)
    host_time(modules)


if __name__ == "__main__":
    main()
