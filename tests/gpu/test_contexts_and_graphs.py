"""Launches in the caller's context, and inside graph captures, with and without the C launcher."""

import numpy as np
import pytest
from support import projects

pytestmark = pytest.mark.gpu


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def k(load, launcher):
    return load(launcher)


@pytest.fixture
def green(torch):
    contexts = pytest.importorskip("torch.cuda.green_contexts")
    torch.zeros(1, device="cuda")
    return contexts.GreenContext.create(num_sms=16, device_id=0)


def write_late(torch, tensor, value):
    """PyTorch's own kernels, so that a launch which is in no order with them reads the old value."""
    torch.cuda._sleep(100_000_000)
    tensor.fill_(value)


def test_a_launch_is_in_order_with_a_green_context(k, torch, green):
    x, y = torch.zeros(8, device="cuda"), torch.zeros(8, device="cuda")
    write_late(torch, x, 0)  # loads those kernels, which would wait for the device
    k.saxpy.handle()
    green.set_context()
    try:
        for value in (1, 2, 3, 4):
            y.zero_()
            write_late(torch, x, value)
            k.saxpy[1, 8](8, 1.0, x, y)
            assert y.tolist() == [value] * 8
        out = k.gpu.empty(1, "int32")
        k.fill_shared.configure(1, 1, shared=60_000)(out, 15_000)
    finally:
        green.pop_context()
    assert out.to_host() == 15_000


def test_a_launch_keeps_to_a_green_contexts_multiprocessors(load, launcher, torch, green):
    kernel = load(f"types_{launcher}").mark_multiprocessor
    used = torch.zeros(1024, device="cuda", dtype=torch.int32)
    green.set_context()
    try:
        for _ in range(4):
            kernel[5000, 1](used)
        assert used.sum().item() == 16
    finally:
        green.pop_context()
    kernel[5000, 1](used)
    assert used.sum().item() > 16


def test_a_launch_is_in_order_with_the_callers_own_context(site, launcher):
    """As PyCUDA makes one. In a process of its own, because PyTorch keeps what it allocates."""
    code = f"""
        import ctypes, torch
        from {launcher} import kernels
        from ordinary import kernels as with_variables
        x, y = torch.zeros(8, device="cuda"), torch.zeros(8, device="cuda")
        for _ in range(3):
            kernels.saxpy[1, 8](8, 1.0, x, y)
        with_variables.gpu.globals["gains"] = [2, 2, 2, 2]
        torch.cuda.synchronize()
        assert ctypes.CDLL("libcuda.so.1").cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0) == 0
        ones = torch.zeros(4, device="cuda", dtype=torch.uint8)
        for value in (1, 2, 3, 4):
            y.zero_()
            torch.cuda._sleep(100_000_000)
            x.fill_(value)
            kernels.saxpy[1, 8](8, 1.0, x, y)
            print(y[0].item())
            torch.cuda._sleep(100_000_000)
            ones.fill_(value)
            with_variables.amplify[1, 4](ones, y)
            print(y[0].item())
    """
    done = projects.python(code, site(launcher), site("ordinary"))
    assert list(map(float, done.stdout.split())) == [1, 4, 2, 6, 3, 8, 4, 10]


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_launches_on_a_side_stream_are_joined_to_a_capture(k, torch, library):
    side = (
        torch.cuda.Stream()
        if library == "torch"
        else pytest.importorskip("cupy").cuda.Stream(non_blocking=True)
    )
    x, y = torch.ones(8, device="cuda"), torch.zeros(8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(4):
            k.saxpy.configure(1, 8, stream=side)(8, 1.0, x, y)
            y.mul_(2)
    graph.replay()
    assert y.tolist() == [30] * 8


@pytest.mark.parametrize("capturing", ["torch", "cupy"])
@pytest.mark.parametrize("first", ["torch", "cupy"])
def test_two_frameworks_arrays_are_captured_in_any_order(k, torch, capturing, first):
    cupy = pytest.importorskip("cupy")
    x, y = torch.ones(8, device="cuda"), cupy.ones(8, "f4")
    if first == "cupy":
        x, y = y, x
    torch.cuda.synchronize()

    def launch_three_times():
        for _ in range(3):
            k.saxpy[1, 8](8, 1.0, x, y)

    if capturing == "torch":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            launch_three_times()
        replay = graph.replay
    else:
        with cupy.cuda.Stream() as stream:
            stream.begin_capture()
            launch_three_times()
            replay = stream.end_capture().launch
    assert y.tolist() == [1] * 8
    replay()
    torch.cuda.synchronize()
    assert y.tolist() == [4] * 8


def test_torchs_generic_stream(k, torch):
    stream = torch.Stream(device="cuda")
    x, y = torch.zeros(8, device="cuda"), torch.zeros(8, device="cuda")
    write_late(torch, x, 0)
    k.saxpy.handle()
    torch.cuda.synchronize()
    with stream:
        write_late(torch, x, 3)
    # Plain addresses, so that only the given stream can order the launch.
    k.saxpy.configure(1, 8, stream=stream)(8, 1.0, x.data_ptr(), y.data_ptr())
    stream.synchronize()
    assert y.tolist() == [3] * 8
    with pytest.raises(TypeError, match="stream must be"):
        k.saxpy.configure(1, 8, stream=torch.Stream(device="cpu"))


def test_another_wheels_array_does_not_wait_for_the_device(k, load, torch):
    data = load("saxpy_sample").gpu.to_device(np.ones(8, np.float32))
    k.saxpy.handle()
    busy = torch.cuda.Stream()
    with torch.cuda.stream(busy):
        torch.cuda._sleep(2_000_000_000)
    for _ in range(3):
        k.saxpy[1, 8](8, 1.0, data, data)
    assert not busy.query()
    assert data.to_host().tolist() == [8] * 8


@pytest.mark.parametrize("launches_before", [0, 1])
@pytest.mark.parametrize("make", ["torch.ones(8, device='cuda')", "cupy.ones(8, 'f4')"])
def test_a_finaliser_launches_while_python_exits(site, launcher, make, launches_before):
    code = f"""
        import ctypes, os, {make.partition(".")[0]}
        from {launcher} import kernels

        class Last:
            x = {make}
            address = ctypes.c_void_p(x.__cuda_array_interface__["data"][0])
            copy = ctypes.CDLL("libcuda.so.1").cuMemcpyDtoH_v2
            def __del__(self):
                for _ in range(3):
                    kernels.saxpy[1, 8](8, 1.0, self.x, self.x)
                self.copy(ctypes.byref(found := ctypes.c_float()), self.address, 4)
                os.write(1, b"%d" % found.value)

        last = Last()
        for _ in range({launches_before}):
            kernels.saxpy[1, 8](8, 0.0, last.x, last.x)
    """
    done = projects.python(code, site(launcher))
    assert (done.stdout, done.stderr) == ("8", "")
