"""Each unusual launch gets a fast path, which must call the driver as the checked one does."""

import struct
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest
from support.launches import REPEATS, Exported, path_taken, pretend_cupy

ORDERING = ("EventRecord", "StreamWaitEvent", "StreamSynchronize")
Slice = namedtuple("Slice", "length data")


def observed(k, launch, *args):
    """The path that a launch took, what the driver was given, and how streams were ordered."""
    k.fake.calls.clear()
    path = path_taken(launch, *args)
    order = [
        (name, second if name == "EventRecord" else first)
        for name, first, second, _ in k.fake.calls
        if name in ORDERING
    ]
    return path, (k.fake.launches[-1], order)


def repeated(k, launcher, kernel, launch, *args):
    k.fake.sizes = [param.size for param in kernel.params]
    paths, effects = zip(*(observed(k, launch, *args) for _ in range(3)), strict=True)
    assert (paths[0], paths[-1]) == ("checked", REPEATS[launcher])
    assert effects[0] == effects[-1]
    return effects[-1]


class CupyArray:
    dtype = np.dtype("f4")
    nbytes = 16
    flags = SimpleNamespace(c_contiguous=True)

    def __init__(self, k, device):
        self.data = SimpleNamespace(ptr=k.fake.allocate(16, device), device_id=device)


@pytest.fixture
def cupy(k, monkeypatch):
    """Its current stream is 30, on device 1."""
    stream = SimpleNamespace(ptr=30)
    pretend_cupy(k, monkeypatch, lambda index: stream)
    monkeypatch.setattr("cupy.ndarray", CupyArray, raising=False)
    k.gpu.load(1)
    k.fake.current = 1
    return SimpleNamespace(array=CupyArray(k, 1), stream=stream)


@pytest.mark.parametrize(
    ("settings", "attributes"),
    [
        ({"device": 0}, []),
        ({"cooperative": True}, [(2, 1, 0, 0)]),
        ({"cluster": 16}, [(4, 16, 1, 1)]),
        ({"overlap": True}, [(6, 1, 0, 0)]),
        ({"overlap": True, "cluster": (2, 1), "shared": 8}, [(4, 2, 1, 1), (6, 1, 0, 0)]),
    ],
)
def test_settings(k, launcher, settings, attributes):
    x = k.gpu.empty(4, "float32")
    launch = k.saxpy.configure(32, 1, **settings)
    if k.fake.vendor == "amd" and "cluster" in settings:
        with pytest.raises(ValueError, match="clusters need sm_90"):
            launch(4, 0.5, x, x)
        return
    if k.fake.vendor == "amd" and "overlap" in settings:
        attributes = []
    sent, _ = repeated(k, launcher, k.saxpy, launch, 4, 0.5, x, x)
    assert list(sent.attributes) == attributes


@pytest.mark.parametrize("form", [tuple, list, dict, Slice])
def test_a_struct_with_a_pointer(k, launcher, form):
    def given(data, length):
        by_name = {"length": length, "data": data}
        return form(**by_name) if form in (dict, Slice) else form([data, length])

    x = k.gpu.empty(4, "float32")
    sent, _ = repeated(k, launcher, k.last_of, k.last_of[1, 1], given(x, 4), None)
    assert sent.args[0] == struct.pack("Qi4x", x.address, 4)
    for wrong in (given(k.gpu.empty(4, "int32"), 4), given(x, 2**31), given(x, 1.0)):
        with pytest.raises((TypeError, ValueError), match="'slice'"):
            k.last_of[1, 1](wrong, None)


def test_another_stream(k, launcher, cupy):
    launch = k.saxpy.configure(1, 1, stream=60)
    sent, order = repeated(k, launcher, k.saxpy, launch, 4, 0.5, cupy.array, cupy.array)
    assert sent.stream == 60
    assert [stream for _, stream in order] == [30, 60, 60, 30]
    cupy.stream.ptr = 60
    assert observed(k, launch, 4, 0.5, cupy.array, cupy.array)[1][1] == []
    cupy.stream.ptr = 30
    k.fake.capturing = {60}  # which must not wait for work outside the graph
    path, (_, order) = observed(k, launch, 4, 0.5, cupy.array, cupy.array)
    assert (path, order) == ("checked", [])


def test_dlpack_beside_another_library(k, launcher, cupy):
    host = np.ones(4, "f4")
    x = Exported(k, host)
    sent, order = repeated(k, launcher, k.saxpy, k.saxpy[1, 1], 4, 0.5, cupy.array, x)
    assert sent.args[3] == struct.pack("Q", host.ctypes.data)
    assert (x.streams, order) == ([30] * 3, [("StreamSynchronize", 30)])
    for wrong in (host.view("i4"), np.ones(8, "f4")[::2], np.broadcast_to(host, 4)):
        with pytest.raises((TypeError, ValueError), match="'y'"):
            k.saxpy[1, 1](4, 0.5, cupy.array, Exported(k, wrong))
    assert len(k.fake.launches) == 3
    k.fake.failing = {"StreamSynchronize": 700}
    with pytest.raises(k.gpu.Error, match=r"saxpy failed on device 1|StreamSynchronize failed"):
        k.saxpy[1, 1](4, 0.5, cupy.array, x)
    assert len(k.fake.launches) == 4


@pytest.mark.parametrize(("current", "own"), [(0, 1), (1, 0)])
def test_another_device_is_current(k, launcher, current, own):
    x = k.gpu.empty(4, "float32", device=own)
    k.gpu.load(current)
    k.fake.current = current
    sent, _ = repeated(k, launcher, k.saxpy, k.saxpy[1, 1], 4, 0.5, x, x)
    assert (sent.device, k.fake.current) == (own, current)


def test_sizes_of_numpys_types(k, launcher):
    x = k.gpu.empty(4, "float32")
    launch = k.saxpy[(np.int64(3), 2), np.uint8(200)]
    sent, _ = repeated(k, launcher, k.saxpy, launch, 4, 0.5, x, x)
    assert sent.shape[:6] == (3, 2, 1, 200, 1, 1)
    with pytest.raises(TypeError, match="integers"):
        k.saxpy[(np.float32(3), 2), 1](4, 0.5, x, x)


def test_an_overloaded_name(compiled, load, attach):
    source = "__global__ void f(float* x, int n) {}\n__global__ void f(double* x, short n) {}"
    k = load("demo", folder=compiled({"k.cu": source}).install())
    k.fake = attach(k, "sm_90")
    arrays = {"Pfi": k.gpu.empty(1, "float32"), "Pds": k.gpu.empty(1, "float64")}
    for _ in range(4):
        paths = [path_taken(k.f[1, 1], x, 1) for x in arrays.values()]
        assert [each.name[-3:] for each in k.fake.launches[-2:]] == list(arrays)
    assert paths == ["fast", "fast"]
    with pytest.raises(TypeError, match="no overload"):
        k.f[1, 1](arrays["Pds"], 2**15)
