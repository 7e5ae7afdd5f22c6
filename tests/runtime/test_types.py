"""Arrays and values for the parameter types that a size alone does not describe."""

import ctypes
import struct

import ml_dtypes
import numpy as np
import pytest
from support.launches import REPEATS, Foreign, path_taken, sent
from support.projects import KERNELS

from gpu_build_backend.binary.dwarf import MAX_DEPTH

PARTICLE = [("x", "f4"), ("id", "i4"), ("w", "f8")]
POINT = [("x", "f4"), ("y", "f4")]


@pytest.fixture
def k(load, launcher, attach):
    kernels = load(f"types_{launcher}")
    kernels.fake = attach(kernels, "sm_90")
    return kernels


@pytest.mark.parametrize(
    "dtype",
    [
        [("w", "f8"), ("x", "f4"), ("id", "i4")],
        [("a", "f8"), ("b", "f4"), ("c", "i4")],
        [("x", "i4"), ("id", "i4"), ("w", "f8")],
        [("x", ">f4"), ("id", "i4"), ("w", "f8")],
        [("x", "f4"), ("id", "i2"), ("more", "i2"), ("w", "f8")],
        [("a", "f4", 4)],
        "f8,f8",
    ],
)
def test_records_whose_fields_lie_elsewhere_are_refused(k, dtype):
    sent(k, "particles", k.gpu.empty(2, PARTICLE), None)
    interface = Foreign(k, typestr="|V16", descr=np.dtype(dtype).descr)
    for wrong in (k.gpu.empty(2, dtype), interface):
        with pytest.raises(TypeError, match=r"'in'.*x \(float32\) at 0, id \(int32\) at 4"):
            k.particles[1, 1](wrong, None)
        with pytest.raises(TypeError, match="at 'particles' expects records"):
            k.step[1, 1]((None, wrong), None)
    assert len(k.fake.launches) == 3


@pytest.mark.parametrize(
    "dtype",
    [
        [("a", "f4"), ("b", "u4"), ("c", "f8")],
        [("x", "f4"), ("rest", "V12")],
        {"names": ["w"], "formats": ["f8"], "offsets": [8]},
        "V16",
    ],
)
def test_records_that_agree_with_the_struct_are_taken(k, launcher, dtype):
    array = k.gpu.empty(2, dtype)
    sent(k, "particles", array, None)
    assert path_taken(k.particles[1, 1], array, None) == REPEATS[launcher]


def test_fields_of_one_type_may_not_change_places(k):
    rest = [("flags", "u1"), ("name", "S4"), ("padding", "V3")]
    sent(k, "bodies", k.gpu.empty(1, [("place", POINT, 2), *rest]), None)
    sent(k, "bodies", k.gpu.empty(1, [("place", "c8", 2), *rest]), None)
    with pytest.raises(TypeError, match="expects records with place"):
        k.bodies[1, 1](k.gpu.empty(1, [("place", POINT[::-1], 2), *rest]), None)


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_a_function_pointer_takes_no_array(compiled, load, attach, target):
    k = load("demo", folder=compiled({"k.cu": KERNELS / "types.cu"}, targets=target).install())
    k.fake = attach(k, target)
    variable = k.gpu.globals["pointer_to_twice"]
    assert sent(k, "apply", 0x1200, None)[0] == struct.pack("Q", 0x1200)
    for array in (variable, k.gpu.empty(1, "uint64"), Foreign(k, typestr="B")):
        with pytest.raises(TypeError, match=r"'operation'.*address of a function.*\.read\(\)"):
            k.apply[1, 1](array, None)
        with pytest.raises(TypeError, match="address of a function"):
            k.step[1, 1]((array, None), None)
        with pytest.raises(TypeError, match="address of a function"):
            variable.write(array)
    assert len(k.fake.launches) == 3
    assert sent(k, "flags", {"mode": 5, "level": 9}, None)[0] == struct.pack("II", 5, 9)


def test_libraries_half_types_take_arrays_of_those_numbers(k):
    half, brain, bits = (k.gpu.empty(2, name) for name in ("float16", "bfloat16", "uint16"))
    assert sent(k, "halves", half, half, half, 1.5, None)[3] == np.float16(1.5).tobytes()
    assert sent(k, "halves", bits, bits, bits, (7,), None)[3] == struct.pack("H", 7)
    sent(k, "bfloats", brain, brain, None)
    for name, args in (
        ("halves", (brain, half, half, 0.0)),
        ("halves", (half, half, brain, 0.0)),
        ("bfloats", (brain, half)),
        ("namesake", (half,)),
    ):
        with pytest.raises(TypeError, match="expects an array of"):
            k.gpu.kernels[name][1, 1](*args, None)


@pytest.mark.parametrize(
    ("kernel", "name"),
    [
        ("one", "float8_e4m3fn"),
        ("four", "float8_e4m3fn"),
        ("two", "float8_e5m2"),
        ("scale", "float8_e8m0fnu"),
    ],
)
def test_fp8_arrays(k, kernel, name):
    host = np.array([1, 2, 4, 8]).astype(getattr(ml_dtypes, name))
    array = k.gpu.to_device(host)
    assert array.dtype == name and array.to_host().astype("f4").tolist() == [1, 2, 4, 8]
    assert sent(k, kernel, array, None)[0] == struct.pack("Q", array.address)
    with pytest.raises(TypeError, match=f"array of {name}.*got float8_e4m3fnuz"):
        k.gpu.kernels[kernel][1, 1](k.gpu.empty(4, "float8_e4m3fnuz"), None)


def test_tensor_maps_and_textures(k):
    from cuda.bindings import driver, runtime

    tensor_map = driver.CUtensorMap()
    ctypes.memmove(tensor_map.getPtr(), bytes(range(128)), 128)
    assert sent(k, "first_tile", tensor_map, None)[0] == bytes(range(128))
    of_cupy = type("TextureObject", (), {"ptr": 77})()
    for texture in (of_cupy, driver.CUtexObject(77), runtime.cudaTextureObject_t(77)):
        assert sent(k, "sample", texture, None)[0] == struct.pack("Q", 77)
    with pytest.raises(TypeError, match="'flags'"):
        k.flags[1, 1](tensor_map, None)


def nested(depth):
    levels = "".join(f"struct S{n + 1} {{ S{n} in; }};\n" for n in range(depth - 1))
    kernel = f"__global__ void k(S{depth - 1} s, S{depth - 1}* out) {{ *out = s; }}"
    return {"k.cu": f"struct S0 {{ int value; }};\n{levels}{kernel}"}


def test_structs_nest_up_to_a_stated_limit(compiled, refused, load, attach):
    k = load("demo", folder=compiled(nested(MAX_DEPTH), targets="sm_90 gfx942").install())
    k.fake = attach(k, "sm_90")
    value = 7
    for _ in range(MAX_DEPTH):
        value = (value,)
    assert sent(k, "k", value, None)[0] == struct.pack("i", 7)
    for target in ("sm_90", "gfx942"):
        assert "more than 256 levels deep" in refused(nested(1200), targets=target)
