"""The shim against fake drivers: the calls that it makes, over both launchers and both vendors."""

import collections
import ctypes
import enum
import gc
import pickle
import struct
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


@pytest.fixture(params=["sm_90", "gfx942:sramecc+:xnack-"])
def arch(request):
    return request.param


@pytest.fixture
def k(load, launcher, attach, arch):
    kernels = load(launcher)
    kernels.fake = attach(kernels, arch, arch)
    return kernels


def sent(k, name, *args, **named):
    """The bytes that the driver gets. Three launches, so the fast path must send the same."""
    kernel = k.gpu.kernels[name]
    k.fake.sizes = [param.size for param in kernel.params]
    for _ in range(3):
        kernel[1, 1](*args, **named)
    assert k.fake.launches[-3].args == k.fake.launches[-1].args
    return k.fake.launches[-1].args


class Foreign:
    """An array of another library, with the CUDA array interface."""

    def __init__(self, k, device=0, offset=0, **interface):
        self.address = k.fake.allocate(256, device) + offset
        data = (self.address, interface.pop("read_only", False))
        self.__cuda_array_interface__ = {"shape": (4,), "typestr": "<f4", "data": data, **interface}


class Exported:
    """NumPy's own DLPack capsules, said to be on a GPU."""

    def __init__(self, k, array):
        self.array, self.streams, self.kind = array, [], 10 if k.fake.vendor == "amd" else 2

    def __dlpack_device__(self):
        return self.kind, 1

    def __dlpack__(self, stream, **options):
        self.streams.append(stream)
        return self.array.__dlpack__(**options)


def test_a_launch_reaches_the_driver(k):
    x, y = k.gpu.empty(4, "float32"), k.gpu.empty(4, "float32")
    expected = [
        struct.pack(*pair) for pair in zip("ifQQ", (4, 0.1, x.address, y.address), strict=True)
    ]
    assert sent(k, "saxpy", 4, 0.1, x, y) == expected
    assert sent(k, "saxpy", np.int64(4), np.float64(0.1), y=y, x=x) == expected
    assert sent(k, "saxpy", ctypes.c_int(4), 0.1, x.address, ctypes.c_void_p(y.address)) == expected
    for grid in ((2, 3), (4, 5), (4, 5), (6, 7)):
        for stream in (None, 30, 40):
            k.saxpy.configure(grid, [8, 4, 2], shared=16, stream=stream)(4, 0.1, x, y)
            assert k.fake.launches[-1].shape == (*grid, 1, 8, 4, 2, 16)
            assert k.fake.launches[-1].stream == (stream or 0)
    assert k.fake.count("ModuleLoadData") == 1


def test_the_fast_path_takes_over(k, launcher, monkeypatch):
    x = k.gpu.empty(4, "float32")
    sent(k, "saxpy", 4, 0.5, x, x)
    monkeypatch.setattr(k.saxpy, "_call" if launcher == "by_native" else "_convert", None)
    k.saxpy[7, 9](5, 1.5, x, x)
    assert k.fake.launches[-1].shape == (7, 1, 1, 9, 1, 1, 0)
    assert k.fake.launches[-1].args[:2] == [struct.pack("i", 5), struct.pack("f", 1.5)]


def test_a_kept_launch_gets_the_fast_paths_that_come_later(k, monkeypatch):
    x = k.gpu.empty(4, "float32")
    kept = [k.saxpy[2, 3], k.saxpy.configure(4, 5, shared=8)]
    calls = [(launch, y) for launch in kept for y in (x, None)]
    for launch, y in calls * 2:
        launch(4, 0.5, x, y)
    monkeypatch.setattr(k.saxpy, "_convert", None)
    k.fake.sizes = [4, 4, 8, 8]
    for launch, y in calls:
        launch(4, 0.5, x, y)
    assert [(each.shape, any(each.args[3])) for each in k.fake.launches[-4:]] == [
        (shape, given)
        for shape in ((2, 1, 1, 3, 1, 1, 0), (4, 1, 1, 5, 1, 1, 8))
        for given in (True, False)
    ]


def test_a_fast_path_drops_no_setting_of_a_launch(k):
    for _ in range(3):
        k.nothing.configure(4, 1)()
    x = k.gpu.empty(4, "float32")
    for _ in range(3):
        k.saxpy.configure(4, 1)(4, 0.5, x, x)
    for _ in range(3):
        k.saxpy.configure(4, 1, cooperative=True)(4, 0.5, x, y=x)
        assert k.fake.launches[-1].attributes == [(2, 1, 0, 0)]
        k.nothing.configure(4, 1, device=1)()
        assert k.fake.launches[-1].device == 1
    k.saxpy.configure(4, 1)(4, 0.5, x, x)
    assert not k.fake.launches[-1].attributes


def test_numpy_integers_make_a_grid(k):
    x = k.gpu.empty(4, "float32")
    for size in np.arange(1, 5):
        k.saxpy[size, (size, 2)](4, 0.5, x, x)
        assert k.fake.launches[-1].shape == (size, 1, 1, size, 2, 1, 0)
    for shape in ((np.float64(2), (1, 2)), (1, {1, 2}), (1, (32, 32)), (1, (-1, -1))):
        with pytest.raises((TypeError, ValueError), match=r"saxpy: .*(grid|block)"):
            k.saxpy[shape](4, 0.5, x, x)
    assert len(k.fake.launches) == 4


def test_bad_calls_name_the_parameter_and_launch_nothing(k):
    x = k.gpu.empty(4, "float32")
    sent(k, "saxpy", 4, 0.5, x, x)
    bad = [
        (
            ValueError,
            r"'n' \(int\) expects a value from -2147483648 to 2147483647, and got 2147483648",
            (2**31, 0.5, x, x),
        ),
        (TypeError, r"'n' \(int\) expects an integer, and got float 4.0", (4.0, 0.5, x, x)),
        (ValueError, "'a'.*too large for float32", (4, 1e39, x, x)),
        (TypeError, "'a'.*real number, and got str '1'", (4, "1", x, x)),
        (TypeError, "'a'.*real number", (4, np.complex64(1j), x, x)),
        (
            TypeError,
            "'x'.*array of float32, and got float64",
            (4, 0.5, k.gpu.empty(4, "float64"), x),
        ),
        (TypeError, "'x'.*host memory", (4, 0.5, np.ones(4, "f4"), x)),
        (TypeError, "'x'.*GPU array.*got list", (4, 0.5, [1.0], x)),
        (TypeError, "'x'.*got bool", (4, 0.5, True, x)),
        (ValueError, "'x'.*address", (4, 0.5, -1, x)),
        (ValueError, "'x'.*contiguous", (4, 0.5, Foreign(k, strides=(8,)), x)),
        (ValueError, "'x'.*contiguous", (4, 0.5, Foreign(k, shape=(2, 2), strides=(4, 8)), x)),
        (TypeError, "'x'.*big-endian float32", (4, 0.5, Foreign(k, typestr=">f4"), x)),
        (ValueError, "'x'.*aligned to 4", (4, 0.5, Foreign(k, offset=2), x)),
        (ValueError, "'y'.*read-only", (4, 0.5, x, Foreign(k, read_only=True))),
        (
            ValueError,
            "'y'.*device 1.*another argument is on device 0",
            (4, 0.5, x, k.gpu.empty(4, "float32", 1)),
        ),
        (TypeError, "takes 4 arguments, and got 3; missing: y", (4, 0.5, x)),
        (TypeError, "takes 4 arguments, and got 5", (4, 0.5, x, x, x)),
    ]
    for error, message, args in bad:
        with pytest.raises(error, match=f"^saxpy.*{message}"):
            k.saxpy[1, 1](*args)
    for named, message in (({"z": 1}, "unknown argument 'z'"), ({"n": 1}, "two values for 'n'")):
        with pytest.raises(TypeError, match=message):
            k.saxpy[1, 1](4, 0.5, x, x, **named)
    for shape in (
        (0, 1),
        (1, 513),
        (1.0, 1),
        (2**31, 1),
        ((1, 65536), 1),
        1,
        (1, 1, 0),
        ((), 1),
        (-1, 1),
    ):
        with pytest.raises((TypeError, ValueError), match=r"saxpy: .*(grid|block)"):
            k.saxpy[shape](4, 0.5, x, x)
    with pytest.raises(TypeError, match=r"saxpy\[grid, block\]"):
        k.saxpy(4, 0.5, x, x)
    assert len(k.fake.launches) == 3


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.integers(0, 7),
    st.sampled_from([7, 8, 15, 16, 31, 32, 63, 64]),
    st.sampled_from([-1, 1]),
    st.integers(-1, 1),
)
def test_integers_are_packed_or_refused_as_struct_does(k, position, power, sign, nudge):
    values, out = [0] * 8, k.gpu.empty(8, "int64")
    sent(k, "integers", *values, out)
    values[position] = sign * 2**power + nudge
    try:
        expected = struct.pack("<" + "bBhHiIqQ"[position], values[position])
    except struct.error:
        with pytest.raises(ValueError, match="expects a value from"):
            k.integers[1, 1](*values, out)
    else:
        assert sent(k, "integers", *values, out)[position] == expected


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.floats(-65000, 65000))
def test_floats_round_to_nearest(k, value):
    single, double, half, brain, *_ = sent(
        k, "reals", value, value, value, value, True, k.gpu.empty(5, "float64")
    )
    assert [single, double, half] == [np.dtype(t).type(value).tobytes() for t in ("f4", "f8", "f2")]
    bits = int.from_bytes(brain, "little")
    errors = [
        abs(struct.unpack("<f", struct.pack("<I", (n & 0xFFFF) << 16))[0] - value)
        for n in (bits, bits + 1, bits - 1)
    ]
    assert not errors[1] < errors[0] and not errors[2] < errors[0]


def test_struct_enum_and_vector_errors(k):
    good = {
        "blend": 0,
        "cell": ((1, 2), 3, 4),
        "direction": "back",
        "flags": (0, 0, 0),
        "either": {"whole": 1},
        "out": None,
    }
    Blend = enum.Enum("Blend", {"add": 200})
    assert sent(k, "records", **{**good, "blend": Blend.add})[:3:2] == [b"\xc8", b"\xff" * 4]
    for name, value, message in (
        ("blend", "multiply", "one of replace, add"),
        ("cell", ((1, 2), 3), "expects 3 values, and got 2"),
        ("cell", ((1, 2), 3, 2**15), "at 'count' expects a value from"),
        ("cell", {"bounds": (1, 2), "mark": 3, "size": 4}, "expects the fields"),
        ("flags", (8, 0, 0), "at 'low' expects a value from 0 to 7"),
        ("either", {"whole": 1, "real": 1}, "one of the fields"),
    ):
        with pytest.raises(ValueError, match=f"records: parameter '{name}'.*{message}"):
            k.records[1, 1](**{**good, name: value})


def test_what_a_vector_pointer_takes(k):
    for dtype in ("complex64", "float32"):
        sent(k, "pairs", k.gpu.empty(4, dtype), None)
    for array, message in (
        (k.gpu.empty(3, "float32"), "whole elements of 8"),
        (Foreign(k, offset=4), "aligned to 8"),
    ):
        with pytest.raises(ValueError, match=message):
            k.pairs[1, 1](array, None)
    with pytest.raises(TypeError, match="float32 or complex64"):
        k.pairs[1, 1](k.gpu.empty(4, "int64"), None)
    for anything in (k.gpu.empty(3, "int16"), Foreign(k, read_only=True, typestr="|b1")):
        sent(k, "is_null", anything, None)


def test_the_device_comes_from_the_arguments_and_the_callers_is_restored(k):
    arrays = [k.gpu.empty(4, "float32", device) for device in (0, 1)]
    for current in (0, 1):
        k.fake.current = current
        for device in (1, 1, 1, 0, 0, 1, 0):
            for x in (arrays[device], arrays[device].address, Foreign(k, device)):
                k.saxpy[1, 1](4, 0.5, x, None)
                assert (k.fake.launches[-1].device, k.fake.current) == (device, current)
        for _ in range(3):
            k.nothing[1, 1]()
            assert k.fake.launches[-1].device == current
    with pytest.raises(ValueError, match="asked for device 0"):
        k.saxpy.configure(1, 1, device=0)(4, 0.5, arrays[1], None)
    with pytest.raises(ValueError, match="no device 2"):
        k.gpu.load(2)


def test_stream_rules_of_the_array_interface(k):
    k.saxpy[1, 1](4, 0.5, Foreign(k, stream=50), None)
    assert k.fake.launches[-1].stream == 50 and not k.fake.count("EventRecord")
    k.fake.calls.clear()
    k.saxpy[1, 1](4, 0.5, Foreign(k, stream=50), Foreign(k, stream=60))
    order = [
        (name, a if name == "StreamWaitEvent" else b)
        for name, a, b, _ in k.fake.calls
        if "Record" in name or "Wait" in name
    ]
    assert order == [
        ("EventRecord", 60),
        ("StreamWaitEvent", 50),
        ("EventRecord", 50),
        ("StreamWaitEvent", 60),
    ]
    with pytest.raises(ValueError, match="stream 0"):
        k.saxpy[1, 1](4, 0.5, Foreign(k, stream=0), None)


def test_dlpack(k):
    host = np.ones((4, 4), "f4")
    array = Exported(k, host)
    k.fake.sizes = [4, 4, 8]
    k.saxpy.configure(1, 1, stream=70)(4, 0.5, array, None)
    k.saxpy[1, 1](4, 0.5, array, None)
    assert array.streams == [70, 0 if k.fake.vendor == "amd" else 1]
    assert (k.fake.launches[-1].device, k.fake.launches[-1].args[2]) == (
        1,
        struct.pack("Q", host.ctypes.data),
    )
    frozen = np.broadcast_to(host, (4, 4))
    for wrong, message in (
        (host.T, "contiguous"),
        (host.view("i4"), "int32"),
        (frozen, "read-only"),
    ):
        with pytest.raises((TypeError, ValueError), match=f"'y'.*{message}"):
            k.saxpy[1, 1](4, 0.5, None, Exported(k, wrong))


def test_streams_and_buffers_of_the_vendors_bindings(k):
    from cuda.bindings import driver
    from hip import hip
    from rocm.bindings.util.types import DeviceArray

    buffer = DeviceArray(k.fake.allocate(16, 1))
    k.fake.sizes = [4, 4, 8]
    protocol = SimpleNamespace(__cuda_stream__=lambda: (0, 80))
    for stream in (80, driver.CUstream(80), hip.ihipStream_t.fromObj(80), protocol):
        k.saxpy.configure(1, 1, stream=stream)(
            4, 0.5, buffer.configure(_force=True, shape=(16,)), None
        )
        assert (k.fake.launches[-1].stream, k.fake.launches[-1].device) == (80, 1)
    with pytest.raises(TypeError, match="float64"):
        k.saxpy[1, 1](4, 0.5, buffer.configure(_force=True, shape=(2,), typestr="float64"), None)
    with pytest.raises(TypeError, match="stream must be"):
        k.saxpy.configure(1, 1, stream="default")


def test_a_frameworks_stream_is_asked_at_each_launch(k, monkeypatch):
    current = SimpleNamespace(ptr=0)
    cuda = SimpleNamespace(get_current_stream=lambda index: current)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda))
    x = k.gpu.empty(4, "float32")
    for current.ptr in (10, 20, 30, 40):
        k.saxpy[1, 1](4, 0.5, x, x)
    assert [launch.stream for launch in k.fake.launches] == [10, 20, 30, 40]


def test_the_shared_memory_limit_only_rises(k):
    out = k.gpu.empty(1, "int32")
    for shared in (16, 16, 16, 49152, 60000, 50000):
        k.fill_shared.configure(1, 1, shared=shared)(out, 1)
    raised = [call[3] & 0xFFFFFFFF for call in k.fake.calls if call[0] == "FuncSetAttribute"]
    assert raised == ([49152, 60000] if k.fake.vendor == "nvidia" else [])
    with pytest.raises(ValueError, match="shared may be"):
        k.fill_shared.configure(1, 1, shared=200_000)(out, 1)


def test_cooperative_cluster_and_occupancy(k):
    k.nothing.configure(4, 1, cooperative=True)()
    assert k.fake.launches[-1].attributes == [(2, 1, 0, 0)]
    assert k.nothing.occupancy((16, 8)) == 16
    with pytest.raises(ValueError, match="no multiple of cluster"):
        k.nothing.configure(5, 1, cluster=2)
    if k.fake.vendor == "nvidia":
        k.nothing.configure(4, 1, cluster=2)()
        assert k.fake.launches[-1].attributes == [(4, 2, 1, 1)]
        return
    with pytest.raises(ValueError, match="clusters need sm_90"):
        k.nothing.configure(4, 1, cluster=2)()
    x = k.gpu.empty(4, "float32")
    sent(k, "saxpy", 4, 0.5, x, x)
    with pytest.raises(ValueError, match=r"below 2\*\*32"):
        k.saxpy[2**24, 256](4, 0.5, x, x)


def test_a_drivers_refusal_is_raised(k):
    x = k.gpu.empty(4, "float32")
    sent(k, "saxpy", 4, 0.5, x, x)
    k.fake.failing = dict.fromkeys(("LaunchKernel", "LaunchKernelEx", "ModuleLaunchKernel"), 700)
    with pytest.raises(k.gpu.Error, match=r"saxpy: the launch .* failed on device 0 .*FAKE_ERROR"):
        k.saxpy[1, 1](4, 0.5, x, x)


def test_threads_do_not_mix_their_arguments(k):
    x = k.gpu.empty(4, "float32")
    k.fake.current, k.fake.sizes = 0, [4]
    threads = [
        threading.Thread(target=lambda n=n: [k.saxpy[n, 1](n, 0.5, x, x) for _ in range(200)])
        for n in range(1, 7)
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(k.fake.launches) == 1200
    assert all(launch.args == [struct.pack("i", launch.shape[0])] for launch in k.fake.launches)


def test_device_arrays(k):
    host = np.arange(12, dtype=np.int16).reshape(3, 4).T
    array = k.gpu.to_device(host)
    np.testing.assert_array_equal(np.asarray(array), host)
    array.copy_from(host + 1)
    np.testing.assert_array_equal(array.to_host(), host + 1)
    for wrong, error in ((host.astype("i4"), TypeError), (host[:1], ValueError)):
        with pytest.raises(error, match="cannot take"):
            array.copy_from(wrong)
    for wrong in (np.array(["text"]), np.array([None]), [1, 2], np.ones(2, ">f4")):
        with pytest.raises(TypeError):
            k.gpu.to_device(wrong)
    assert k.gpu.empty((0, 3), float).to_host().shape == (0, 3)
    address = array.address
    del array
    gc.collect()
    assert address not in k.fake.memory
    assert pickle.loads(pickle.dumps(k.saxpy)) is k.saxpy


def test_overloads_and_variables(load, attach, arch):
    kernels = load("ordinary")
    fake, variables = attach(kernels, arch), kernels.gpu.globals
    kernels.store[1, 1](kernels.gpu.empty(1, "int64"), 1)
    kernels.store[1, 1](kernels.gpu.empty(1, "float32"), 1)
    assert [launch.name[-1] in "lx" for launch in fake.launches] == [True, False]
    with pytest.raises(TypeError, match="no overload of store"):
        kernels.store[1, 1](kernels.gpu.empty(1, "int8"), 1)
    with pytest.raises(TypeError, match="all take these arguments"):
        kernels.store[1, 1](None, 1)
    kernels.amplify[1, 1](in_=None, out=None)
    assert sorted(variables) == ["gains", "launches", "offset", "primes", "tuning"]
    variables["gains"] = [1, 2, 3, 4]
    assert variables["gains"].tobytes() == struct.pack("4f", 1, 2, 3, 4)
    for name, value, message in (
        ("gains", [1], "4 values"),
        ("offset", 2**40, "value from"),
        ("gains", np.ones(5, "f4"), "shape"),
    ):
        with pytest.raises(ValueError, match=message):
            variables[name] = value
    with pytest.raises((ValueError, KeyError), match="const"):
        variables["primes"] = [1, 2, 3]


UNUSUAL = """
struct Pair { float weight; int count; };
struct Base { int value; };
struct Derived : Base { int value; };
__device__ Pair records[1];
__device__ __int128 big;
__constant__ float table[2][3];
__global__ void k(const Pair* never_read, Pair pair, Derived derived, int* out) {
  *out = !never_read + records[0].count + table[1][2] + big + derived.value + pair.count;
}
"""


def test_fields_go_by_name_and_shapes_must_agree(compiled, load, attach):
    k = load("demo", folder=compiled({"k.cu": UNUSUAL}, targets="sm_90 gfx942").install())
    k.fake, variables = attach(k, "sm_90"), k.gpu.globals
    pair = collections.namedtuple("Swapped", "count weight")(7, 2.5)
    assert sent(k, "k", None, pair, (1, 2), None)[1:3] == [
        struct.pack("fi", 2.5, 7),
        struct.pack("ii", 1, 2),
    ]
    with pytest.raises(TypeError, match="8-byte records"):
        k.k[1, 1](k.gpu.empty(4, "float16"), pair, (1, 2), None)
    swapped = np.array([(7, 2.5)], [("count", "i4"), ("weight", "f4")])
    variables["records"].copy_from(swapped)
    assert variables["records"].read() == [{"weight": 2.5, "count": 7}]
    records = k.gpu.empty(1, [("weight", "f4"), ("count", "i4")])
    assert records.to_host().dtype.names == ("weight", "count")
    with pytest.raises(TypeError, match="cannot take"):
        records.copy_from(swapped)
    with pytest.raises(ValueError, match=r"shape \(3, 2\)"):
        variables["table"] = np.ones((3, 2), "f4")
    variables["big"] = -(2**100)
    assert (variables["big"].read(), variables["big"].type) == (-(2**100), "__int128")
    assert k.gpu.empty(2, np.dtype(("f4", 3))).to_host().shape == (2, 3)
