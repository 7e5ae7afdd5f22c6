"""Measures strided arrays for the fast paths. Only in wheels with a `strided` pointer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..guards import Getter
from . import extent


def measure(
    strides_of: Getter, step: int, item_size: int, align: int
) -> Callable[[Any], tuple[int, int]]:
    """Return a function that gives an array's extent. Its strides are in units of `step` bytes.

    That function raises ValueError if the strides are misaligned.
    """
    align = min(align, item_size)

    def extent_of(array: Any) -> tuple[int, int]:
        strides = strides_of(array)
        if step % align and any(stride % align for stride in strides):
            raise ValueError
        return extent(array.shape, strides, step, item_size)

    return extent_of
