"""Arrays, streams and graphs of other libraries, with and without the C launcher."""

import ctypes
import threading

import numpy as np
import pytest
from support import projects
from support.launches import REPEATS, path_taken

pytestmark = pytest.mark.gpu


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def k(load, launcher):
    return load(launcher)


@pytest.fixture
def slow_fill(load):
    kernel = load("nvidia_only").slow_fill
    kernel.handle()
    return lambda array, value: kernel[1, 1](array, len(array), value)


def warm(launch, *args):
    """The second launch makes a fast path, which takes the launches after it."""
    launch(*args)
    launch(*args)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OnlyInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def test_torch_launches_take_the_fast_path(k, torch, launcher):
    x, y = torch.ones(8, device="cuda"), torch.zeros(8, device="cuda")
    warm(k.saxpy[1, 8], 8, 0.5, x, y)
    assert path_taken(k.saxpy[1, 8], 8, 2.0, x, y) == REPEATS[launcher]
    assert y.tolist() == [3] * 8


def test_a_fast_path_refuses_a_negated_view(load, torch):
    saxpy = load("by_native").saxpy[1, 8]
    x, y = torch.ones(8, device="cuda"), torch.zeros(8, device="cuda")
    warm(saxpy, 8, 0.5, x, y)
    assert path_taken(saxpy, 8, 2.0, x, y) == "fast"
    with pytest.raises(ValueError, match="negated"):
        saxpy(8, 2.0, torch._neg_view(x), y)
    assert y.tolist() == [3] * 8


def test_bad_tensors_are_refused_after_good_ones(k, torch):
    good = torch.ones(16, device="cuda")
    bad = {
        "contiguous": good.view(4, 4).t(),
        "strided": good[::2],
        "float64": good.double(),
        "int32": good.int(),
        "host memory": good.cpu(),
        "pinned": good.cpu().pin_memory(),
        "negated": torch.ones(1, device="cuda", dtype=torch.complex64).conj().imag,
        "lazily": torch._neg_view(good),
        "sparse": good.to_sparse(),
    }
    y = torch.zeros(16, device="cuda")
    warm(k.saxpy[1, 1], 1, 0.5, good, y)
    for message, x in bad.items():
        with pytest.raises((TypeError, ValueError), match=f"saxpy: parameter 'x'.*{message}"):
            k.saxpy[1, 1](1, 1.0, x, y)
    assert y[0] == 1
    pairs = torch.ones(4, device="cuda", dtype=torch.complex64)
    for fine, wrong, message in (
        (pairs, pairs.conj(), "conjugated"),
        (good, good[1:-1], "aligned"),
        (good, good[:5], "whole"),
    ):
        warm(k.pairs[1, 1], fine, y)
        with pytest.raises(ValueError, match=message):
            k.pairs[1, 1](wrong, y)


@pytest.mark.parametrize("shape", [(), (16,), (4, 4), (1, 4, 4)])
@pytest.mark.parametrize("mode", ["no_grad", "enable_grad", "inference_mode"])
def test_a_fast_path_tells_good_tensors_from_bad_at_every_rank(k, launcher, torch, shape, mode):
    def ones(*sizes):
        return torch.ones(sizes or shape, device="cuda")

    y = torch.zeros(1, device="cuda")
    with getattr(torch, mode)():
        warm(k.saxpy[1, 1], 1, 0.0, ones(), y)
        bad = [torch._neg_view(ones()), ones().double(), ones().cpu(), ones(16)[::2]]
        bad += [ones(4, 4).t(), ones(1, 4, 8)[:, :, :4], ones(1).expand(4), ones(1).expand(4, 4)]
        bad += [torch.nested.nested_tensor([ones(2), ones(3)])]
        for x in bad:
            with pytest.raises((TypeError, ValueError), match="saxpy: parameter 'x'"):
                k.saxpy[1, 1](1, 1.0, x, y)
        good = [ones(), ones(7), ones(3, 5), ones(8)[::8], ones(4, 1).t(), ones().requires_grad_()]
        for x in good:
            assert path_taken(k.saxpy[1, 1], 1, 1.0, x, y) == REPEATS[launcher]
    assert y.item() == len(good)


def test_bad_cupy_arrays_are_refused_after_good_ones(k, cupy):
    good, y = cupy.ones(16, "f4"), cupy.zeros(16, "f4")
    warm(k.saxpy[1, 1], 1, 0.5, good, y)
    for message, x in (
        ("contiguous", good.reshape(4, 4).T),
        ("float64", good.astype("f8")),
        ("host", good.get()),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            k.saxpy[1, 1](1, 1.0, x, y)
    assert y[0] == 1


def test_torchs_current_stream_is_asked_at_each_launch(k, torch, slow_fill):
    x, y = torch.zeros(8, device="cuda"), torch.zeros(8, device="cuda")
    warm(k.saxpy[1, 8], 8, 1.0, x, y)
    for value, convert in enumerate(
        (lambda t: t, lambda t: t, torch.Tensor.data_ptr, torch.Tensor.data_ptr), 1
    ):
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            slow_fill(x, value)
            y.zero_()
            k.saxpy[1, 8](8, 1.0, convert(x), convert(y))
            assert y.tolist() == [value] * 8


def test_a_kept_launch_follows_the_current_stream(k, launcher, torch, slow_fill):
    x, y = torch.zeros(8, device="cuda"), torch.zeros(8, device="cuda")
    kept = k.saxpy.configure(1, 8)
    warm(kept, 8, 1.0, x, y)
    k.saxpy.configure(1, 8, stream=0)(8, 1.0, x, y)
    for value in (1, 2):
        torch.cuda.synchronize()
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            slow_fill(x, value)
            y.zero_()
            for launch in (kept, k.saxpy.configure(1, 8, stream=stream)):
                assert path_taken(launch, 8, 1.0, x, y) == REPEATS[launcher]
            assert y.tolist() == [2 * value] * 8


def test_cupys_current_stream_is_asked_at_each_launch(k, cupy, slow_fill):
    x, y = cupy.zeros(8, "f4"), cupy.zeros(8, "f4")
    warm(k.saxpy[1, 8], 8, 1.0, x, y)
    for value in (1, 2):
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True):
            slow_fill(x, value)
            y.fill(0)
            k.saxpy[1, 8](8, 1.0, x, y)
            assert y.tolist() == [value] * 8


@pytest.mark.parametrize("wrap", [lambda array: array, OnlyDLPack, OnlyInterface])
def test_another_librarys_stream_is_waited_for(k, torch, cupy, slow_fill, wrap):
    x, y = torch.ones(8, device="cuda"), cupy.zeros(8, "f4")
    k.saxpy.handle()
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        slow_fill(y, 5)
        k.saxpy[1, 8](8, 1.0, x, wrap(y))
        assert y.tolist() == [6] * 8
        slow_fill(x, 10)  # now the other library has to wait for the launch
        k.saxpy[1, 8](8, 1.0, x, wrap(y))
        assert y.tolist() == [16] * 8


def test_explicit_streams(k, torch, cupy, slow_fill):
    core = pytest.importorskip("cuda.core")
    device = core.Device()
    device.set_current()
    owner = device.create_stream()
    x, y = torch.zeros(8, device="cuda"), torch.zeros(8, device="cuda")
    for stream in (
        torch.cuda.Stream(),
        cupy.cuda.Stream(non_blocking=True),
        owner,
        owner.handle,
        0,
    ):
        slow_fill(x, 1)
        k.saxpy.configure(1, 8, stream=stream)(8, 0.5, x, y)
        k.saxpy.configure(1, 8, stream=stream, device=device)(8, 0.5, x, y)
        x.zero_()
    assert y.tolist() == [5] * 8


def test_cuda_core_buffer(k):
    core = pytest.importorskip("cuda.core")
    device = core.Device()
    device.set_current()
    buffer, out = device.allocate(32, stream=device.default_stream), k.gpu.empty(1, "float32")
    k.over_aligned[1, 1](buffer, [range(16)])
    k.last_of[1, 1]((buffer, 1), out)
    assert out.to_host() == 15


def test_jax_arrays_are_read_only(k):
    jnp = pytest.importorskip("jax.numpy")
    y = k.gpu.to_device(np.zeros(1000, np.float32))
    x = jnp.arange(1000, dtype=jnp.float32) * 2
    k.saxpy[4, 256](1000, 0.5, x, y)
    np.testing.assert_array_equal(y.to_host(), np.arange(1000))
    with pytest.raises(ValueError, match=r"parameter 'y'.*read-only"):
        k.saxpy[4, 256](1000, 0.5, x, x)
    with pytest.raises(TypeError, match="int32"):
        k.saxpy[4, 256](1000, 0.5, jnp.arange(1000), y)


def test_frameworks_take_our_arrays(k, torch, cupy):
    ours = k.gpu.to_device(np.arange(4, dtype=np.int32))
    assert (
        torch.as_tensor(ours, device="cuda").tolist() == cupy.asarray(ours).tolist() == [0, 1, 2, 3]
    )


def test_torch_graph_captures_even_a_first_launch(k, torch):
    x, y, graph = (
        torch.ones(8, device="cuda"),
        torch.zeros(8, device="cuda"),
        torch.cuda.CUDAGraph(),
    )
    with torch.cuda.graph(graph):
        for each in (x, x, x.data_ptr(), OnlyDLPack(x)):
            k.saxpy[1, 8](8, 1.0, each, y)
    assert y.tolist() == [0] * 8
    graph.replay()
    graph.replay()
    assert y.tolist() == [8] * 8


def test_cupy_graph(k, cupy):
    x, y = cupy.ones(8, "f4"), cupy.zeros(8, "f4")
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        k.saxpy[1, 8](8, 1.0, x, y)
        k.saxpy[1, 8](8, 1.0, x, y)
        graph = stream.end_capture()
        assert y.tolist() == [0] * 8
        graph.launch()
        assert y.tolist() == [2] * 8


def test_many_threads(k, torch):
    x, ys = torch.ones(8, device="cuda"), [torch.zeros(8, device="cuda") for _ in range(8)]

    def work(index):
        for _ in range(2000):
            k.saxpy[1, 8](8, float(index), x, ys[index])

    threads = [threading.Thread(target=work, args=(index,)) for index in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert [y[0].item() for y in ys] == [2000 * index for index in range(8)]


def test_the_callers_context_is_restored(k):
    cuda, own, current = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    ones = k.gpu.to_device(np.ones(1, np.float32))
    assert cuda.cuCtxCreate_v2(ctypes.byref(own), 0, 0) == 0
    try:
        for _ in range(4):
            k.saxpy[1, 1](1, 1.0, ones, ones)
        cuda.cuCtxGetCurrent(ctypes.byref(current))
        assert current.value == own.value
        # The fast paths count on this refusal.
        handle = ctypes.c_void_p(k.nothing.handle())
        assert cuda.cuLaunchKernel(handle, 1, 1, 1, 1, 1, 1, 0, None, None, None) != 0
    finally:
        cuda.cuCtxDestroy_v2(own)
    assert ones.to_host() == 16


def test_two_wheels_share_arrays(load):
    first, second = load("by_python"), load("by_native")
    data = first.gpu.to_device(np.ones(4, np.float32))
    for kernels in (first, second, first, second):
        kernels.saxpy[1, 4](4, 1.0, data, data)
    assert data.to_host().tolist() == [16] * 4


def test_fork_spawn_and_exit(site, launcher, tmp_path):
    script = f"""
import multiprocessing, numpy as np
from {launcher} import kernels

def work(kernel):
    try:
        data = kernels.gpu.to_device(np.ones(1, np.float32))
        kernel[1, 1](1, 1.0, data, data)
        return float(data.to_host()[0])
    except kernels.gpu.Error as error:
        return str(error)

def child(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.apply(work, (kernels.saxpy,))

if __name__ == "__main__":
    print(child("fork"), work(kernels.saxpy), child("spawn"), child("fork"))
    kept = kernels.gpu.empty(8, "uint8")
"""
    path = projects.write(tmp_path, {"main.py": script}) / "main.py"
    done = projects.run(
        projects.sys.executable, "-Wignore", path, env={"PYTHONPATH": site(launcher)}
    )
    assert (
        done.stdout.startswith("2.0 2.0 2.0 the GPU driver was started before")
        and "spawn" in done.stdout
    )
    assert done.stderr == ""
