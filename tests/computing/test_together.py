"""Threads that depend on each other get the same results everywhere, and no check objects."""

import numpy as np
import pytest

VALUES = np.random.default_rng(5).integers(-1000, 1000, 4096, dtype=np.int32)


@pytest.fixture
def kernels(load, placed):
    return load(placed("together"))


def zeros(kernels, shape, dtype="int32"):
    return kernels.gpu.to_device(np.zeros(shape, dtype))


@pytest.mark.parametrize(
    ("name", "block"),
    [
        ("tree_sum", 1),
        ("tree_sum", 16),
        ("tree_sum", 1024),
        ("volatile_sum", 64),
        ("syncwarp_sum", 64),
        ("shuffle_sum", 256),
        ("locked_sum", 128),
        ("swapped_sum", 128),
        ("last_comers_sum", 128),
        ("warp_locked_sum", 128),
        ("last_warps_sum", 128),
        ("bit_field_sum", 64),
        ("unaligned_sum", 64),
        ("bytewise_sum", 64),
        ("double_buffered_sum", 64),
    ],
)
def test_sums(kernels, name, block):
    grid = len(VALUES) // block
    out = zeros(kernels, grid)
    launch = kernels.gpu.kernels[name].configure(grid, block, shared=4 * block)
    launch(kernels.gpu.to_device(VALUES), out)
    np.testing.assert_array_equal(out.to_host(), VALUES.reshape(grid, block).sum(1))


@pytest.mark.parametrize("where", ["after_a_branch", "in_each_round", "after_shuffles"])
def test_every_lane_sees_its_warps_sum(kernels, where):
    out = zeros(kernels, 64)
    kernels.gpu.kernels[f"rejoin_{where}"][1, 64](kernels.gpu.to_device(VALUES), out)
    np.testing.assert_array_equal(out.to_host(), VALUES[:64].reshape(2, 32).sum(1).repeat(32))


def test_lanes_that_leave_a_loop_early_wait_for_the_others(kernels):
    out = zeros(kernels, 64)
    kernels.rejoin_after_a_loop[1, 64](kernels.gpu.to_device(VALUES), out)
    np.testing.assert_array_equal(out.to_host(), 2 * (VALUES[np.arange(64) ^ 1] & 7))


def test_lanes_wait_for_one_that_makes_many_atomic_accesses(kernels):
    hits = zeros(kernels, 32_000)
    kernels.take_in_turns[1, 64](zeros(kernels, 1), hits, 32_000)
    assert set(hits.to_host()) == {1}


def test_all_lanes_are_active_again_after_a_branch(kernels):
    out = zeros(kernels, 64)
    kernels.count_active_lanes[1, 32](out)
    assert out.to_host().tolist() == [8, 0, 0, 0] * 8 + [32] * 32


def test_histogram(kernels):
    data = np.random.default_rng(6).integers(0, 256, 100_000, dtype=np.uint8)
    out = zeros(kernels, 256)
    kernels.histogram[7, 96](kernels.gpu.to_device(data), len(data), out)
    np.testing.assert_array_equal(out.to_host(), np.bincount(data))


def test_tiled_product(kernels):
    a, b = np.random.default_rng(7).integers(-9, 9, (2, 48, 48)).astype(np.float32)
    out = zeros(kernels, a.shape, "float32")
    kernels.product[(3, 3), (16, 16)](kernels.gpu.to_device(a), kernels.gpu.to_device(b), out, 48)
    np.testing.assert_array_equal(out.to_host(), a @ b)


def test_a_barrier_waits_only_for_threads_that_have_not_ended(kernels):
    out = zeros(kernels, 96)
    kernels.count_the_rest[1, 96](out, 40)
    assert out.to_host().tolist() == [0] * 40 + [28] * 56


def test_many_threads_write_one_value(kernels):
    out = zeros(kernels, 1)
    kernels.any_negative[1, 64](kernels.gpu.to_device(VALUES), out)
    assert out.to_host() == 1


def test_a_thread_waits_for_a_later_warp(kernels):
    out = zeros(kernels, 1)
    kernels.hand_over[1, 128](out)
    assert out.to_host() == 42


def test_blocks_wait_for_each_other_though_they_outnumber_the_cores(kernels):
    out = zeros(kernels, 40)
    kernels.meet[40, 32](zeros(kernels, 1), out)
    assert out.to_host().tolist() == [40] * 40


def test_the_grids_barrier(kernels):
    values = kernels.gpu.to_device(VALUES[:768])
    kernels.rotate_grid.configure(12, 64, cooperative=True)(values, 5)
    np.testing.assert_array_equal(values.to_host(), np.roll(VALUES[:768], -5 * 64))


def test_a_cooperative_grid_knows_that_it_can_synchronise(kernels):
    out = zeros(kernels, 1)
    kernels.rotate_grid.configure(1, 1, cooperative=True)(out, 0)
    assert out.to_host() == 1


def test_active_lanes(kernels):
    out = zeros(kernels, 32, "uint32")
    kernels.active_lanes[1, 32](out)
    assert out.to_host()[::3].tolist() == [0x49249249] * 11


def test_structs_with_padding_in_shared_memory(kernels):
    out = zeros(kernels, 32, "float64")
    kernels.reverse_structs[1, 32](out)
    assert out.to_host().tolist() == list(range(33, 1, -1))


def test_pointers_that_swap_between_shared_arrays(kernels):
    out = zeros(kernels, 32)
    kernels.swap_buffers[1, 32](out, 3)
    np.testing.assert_array_equal(out.to_host(), np.roll(np.arange(32), -3))
