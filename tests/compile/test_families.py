"""Families, constants, lengths and structs in the shim, against fake drivers."""

import copy
import enum
import gc
import pickle
import struct
import weakref

import numpy as np
import pytest
from support.launches import REPEATS, Exported, Foreign, path_taken, sent
from support.wheels import own_cpu


@pytest.fixture
def k(load, launcher, attach, arch):
    kernels = load(f"tables_{launcher}")
    kernels.fake = attach(kernels, arch)
    kernels.floats = lambda count: kernels.gpu.empty(count, "float32")
    return kernels


def refusal(call, *args, **named):
    with pytest.raises((TypeError, ValueError)) as caught:
        call(*args, **named)
    return f"{caught.typename}: {caught.value}"


def test_a_process_reads_and_uploads_only_the_share_that_it_uses(k):
    manifest = k.gpu._contents.module.manifest
    assert k.gpu.available()
    k.shift[1, 1](None, N=9, HOW="add")
    read = len(manifest.images)
    assert len(k.fake.loaded) == 1 and read == 4 < len(k.gpu.images)
    k.gpu.load()
    assert len(k.fake.loaded) == len(k.gpu.images) // 2


def test_a_family_is_one_name(k):
    assert not [name for name in (*dir(k), *k.gpu.kernels) if "[" in name]
    one = k.window.variant(T="double", WIDTH=3)
    assert one is k.window.variants[3] and one.values == {"T": "double", "WIDTH": 3}
    assert pickle.loads(pickle.dumps((one, k.window))) == (one, k.window)
    assert k.window.param_count == 4 and k.untyped.params[0].type == "void*"
    assert "window.variant(T=..., WIDTH=...)" in refusal(k.window.max_threads)
    assert not hasattr(k.window, "params") and not hasattr(k.window, "constants")


def test_values_may_be_given_as_python_has_them(k):
    mode = enum.Enum("Mode", ["add", "subtract"])
    half = k.window.variant(T="__half", WIDTH=2)
    for given in (np.float16, np.dtype("f2"), "float16"):
        assert k.window.variant(T=given, WIDTH=np.int8(2)) is half
    for given in ("Mode::subtract", "subtract", mode.subtract):
        assert (
            k.shift.variant(N=-1, HOW=given).name == "shift[N=-1, HOW=Mode::subtract, TWICE=False]"
        )
    for wrong in ("2", None, [2], 2.5, np.full(1, 2)):
        assert "no variant with" in refusal(k.window.variant, T="float", WIDTH=wrong)


def test_an_equal_value_of_another_type_is_read_anew(k):
    from_one = enum.IntEnum("FromOne", ["add", "subtract"])
    from_zero = enum.IntEnum("FromZero", ["add", "subtract"], start=0)
    launched = {}
    for given in ("add", "subtract", from_one.add, from_zero.subtract) * 3:
        name = getattr(given, "name", given)
        assert k.shift.variant(N=9, HOW=given).values["HOW"] == f"Mode::{name}"
        k.shift[1, 1](None, N=9, HOW=given)
        assert launched.setdefault(name, k.fake.launches[-1].name) == k.fake.launches[-1].name
    assert "no variant with" in refusal(k.shift[1, 1], None, N=9, HOW=1)


def test_an_error_lists_what_exists(k):
    x, whole = k.floats(8), k.gpu.empty(8, "int32")
    launch = k.window[1, 1]
    exists = "6 variants: T in ['float', 'double', '__half'], WIDTH in [2, 3]"
    for _ in range(3):
        launch(x, x, x, 4, WIDTH=2)
    assert refusal(launch, x, x, x, 4, WIDTH=5).endswith(f"with WIDTH=5. It has {exists}")
    assert refusal(launch, whole, x, whole, 4, WIDTH=2).endswith(f"of int32. It has {exists}")
    assert "of float32 and float64" in refusal(launch, x, x, k.gpu.empty(8, "f8"), 4, WIDTH=2)
    assert "needs WIDTH= to choose among 2 variants" in refusal(launch, x, x, x, 4)
    assert "'WIDE'. Its variables are T, WIDTH" in refusal(launch, x, x, x, 4, WIDE=2)
    assert "missing: n" in refusal(launch, x, x, x, WIDTH=2)
    assert "'x' expects a GPU array" in refusal(launch, np.ones(8), x, x, 4, WIDTH=2)
    assert "expects an array of float64" in refusal(launch, x, x, x, 4, WIDTH=2, T="double")
    assert "shift.variants" in refusal(k.shift.variant, N=9, HOW="add", TWICE=True)
    assert len(k.fake.launches) == 3


def test_an_earlier_choice_never_decides_for_addresses(k):
    wide, out = k.gpu.empty(2, "f8"), k.gpu.empty(1, "i4")
    for _ in range(3):
        k.window[1, 1](wide, None, wide, 1, WIDTH=2)
        k.copy_one[1, 1]((wide, wide))
        k.size_of[1, 1](Foreign(k), out)
    for address in (wide.address, np.uint64(wide.address), None):
        assert "needs T=" in refusal(k.window[1, 1], address, None, address, 1, WIDTH=2)
        assert "needs T=" in refusal(k.copy_one[1, 1], (address, address))
    assert "needs T=" in refusal(k.untyped[1, 1], wide)
    k.size_of[1, 1](Foreign(k, typestr="|u1"), out)
    assert "IhE" in k.fake.launches[-1].name


def test_a_familys_call_takes_the_fast_path(k, launcher):
    x = k.floats(8)
    calls = [
        lambda: k.window[1, 1](x, x, x, 4, WIDTH=3),
        lambda: k.window.configure(1, 1, shared=8)(x, x, x, 4, WIDTH=2),
        lambda: k.size_of[1, 1](x, None),
    ]
    for call in calls * 3:
        call()
    assert {path_taken(call) for call in calls} == {REPEATS[launcher]}
    k.window[1, 1](x, out=x, WIDTH=3, n=4, weights=x)
    assert "IfLi3E" in k.fake.launches[-1].name


def test_constants_are_the_compilers_for_each_variant_and_target(k):
    expected = {"taps": 3, "shared": 192, "is_small": True, "share": 1 / 3}
    found = k.window.variant(T="__half", WIDTH=3).constants
    assert found == expected and found["is_small"] is True
    assert not k.fake.count("Init")  # all targets agree
    arch = 900 if k.fake.vendor == "nvidia" else 800
    assert k.axpy.constants == {"arch": arch, "most": 2**64 - 1, "least": -5, "mode": 1}
    resources = k.axpy.resources()
    assert (resources.registers, resources.local, resources.static_shared) == (32, 16, 64)
    assert k.axpy.max_threads() == 512 and resources.constants["arch"] == arch


def test_lengths_are_checked_on_every_path(k, launcher):
    enough, short = k.floats(64), k.floats(63)
    for launch in (k.axpy[2, 32], k.axpy.configure(2, 32)):
        for _ in range(4):
            assert refusal(launch, 64, 1.0, short, enough) == (
                "ValueError: axpy: parameter 'x' (const float*) needs `n` = 64 elements, and the "
                "array has 63"
            )
            assert "'y'" in refusal(launch, 64, 1.0, enough, short)
            launch(64, 1.0, enough, enough)
        assert path_taken(launch, 63, 1.0, short, short) == REPEATS[launcher]
    assert len(k.fake.launches) == 10
    k.axpy[1, 63](64, 1.0, enough, short)
    assert "`n` = -1, with a negative number" in refusal(k.axpy[2, 32], -1, 1.0, short, short)
    k.axpy[2, 32](99, 1.0, None, short.address)  # neither has a length


@pytest.mark.parametrize(
    ("count", "divisor", "needed"),
    [(11, 2, 2), (12, 2, 3), (2**64 - 1, 2, 2**63 - 4), (2**62, 1, 2**62 - 3), (2, 2, -2)],
)
def test_a_length_has_the_integers_of_c_without_their_overflow(k, count, divisor, needed):
    x = k.floats(8)
    sent(k, "quads", x, 0, 1, None)
    if needed <= 2:
        k.quads[1, 1](x, count, divisor, None)
    else:
        message = refusal(k.quads[1, 1], x, count, divisor, None)
        assert message.endswith(f"= {needed} elements of 16 bytes, and the array has 2")
    assert "divides by zero" in refusal(k.quads[1, 1], x, count, 0, None)
    assert len(k.fake.launches) == 3 + (needed <= 2)


def test_a_strided_export_has_its_span_on_every_path(load, launcher, attach):
    k = load(f"tables_{launcher}")
    k.fake = attach(k, "sm_90", "sm_90")
    k.fake.current = 1
    host = np.zeros((4, 6), "f4")
    column, backwards = Exported(k, host[:, 0]), Exported(k, host[::-1, 0])
    for _ in range(3):
        k.gather[1, 1](column, 6, 4, None)
    assert path_taken(k.gather[1, 1], backwards, -6, 4, None) == REPEATS[launcher]
    assert refusal(k.gather[1, 1], column, 7, 4, None).endswith("the array spans 19")
    for view, stride in ((column, -6), (backwards, 6), (backwards, -7)):
        assert "pass the array's own strides" in refusal(k.gather[1, 1], view, stride, 4, None)
    assert len(k.fake.launches) == 4


def test_a_negative_stride_leads_out_of_a_contiguous_array(k):
    x = k.floats(4)
    for _ in range(4):
        k.bump_dense[1, 1](x, 6, 1, -1)
        k.bump_dense[1, 1](x, 0, 3, 0)
        for n in (2, 6):
            assert f"{n - 1} lie before its first" in refusal(k.bump_dense[1, 1], x, n, -1, 0)
    assert len(k.fake.launches) == 8


def test_a_length_with_no_stride_is_counted_from_the_first_element(compiled, load):
    source = "__global__ void bump(float* x, int n) { while (n--) x[n] += 1; }"
    table = 'kernels.bump = { strided = "x", lengths = { x = "n" } }'
    k = load("demo", folder=compiled({"k.cu": source}, table, targets=own_cpu()).install())
    whole = np.zeros(8, "f4")
    for _ in range(4):
        k.bump[1, 1](whole[:4], 4)
    assert "write its stride in the length" in refusal(k.bump[1, 1], whole[3::-1], 4)
    assert whole.tolist() == [4] * 4 + [0] * 4


def test_a_member_of_a_python_enum_means_its_namesake_in_a_struct(k):
    settings = k.step.params[0].new()
    from_one = enum.IntEnum("FromOne", ["add", "subtract", "multiply"])
    for member in (from_one.add, from_one.subtract) * 4:
        settings.mode = member
        assert settings.mode == ["add", "subtract"].index(member.name)
    assert "named as one of add, subtract" in refusal(setattr, settings, "mode", from_one.multiply)


def test_a_struct_starts_zeroed_and_checks_each_field_when_it_is_set(k):
    new = k.step.params[0].new
    settings = new()
    assert bytes(settings) == bytes(48) and settings.out is None
    x = k.floats(4)
    for _ in range(4):  # by then each field has its quick setter
        settings.shape.rows, settings.scale, settings.flags, settings.out = 3, 0.5, 7, x
        settings.pads = (1, 2)
        before = bytes(settings)
        for name, value in (
            ("shape.rows", 2**31),
            ("shape.rows", 1.0),
            ("scale", 1e39),
            ("flags", 8),
            ("mode", "times"),
            ("pads", (5, 2**15)),
            ("out", k.gpu.empty(4, "int32")),
            ("out", np.zeros(4, "f4")),
        ):
            assert f"Step: field {name!r}" in refusal(setattr, settings, name, value)
        assert bytes(settings) == before and settings.out is x
    assert (settings.shape.rows, settings.scale, settings.flags, settings.pads) == (
        3,
        0.5,
        7,
        (1, 2),
    )
    assert "no field 'sclae'. It has: shape, scale" in refusal(new, sclae=1)
    with pytest.raises(AttributeError):
        settings.sclae = 1
    assert "is no struct" in refusal(k.axpy.params[0].new)


def test_a_struct_keeps_its_arrays_alive_and_nothing_else_does(k):
    settings = k.step.params[0].new()
    seen = []
    for _ in range(5):
        x = k.floats(4)
        seen.append(weakref.ref(x))
        settings.in_ = settings.out = x
        k.step[1, 1](settings)
        k.axpy[1, 1](4, 1.0, x, x)
        k.window[1, 1](x, x, x, 1, WIDTH=2)
    del x
    gc.collect()
    assert [each() is not None for each in seen] == [False] * 4 + [True]
    settings.in_ = settings.out = None
    assert seen[-1]() is None


def test_what_is_read_from_a_struct_may_be_set_again(k):
    settings = k.ping_pong.params[0].new(turns=(k.floats(2), k.floats(3)))
    settings.sources = ((k.floats(1), 2), (None, 9))
    seen = [weakref.ref(each) for each in (*settings.turns, settings.sources[0]["x"])]
    for _ in range(5):
        settings.turns = settings.turns[::-1]
        settings.sources = settings.sources
        k.ping_pong[1, 1](settings)
    settings.sources = settings.sources[::-1]
    gc.collect()
    assert [each() for each in seen] == [*settings.turns[::-1], settings.sources[1]["x"]]
    assert settings.sources[0] == {"x": None, "n": 9}
    assert "= 9 elements, and the array has 3" in refusal(k.ping_pong[1, 1], settings)


def test_a_struct_whose_enum_has_other_numbers_is_refused(k):
    assert "other fields" in refusal(k.other_modes[1, 1], k.ping_pong.params[0].new(mode="add"))


def test_a_struct_is_launched_as_it_is_now(k, launcher):
    x, y = k.floats(6), k.floats(2)
    settings = k.step.params[0].new(shape=(2, 3), scale=1.5, in_=x, out=y)
    other = copy.copy(settings)
    other.scale = 4.0
    layout = "<iifi?B2h2xQQQ"
    assert sent(k, "step", settings) == [
        struct.pack(layout, 2, 3, 1.5, 0, False, 0, 0, 0, x.address, y.address, 0)
    ]
    assert path_taken(k.step[1, 1], other) == REPEATS[launcher]
    assert struct.unpack(layout, k.fake.launches[-1].args[0])[2] == 4.0
    settings.shape.columns = 4
    assert "at p.in needs `p.shape.rows * p.shape.columns` = 8" in refusal(k.step[1, 1], settings)
    other.pads = (1, 0)
    assert "at p.out needs" in refusal(k.step[1, 1], other)
    assert "other fields" in refusal(k.copy_one.variant(T="int")[1, 1], other)
