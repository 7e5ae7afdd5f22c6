"""The bytes that Python values become, and the values that are refused."""

import collections
import ctypes
import decimal
import enum
import gc
import pickle
import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.launches import Foreign, sent

from gpu_build_backend.templates.wheel.shim import compound
from gpu_build_backend.templates.wheel.shim.manifest import Layout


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
        (ValueError, "'x'", (4, 0.5, Foreign(k, shape=(4, 4), strides=(16,)), x)),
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


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        (enum.Enum("Op", ["sum", "max"]).max, 1),
        (enum.IntEnum("Op", ["sum", "max"]).sum, 0),
        (enum.Enum("Op", ["SUM", "ARG_MAX"]).ARG_MAX, 4),
        (enum.Enum("Op", {"largest": 7, "max": 7}).largest, 1),
        (enum.Enum("Op", {"sum": "max"}, type=str).sum, 0),
        (enum.Enum("Op", {"largest": "max"}).largest, 1),
        (enum.Enum("Op", {"sum": 0, "largest": 1}).largest, 1),
        (enum.Flag("Op", ["kArgMax", "max"])(3), 5),
        (enum.Enum("Op", ["total", "max"]).total, None),  # numbered otherwise, so 1 is not max
        (enum.Enum("Op", ["total", "largest"]).largest, None),
    ],
)
def test_a_member_of_a_python_enum_means_the_enumerator_of_its_name(member, expected):
    layout = Layout({"kind": "uint", "size": 1, "values": {"sum": 0, "max": 1, "kArgMax": 4}})
    if expected is None:
        with pytest.raises(ValueError, match="named as one of sum, max, kArgMax"):
            compound.encode(layout, member, None)
    else:
        assert compound.encode(layout, member, None) == bytes([expected])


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


def test_scalars_that_would_change_on_the_way_are_refused(k):
    longer = [np.finfo(np.longdouble).max] if np.longdouble().itemsize > 8 else []  # not on Windows
    for wrong in (*longer, decimal.Decimal("-1e400"), 10**400):
        with pytest.raises(ValueError, match="too large for float64"):
            k.reals[1, 1](0, wrong, 0, 0, True, None)
    assert sent(k, "reals", 0, decimal.Decimal("inf"), 0, 0, True, None)[1] == struct.pack(
        "d", np.inf
    )
    with pytest.raises(TypeError, match="expects a bool"):
        k.reals[1, 1](0, 0, 0, 0, b"\2", None)
    for n, a in ((np.ma.array(7, mask=True), 0), (0, np.ma.masked)):
        with pytest.raises(TypeError, match="masked"):
            k.saxpy[1, 1](n, a, None, None)
    with pytest.raises(TypeError, match="mask"):
        k.gpu.to_device(np.ma.array([1.0, 2.0], mask=[True, False]))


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
    assert kernels.store.param_count == 2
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


def test_a_ctypes_array_of_characters_keeps_its_zeros(compiled, load, attach):
    class Key(ctypes.Structure):
        _fields_ = (("length", ctypes.c_int), ("bytes", ctypes.c_char * 8))

    source = "struct Key { unsigned char bytes[8]; int length; };\n__global__ void k(Key key) {}"
    k = load("demo", folder=compiled({"k.cu": source}, targets="gfx942").install())
    k.fake = attach(k, "gfx942")
    key = Key.from_buffer_copy(struct.pack("i8s", 5, b"ab\0cdefg"))
    assert sent(k, "k", key) == [struct.pack("8si", b"ab\0cdefg", 5)]


def test_overloads_of_different_lengths_have_no_count(compiled, load):
    source = "__global__ void k(int a) {} __global__ void k(int a, int b) {}"
    kernels = load("demo", folder=compiled({"k.cu": source}).install())
    counts = {name: kernel.param_count for name, kernel in kernels.gpu.kernels.items()}
    assert counts == {"k": None, "k_int": 1, "k_int_int": 2}
