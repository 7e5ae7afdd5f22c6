"""Arrays in host memory, and which device a launch gets, in a module that has the target cpu."""

import array
import os

import numpy as np
import pytest
from support import wheels
from support.launches import path_taken
from support.optional import needs_module


@pytest.fixture
def kernels(load, attach):
    """On a machine whose GPU drivers are missing."""
    kernels = load("everywhere")
    attach(kernels)
    return kernels


@pytest.fixture
def beside_a_gpu(load, attach):
    kernels = load("everywhere")
    kernels.fake = attach(kernels, "sm_90")
    return kernels


def add(kernels, x, y):
    """Often enough for a fast path to be tried."""
    for _ in range(4):
        kernels.saxpy[1, 4](4, 1.0, x, y)


def test_numpy_arrays_are_used_in_place(kernels):
    whole = np.zeros(8, "float32")
    add(kernels, np.arange(4, dtype="float32"), whole[2:6])
    assert whole.tolist() == [0, 0, 0, 4, 8, 12, 0, 0]


def test_buffers_are_used_in_place(kernels):
    y = array.array("f", [0] * 4)
    add(kernels, memoryview(bytes(array.array("f", [1, 2, 3, 4]))).cast("f"), y)
    assert y.tolist() == [4, 8, 12, 16]


def test_torch_tensors_are_used_in_place(kernels):
    torch = needs_module("torch")
    y = torch.zeros(6)
    add(kernels, torch.arange(4.0, requires_grad=True), y[2:])
    assert y.tolist() == [0, 0, 0, 4, 8, 12]
    assert "CPU" in str(kernels.gpu.empty(1, "int8", device=y.device))
    with pytest.raises(ValueError, match="contiguous"):
        add(kernels, torch.zeros(8)[::2], y)
    with pytest.raises(TypeError, match="float32, and got float64"):
        add(kernels, y.double(), y)
    with pytest.raises(TypeError, match="expects a GPU array"):
        add(kernels, torch.zeros(4, device="meta"), y)


def test_jax_arrays_are_read_in_place_and_never_written(kernels):
    jax = needs_module("jax")
    with jax.default_device(jax.devices("cpu")[0]):
        ones = jax.numpy.ones((600, 600))
        x = (ones @ ones)[0, :4]  # which is still being computed at the launch
    y = np.zeros(4, "float32")
    add(kernels, x, y)
    assert y.tolist() == [2400] * 4
    with pytest.raises(ValueError, match="read-only"):
        add(kernels, y, x)


@pytest.mark.parametrize(
    ("value", "kind", "words"),
    [
        (np.zeros(4), TypeError, "float32, and got float64"),
        (np.zeros(4, ">f4"), TypeError, "big-endian"),
        (np.zeros(8, "float32")[::2], ValueError, "contiguous"),
        (np.zeros((2, 2), "float32").T, ValueError, "contiguous"),
        (np.frombuffer(bytes(16), "float32"), ValueError, "read-only"),
        (np.zeros(17, "uint8")[1:].view("float32"), ValueError, "aligned to 4"),
        (np.ma.zeros(4, "float32"), TypeError, "masked"),
        (np.zeros(4, object), TypeError, "Python objects"),
        (np.float32(1), TypeError, "expects a GPU array"),
        (bytearray(16), TypeError, "got uint8"),
        (memoryview(array.array("f", [0] * 8))[::2], ValueError, "contiguous"),
        ([0.0] * 4, TypeError, "expects a GPU array"),
    ],
)
def test_host_arrays_get_every_check(kernels, value, kind, words):
    good = np.zeros(4, "float32")
    add(kernels, good, good)
    with pytest.raises(kind, match=words):
        kernels.saxpy[1, 4](4, 1.0, good, value)


def test_with_no_gpu_the_cpu_is_the_default_device(kernels):
    assert kernels.gpu.available()
    y = kernels.gpu.to_device(np.ones(4, "float32"))
    add(kernels, np.ones(4, "float32"), y)
    assert y.to_host().tolist() == [5] * 4
    assert not hasattr(y, "__cuda_array_interface__")


def test_beside_a_gpu_the_arrays_decide(beside_a_gpu):
    kernels = beside_a_gpu
    kernels.fake.sizes = [4, 4, 8, 8]
    on_gpu = kernels.gpu.empty(4, "float32")
    on_host = np.ones(4, "float32")
    for _ in range(2):
        add(kernels, on_gpu, on_gpu)
        add(kernels, on_host, on_host)
    assert len(kernels.fake.launches) == 8
    assert on_host.tolist() == [256] * 4


def test_host_and_gpu_arrays_do_not_mix(beside_a_gpu):
    kernels = beside_a_gpu
    on_gpu = kernels.gpu.empty(4, "float32")
    for on_cpu in (np.ones(4, "float32"), kernels.gpu.empty(4, "float32", device="cpu")):
        with pytest.raises(ValueError, match=r"is on the CPU .* another argument is on device 0"):
            add(kernels, on_gpu, on_cpu)
        with pytest.raises(ValueError, match=r"is on device 0 .* another argument is on the CPU"):
            add(kernels, on_cpu, on_gpu)
        with pytest.raises(ValueError, match=r"asked for device 0 .* with arrays on the CPU"):
            kernels.saxpy.configure(1, 4, device=0)(4, 1.0, on_cpu, on_cpu)
        with pytest.raises(ValueError, match=r"is on the CPU .* another argument is on device 0"):
            add(kernels, on_gpu.address, on_cpu)
        with pytest.raises(ValueError, match=r"is on device 0 .* another argument is on the CPU"):
            add(kernels, on_cpu, on_gpu.address)
    assert not kernels.fake.launches


def test_the_environment_makes_the_cpu_the_default(beside_a_gpu, monkeypatch):
    monkeypatch.setenv("GPU_BUILD_DEVICE", "cpu")
    assert "on the CPU" in repr(beside_a_gpu.gpu.empty(1, "int8"))


def test_another_value_in_the_environment_is_refused(kernels, monkeypatch):
    monkeypatch.setenv("GPU_BUILD_DEVICE", "host")
    with pytest.raises(kernels.gpu.Error, match="Set it to cpu"):
        kernels.gpu.empty(1, "int8")


def test_a_module_without_the_target_is_as_it_was(load, attach, monkeypatch):
    monkeypatch.setenv("GPU_BUILD_DEVICE", "cpu")
    kernels = load("gpus_only")
    attach(kernels, "sm_90")
    assert "Fake" in repr(kernels.gpu.empty(1, "int8"))
    with pytest.raises(TypeError, match="in host memory"):
        add(kernels, np.ones(4, "float32"), None)


@pytest.mark.parametrize("library", ["numpy", "torch", "gpu"])
def test_the_cpu_has_fast_paths(kernels, library):
    x, y = np.ones(4, "f4"), np.zeros(4, "f4")
    if library == "torch":
        x, y = map(needs_module("torch").from_numpy, (x, y))
    elif library == "gpu":
        x, y = map(kernels.gpu.to_device, (x, y))
    paths = [path_taken(kernels.saxpy[2, 2], 3, 1.0, x, y) for _ in range(4)]
    assert paths == ["checked", "checked", "fast", "fast"]
    assert np.asarray(y).tolist() == [4, 4, 4, 0]


def test_a_fast_path_refuses_what_the_checked_path_does(kernels):
    x, y = np.ones(4, "f4"), np.zeros(4, "f4")
    add(kernels, x, y)
    frozen = np.zeros(4, "f4")
    frozen.flags.writeable = False
    faults = {
        "read-only": frozen,
        "float64": np.zeros(4),
        "big-endian": np.zeros(4, ">f4"),
        "contiguous": np.zeros(8, "f4")[::2],
        "transposed": np.zeros((2, 2), "f4").T,
        "aligned": np.zeros(17, "u1")[1:].view("f4"),
        "masked": np.ma.zeros(4, "f4"),
    }
    for words, wrong in faults.items():
        with pytest.raises((TypeError, ValueError), match=words):
            kernels.saxpy[1, 4](4, 1.0, x, wrong)
        assert not wrong.any()
    assert path_taken(kernels.saxpy[1, 4], 4, 1.0, frozen, y) == "fast"


def test_a_fault_on_a_fast_path_is_raised_once(compiled, load):
    source = "#include <cassert>\n__global__ void k(int* runs) { assert(++*runs < 4); }"
    kernels = load("demo", folder=compiled({"k.cu": source}, targets=wheels.own_cpu()).install())
    runs = np.zeros(1, "i4")
    assert [path_taken(kernels.k[1, 1], runs) for _ in range(3)][-1] == "fast"
    with pytest.raises(kernels.gpu.Error, match=r"^k: .*runs < 4"):
        kernels.k[1, 1](runs)
    assert runs == 4


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_long_launch_after_short_ones_still_uses_the_cores(compiled, load):
    source = """
        __global__ void k(long long rounds, float* sums, unsigned long long* stacks) {
          float own[2] = {1, 2};
          for (long long i = 0; i < rounds; i++) own[i & 1] = own[0] * 0.5f + own[1] * 0.25f + i;
          sums[blockIdx.x] = own[rounds & 1];
          stacks[blockIdx.x] = (unsigned long long)own;
        }
    """
    kernels = load("demo", folder=compiled({"k.cu": source}, targets=wheels.own_cpu()).install())
    sums, stacks = np.zeros(32, "f4"), np.zeros(32, "u8")

    def workers(rounds):
        """Each has a stack of its own."""
        kernels.k[32, 1](rounds, sums, stacks)
        return len(set(stacks))

    for _ in range(3000):
        workers(1)
    assert workers(3_000_000) > 1
    assert len(set(sums)) == 1
