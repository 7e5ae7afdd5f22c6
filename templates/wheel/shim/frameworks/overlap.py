"""Tells whether two strided arrays share a byte."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

MAX_STEPS = 1000  # of a search, after which the arrays are taken to overlap


class Region(NamedTuple):
    """The memory of an array. Its strides are in bytes."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    item_size: int

    def axes(self) -> list[tuple[int, int]]:
        """Return the stride and the highest index of each axis that has more than one."""
        pairs = zip(self.strides, self.shape, strict=True)
        return [(stride, size - 1) for stride, size in pairs if size > 1]

    def has_same_elements(self, other: Region) -> bool:
        """Return whether the two have the same elements in the same order."""
        is_aligned = (self.address, self.item_size) == (other.address, other.item_size)
        return is_aligned and self.axes() == other.axes()

    def repeats_elements(self) -> bool:
        return 0 not in self.shape and any(stride == 0 for stride, _ in self.axes())


def overlap(first: Region, second: Region) -> bool:
    """Return whether they share a byte. Column slices of one matrix interleave, and do not.

    That is so if the distance between their ends is a sum of their strides' multiples.
    """
    if 0 in first.shape or 0 in second.shape:
        return False
    limits: Counter[int] = Counter({1: first.item_size + second.item_size - 2})
    lowest = first.address
    highest = second.address + second.item_size - 1
    for stride, last in first.axes():
        lowest += min(stride, 0) * last
        limits[abs(stride)] += last
    for stride, last in second.axes():
        highest += max(stride, 0) * last
        limits[abs(stride)] += last
    terms = sorted((pair for pair in limits.items() if pair[0]), reverse=True)
    reach = sum(stride * limit for stride, limit in terms)
    distances = {highest - lowest}
    for stride, limit in terms:
        reach -= stride * limit
        left: set[int] = set()
        for distance in distances:
            fewest = max(0, -((reach - distance) // stride))
            most = min(limit, distance // stride)
            if len(left) + most - fewest > MAX_STEPS:
                return True
            left.update(distance - stride * count for count in range(fewest, most + 1))
        distances = left
    return 0 in distances
