"""Families, constants, lengths, strides and structs, where kernels really run."""

import itertools

import numpy as np
import pytest


@pytest.fixture
def k(load, placed, launcher):
    return load(placed(f"tables_{launcher}"))


@pytest.fixture
def on_cpu(load):
    return load("tables_by_python_checked")


@pytest.mark.parametrize("width", [2, 3])
def test_a_call_picks_its_variant(k, width):
    weights = np.arange(1, width + 1, dtype="f4")
    for dtype in ("f4", "f8", "f2") * 4:
        x = np.arange(40 + width - 1).astype(dtype)
        out = k.gpu.empty(40, dtype)
        k.window[2, 32](k.gpu.to_device(x), k.gpu.to_device(weights), out, 40, WIDTH=width)
        np.testing.assert_array_equal(out.to_host(), np.correlate(x, weights))


def test_each_variant_of_each_share_runs_its_own_code(k):
    assert len(k.shift.variants) == 22
    for variant in k.shift.variants:
        amount, how, twice = variant.values.values()
        data = k.gpu.to_device(np.zeros(1, "i4"))
        variant[1, 1](data)
        k.shift[1, 1](data, **variant.values)
        assert data.to_host()[0] == 2 * amount * (1 + twice) * (1 if how == "Mode::add" else -1)


def test_the_closest_element_type_wins(k):
    out = k.gpu.empty(1, "i4")
    for dtype, size in [("f4", 4), ("c8", 8), ("u1", 1)] * 3:
        k.size_of[1, 1](k.gpu.empty(2, dtype), out)
        assert out.to_host()[0] == size
    k.size_of[1, 1](k.gpu.empty(2, "f4"), out, T="float2")
    assert out.to_host()[0] == 8


def test_arrays_inside_a_struct_pick_the_variant(k):
    for dtype in ("i4", "f8") * 3:
        source = k.gpu.to_device(np.full(1, 7, dtype))
        made = k.copy_one.variant(T=np.dtype(dtype)).params[0].new(in_=source)
        for given in ((source, None), {"in": source, "out": None}, made):
            out = k.gpu.to_device(np.zeros(1, dtype))
            if given is made:
                made.out = out
            else:
                given = (source, out) if isinstance(given, tuple) else given | {"out": out}
            k.copy_one[1, 1](given)
            assert out.to_host()[0] == 7


def test_a_struct_is_reused(k):
    settings = k.step.params[0].new(shape=(2, 2), on=True, flags=5, pads=(0, 10))
    for round_ in range(6):
        x = np.arange(6, dtype="f4") + round_
        out = k.gpu.to_device(np.zeros(6, "f4"))
        settings.in_ = k.gpu.to_device(x)  # only the struct keeps it
        settings.out = out
        settings.scale = round_ / 2
        settings.shape.columns = 2 + round_ % 2
        settings.mode = "subtract" if round_ % 3 else "add"
        k.step[1, 1](settings)
        count = 4 + 2 * (round_ % 2)
        expected = (-1 if round_ % 3 else 1) * round_ / 2 * x + 16
        assert out.to_host().tolist() == [*expected[:count], *[0] * (6 - count)]


def test_a_short_view_is_refused_and_nothing_is_written(on_cpu):
    big = np.zeros(1024, "f4")
    with pytest.raises(ValueError, match=r"'y'.*`min\(n, grid.x \* block.x\)` = 1024 .* has 10$"):
        on_cpu.axpy[4, 256](1024, 1.0, np.ones(1024, "f4"), big[:10])
    assert not big.any()


@pytest.mark.parametrize("step", [3, -2, 0])
def test_a_strided_array_is_as_long_as_its_span(on_cpu, step):
    whole = np.arange(12, dtype="f4")
    x = whole[::step][:4] if step else np.broadcast_to(whole[5], 4)
    out = np.zeros(4, "f4")
    on_cpu.gather[1, 4](x, step, 4, out)
    np.testing.assert_array_equal(out, x)
    with pytest.raises(ValueError, match=rf"'x'.* spans {3 * abs(step) + 1}\b"):
        on_cpu.gather[1, 4](x, abs(step) + 1, 4, out)


@pytest.mark.parametrize("steps", [(1, 1), (-1, 1), (1, -2), (-1, -1)])
def test_a_launch_passes_just_when_its_strides_stay_inside_the_view(load, launcher, steps):
    kernels = load(f"tables_{launcher}_on_cpu")
    whole = np.zeros((9, 8), "f4")
    view = whole[3:6, 2:6][:: steps[0], :: steps[1]]
    own = [stride // 4 for stride in view.strides]
    inside = [row * own[0] + i * own[1] for row, i in np.ndindex(view.shape)]
    for _ in range(3):  # so that the fast paths see what follows
        kernels.bump[1, 1](view, 3, own[0], view.shape[1], own[1])
    assert (view == 3).all() and whole.sum() == 3 * view.size
    for rows, row_stride, n, stride in itertools.product((1, 3, 4), (8, -8), (1, 2, 5), (1, -2)):
        reached = [row * row_stride + i * stride for row, i in np.ndindex(rows, n)]
        if min(inside) <= min(reached) and max(reached) <= max(inside):
            kernels.bump[1, 1](view, rows, row_stride, n, stride)
        else:
            with pytest.raises(ValueError, match=r"'x'.* needs"):
                kernels.bump[1, 1](view, rows, row_stride, n, stride)
    kernels.bump[1, 1](view[:0, :0], 0, own[0], 0, own[1])


def test_a_strided_parameter_keeps_its_other_checks(on_cpu):
    out = np.zeros(8, "f4")
    askew = np.lib.stride_tricks.as_strided(out, (2,), (6,))
    for x, target, message in (
        (np.zeros(8)[::2], out, "'x'.*expects an array of float32"),
        (askew, out, "'x'.*aligned"),
        (out, np.zeros(16, "f4")[::2], "'out'.*contiguous.*`strided`"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            on_cpu.gather[1, 2](x, 1, 2, target)
