"""Warp functions, barriers, cooperative groups and atomics give CUDA's values on the CPU."""

import functools
import itertools
import operator

import numpy as np
import pytest
from support import wheels
from support.projects import KERNELS

TARGET = wheels.own_cpu()
THREADS = 64
VALUES = np.random.default_rng(4).integers(-1000, 1000, 256, dtype=np.int32)
WORD = 0xFFFFFFFF


@pytest.fixture
def kernels(compiled, load):
    files = {name: KERNELS / name for name in ("collectives.cu", "atomics.cu")}
    return load("demo", folder=compiled(files, targets=TARGET).install())


def by_thread(kernels, name, *args, rows, block=THREADS):
    """Each thread's results."""
    threads = int(np.prod(block))
    out = kernels.gpu.to_device(np.zeros((rows, threads), np.int64))
    kernels.gpu.kernels[name][1, block](kernels.gpu.to_device(VALUES), *args, out)
    return out.to_host().T.tolist()


def bits(positions):
    return sum(1 << position for position in positions)


def warp_of(thread):
    first = thread - thread % 32
    return range(first, first + 32)


@pytest.mark.parametrize(("offset", "width"), [(1, 32), (31, 32), (35, 32), (3, 8), (9, 8), (1, 1)])
def test_shuffles_stay_within_their_width(kernels, offset, width):
    step = offset % 32
    for thread, found in enumerate(by_thread(kernels, "widths", offset, width, rows=5)):
        first = thread - thread % width
        last = first + width - 1
        sources = [
            first + offset % width,
            thread - step if thread - step >= first else thread,
            thread + step if thread + step <= last else thread,
            thread ^ step if thread ^ step <= last else thread,
        ]
        assert found == [*VALUES[sources], 2 * VALUES[sources[3]] + 1], thread


@pytest.mark.parametrize("mask", [WORD, 0x0000FFFF, 0x80000001, 0x6DB6DB6D])
def test_a_warp_function_meets_only_its_mask(kernels, mask):
    for thread, found in enumerate(by_thread(kernels, "two_sides", mask, rows=13)):
        side = mask >> thread % 32 & 1
        sign = 1 if side else -1
        own = sign * int(VALUES[thread])
        peers = [other for other in warp_of(thread) if mask >> other % 32 & 1 == side]
        lanes = {other % 32: sign * int(VALUES[other]) for other in peers}
        values = list(lanes.values())
        agree = len({value > 900 for value in values}) == 1
        assert found == [
            values[0],
            bits(lane for lane in lanes if lanes[lane] & 1),
            max(values) > 900,
            min(values) > -900,
            agree,
            bits(lane for lane in lanes if lanes[lane] & 3 == own & 3),
            bits(lane for lane in lanes if lanes[lane] & 1 == own & 1),
            bits(lanes) if agree else 0,
            agree,
            sum(values),
            min(values),
            max(value & WORD for value in values),
            functools.reduce(operator.xor, values) & WORD,
        ], thread


def test_nothing_waits_for_threads_that_have_ended(kernels):
    count = 75
    found = by_thread(kernels, "after_some_end", count, rows=7, block=160)
    odd = [thread for thread in range(count) if VALUES[thread] & 1]
    for thread in range(count):
        odd_lanes = bits(other % 32 for other in odd if other in warp_of(thread))
        assert found[thread] == [odd_lanes, 1, len(odd), 1, 0, 1, 0], thread


def test_syncwarp_orders_shared_memory(kernels):
    found = by_thread(kernels, "neighbours", rows=1)
    assert found == [[VALUES[thread ^ 15]] for thread in range(THREADS)]


def results_in_group(thread, members, groups):
    """What in_group gives, where `members` is one of the parent's `groups`."""
    rank = members.index(thread)
    values = VALUES[members].tolist()
    own = values[rank]
    return [
        rank,
        len(members),
        groups.index(members),
        len(groups),
        values[-1],
        values[rank - 2] if rank >= 2 else own,
        values[rank + 2] if rank + 2 < len(values) else own,
        bits(place for place, value in enumerate(values) if value & 1),
        bits(place for place, value in enumerate(values) if value & 3 == own & 3),
        bits(range(len(values))),
        sum(values),
        min(values),
        sum(values[: rank + 1]),
        sum(values[:rank]),
        rank,
    ]


def cut(threads, size):
    return [list(threads[start : start + size]) for start in range(0, len(threads), size)]


def tiles(thread):
    return cut(range(THREADS), 8)


def labelled(thread):
    warp = warp_of(thread)
    return [list(warp[start::3]) for start in range(3)]


def sides_in_fours(thread):
    side = thread % 32 % 3 == 0
    return cut([other for other in warp_of(thread) if (other % 32 % 3 == 0) == side], 4)


@pytest.mark.parametrize(
    ("partition", "block"), [(tiles, (4, 4, 4)), (labelled, THREADS), (sides_in_fours, THREADS)]
)
def test_partitions(kernels, partition, block):
    for thread, found in enumerate(by_thread(kernels, partition.__name__, rows=15, block=block)):
        groups = partition(thread)
        (members,) = (group for group in groups if thread in group)
        assert found == results_in_group(thread, members, groups), thread


def test_coalesced_threads_share_one_atomic(kernels):
    count = kernels.gpu.to_device(np.zeros(1, np.int32))
    out = kernels.gpu.to_device(np.zeros(100, np.int32))
    kernels.keep_odd[1, 100](kernels.gpu.to_device(VALUES), count, out)
    odd = [value for value in VALUES[:100] if value & 1]
    assert count.to_host() == len(odd)
    assert sorted(out.to_host()[: len(odd)]) == sorted(odd)


def test_places_in_the_grid(kernels):
    out = kernels.gpu.to_device(np.zeros((2 * 3 * 5 * 2, 4), np.int64))
    kernels.places[(2, 3), (5, 2)](out)
    expected = []
    for block, rank in itertools.product(range(6), range(10)):
        row = block // 2 * 2 + rank // 5
        tile_size = 4 if rank < 8 else 2
        expected.append([60, block, row, 10 * tile_size + rank % 4])
    assert out.to_host().tolist() == expected


@pytest.mark.parametrize(("name", "blocks"), [("in_block", 1), ("in_device", 4), ("in_system", 4)])
def test_atomics(kernels, name, blocks):
    count = blocks * THREADS
    values = VALUES[:count]
    starts = [
        np.array([0, 0, 0, 0, -1, 0, 0, 5000, 0], np.int32),
        np.array([50, 50, 0], np.uint32),  # past the top, so both counters wrap at once
        np.zeros(2, np.uint64),
        np.zeros(2, np.float32),
        np.zeros(count, np.int32),
    ]
    arrays = [kernels.gpu.to_device(start) for start in starts]
    kernels.gpu.kernels[name][blocks, THREADS](kernels.gpu.to_device(values), *arrays)
    cells, counters, wide, reals, seen = (array.to_host() for array in arrays)
    assert cells[:4].tolist() == [values.sum(), -values.sum(), values.min(), values.max()]
    assert cells[4] == np.bitwise_and.reduce(values | 0x155)
    assert cells[5] == np.bitwise_or.reduce(values & 0x155)
    assert cells[6] == np.bitwise_xor.reduce(values)
    assert sorted([*seen, cells[7]]) == sorted([5000, *values])
    assert cells[8] == 3 * count
    assert counters.tolist() == [(count - 1) % 10, -count % 10, values.view(np.uint32).max()]
    assert wide.view(np.int64).tolist() == [count << 40, int(values.min()) << 40]
    assert reals.tolist() == [count / 4, 1.5]


def test_atomics_in_shared_memory(kernels):
    histogram = kernels.gpu.to_device(np.zeros(4, np.int32))
    total = kernels.gpu.to_device(np.zeros(1))
    kernels.in_shared_memory[4, THREADS](kernels.gpu.to_device(VALUES), histogram, total)
    assert histogram.to_host().tolist() == np.bincount(VALUES & 3).tolist()
    assert total.to_host() == VALUES.sum() / 2


def test_a_swap_of_two_bytes(kernels):
    cells = kernels.gpu.to_device(np.ones(6, np.uint16))
    kernels.swap_shorts[1, 6](cells)
    assert cells.to_host().tolist() == [1, 101, 1, 1, 104, 1]


def test_a_thread_may_poll_for_another_warp(kernels):
    cells = kernels.gpu.to_device(np.zeros(3, np.int32))
    kernels.hand_over[1, 96](cells)
    assert cells.to_host().tolist() == [3, 4, 7]
