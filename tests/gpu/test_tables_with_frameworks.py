"""Lengths, strides, structs and launch modes with the arrays of real frameworks."""

import numpy as np
import pytest
from support.launches import REPEATS, path_taken

pytestmark = pytest.mark.gpu


@pytest.fixture
def k(load, launcher):
    return load(f"tables_{launcher}")


@pytest.fixture(params=["torch", "cupy"])
def on_gpu(request):
    library = pytest.importorskip(request.param)
    if request.param == "torch":
        return lambda array: library.as_tensor(array, device="cuda")
    return library.asarray


def test_a_short_view_is_refused_after_long_ones(k, on_gpu, launcher):
    x, big = on_gpu(np.ones(1024, "f4")), on_gpu(np.zeros(1024, "f4"))
    paths = [path_taken(k.axpy[4, 256], 1024, 1.0, x, big) for _ in range(3)]
    assert paths[-1] == REPEATS[launcher]
    for short in (big[:10], big[1:], big[:0]):
        with pytest.raises(ValueError, match=f"'y'.*= 1024 elements.* has {len(short)}$"):
            k.axpy[4, 256](1024, 1.0, x, short)
    assert big.tolist() == [3] * 1024


def test_strided_arrays_have_their_span(k, on_gpu, launcher):
    host = np.arange(24, dtype="f4").reshape(4, 6)
    table, out = on_gpu(host), on_gpu(np.zeros(4, "f4"))
    for column in range(4):
        path = path_taken(k.gather[1, 4], table[:, column], 6, 4, out)
        assert out.tolist() == host[:, column].tolist()
    assert path == REPEATS[launcher]
    for x, stride, message in (
        (table[:3, 0], 6, "spans 13$"),
        (table[:2, :2].T, 3, "spans 8$"),
        (table[0], 2, "has 6$"),
        (on_gpu(host.astype("f8"))[:, 0], 6, "float64"),
    ):
        with pytest.raises((TypeError, ValueError), match=f"'x'.*{message}"):
            k.gather[1, 4](x, stride, 4, out)


def test_a_family_takes_a_frameworks_arrays_and_dtypes(k, on_gpu):
    weights = on_gpu(np.ones(2, "f4"))
    for dtype in ("f2", "f4", "f8") * 3:
        x, out = on_gpu(np.arange(5, dtype=dtype)), on_gpu(np.zeros(4, dtype))
        k.window[1, 4](x, weights, out, 4, WIDTH=2)
        assert out.tolist() == [1, 3, 5, 7]
        assert k.window.variant(T=x.dtype, WIDTH=2).constants["shared"] == 64 * int(dtype[1])


def test_a_struct_follows_a_tensor_that_moves_or_shrinks(k, launcher):
    torch = pytest.importorskip("torch")
    x, out = torch.ones(4, device="cuda"), torch.zeros(4, device="cuda")
    settings = k.step.params[0].new(shape=(2, 2), scale=1.0)
    for _ in range(3):
        settings.in_, settings.out = x, out
        k.step[1, 1](settings)
    x.set_(torch.full((4,), 7.0, device="cuda"))
    assert path_taken(k.step[1, 1], settings) == REPEATS[launcher]
    assert out.tolist() == [7] * 4
    x.resize_(3)
    with pytest.raises(ValueError, match=r"at p\.in needs"):
        k.step[1, 1](settings)
    for wrong in (x.double(), x.cpu(), torch._neg_view(x), torch.ones(4, device="cuda")[::2]):
        with pytest.raises((TypeError, ValueError), match="field 'out'"):
            settings.out = wrong


@pytest.mark.parametrize("name", ["another stream", "two frameworks"])
def test_a_fast_path_orders_both_streams(load, launcher, name):
    torch, cupy = pytest.importorskip("torch"), pytest.importorskip("cupy")
    k, slow_fill = load(launcher), load("nvidia_only").slow_fill[1, 1]
    x = torch.ones(8, device="cuda")
    y = cupy.zeros(8, "f4") if name == "two frameworks" else torch.zeros(8, device="cuda")
    launch = k.saxpy.configure(
        1, 8, stream=None if name == "two frameworks" else torch.cuda.Stream()
    )
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        for value in range(4):
            torch.cuda.synchronize()
            slow_fill(y, 8, value)
            path = path_taken(launch, 8, 1.0, x, y)
            assert y.tolist() == [value + x[0].item()] * 8
            slow_fill(x, 8, 10 + value)
            launch(8, 0.0, x, y)
            launch(8, 1.0, x, y)
            after = y.tolist()
            assert after == [value + (9 + value if value else 1) + 10 + value] * 8
    assert path == REPEATS[launcher]


@pytest.mark.parametrize("overlap", [False, True])
def test_overlap_lets_the_next_kernel_start_early(load, overlap):
    torch = pytest.importorskip("torch")
    k = load("nvidia_only")
    k.gpu.load()
    k.next.handle()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            started, seen = torch.zeros(2, 2, dtype=torch.int32, device="cuda")
            k.wait_for_next[1, 1](started, seen)
            k.next.configure(1, 1, overlap=overlap)(started, seen)
            assert seen.tolist() == [1 + overlap] * 2


def test_a_cluster_of_16_blocks(load):
    k = load("nvidia_only")
    for _ in range(3):
        out = k.gpu.empty(1, "int32")
        k.cluster_size.configure(32, 1, cluster=16)(out)
        assert out.to_host() == 16


def test_resources_are_the_drivers(load):
    resources = load("by_python").fill_shared.resources()
    assert (resources.max_threads, resources.static_shared) == (128, 64)
    assert 0 < resources.registers < 64 and resources.max_dynamic_shared > 48 << 10
