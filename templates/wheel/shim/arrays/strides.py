"""Measures strided arrays for the fast paths. Only in wheels with a `strided` pointer."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter, methodcaller
from typing import Any

from ..manifest import Layout
from . import View, extent


def measure(view: View, pointer: Layout) -> Callable[[Any], tuple[int, int]]:
    """Return a function that gives a fast path the extent of an array like this one.

    That function raises ValueError if the strides are misaligned.
    """
    name = view.strides_probe.removesuffix("()")
    strides_of = attrgetter(name) if name == view.strides_probe else methodcaller(name)
    step = view.strides_step
    item_size = view.item_size
    align = min(pointer.align, item_size)

    def extent_of(array: Any) -> tuple[int, int]:
        strides = strides_of(array)
        if step % align and any(stride % align for stride in strides):
            raise ValueError
        return extent(array.shape, strides, step, item_size)

    return extent_of
