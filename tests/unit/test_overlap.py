"""Whether two strided arrays share memory."""

import itertools

import numpy as np

from gpu_build_backend.templates.wheel.shim.frameworks.overlap import Region, overlap


def test_overlap_agrees_with_numpy():
    whole = np.zeros((4, 6), "f4")
    cuts = [slice(None), slice(1, 3), slice(3, None), slice(None, None, 2), slice(None, 0, -2)]
    views = [whole[rows, columns] for rows in cuts for columns in cuts]
    views += [whole.T, whole[:0], whole[1, 1, ...], whole.view("u1")[:, 3::8], whole.ravel()[::7]]
    regions = [Region(each.ctypes.data, each.shape, each.strides, each.itemsize) for each in views]
    for (a, first), (b, second) in itertools.product(zip(views, regions, strict=True), repeat=2):
        assert overlap(first, second) == np.shares_memory(a, b), (first, second)
    rows = Region(0, (1 << 20, 32, 128), (3 << 13, 256, 2), 2)  # the queries of a fused projection
    assert not overlap(rows, rows._replace(address=1 << 13))
