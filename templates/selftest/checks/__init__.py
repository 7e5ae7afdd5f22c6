"""The launch tests. A check takes a module of kernels, and raises if a result is wrong.

They compare with NumPy's functions, which show both values, and which `python -O` leaves in.
"""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numpy.testing import assert_array_equal

Check = Callable[[Any], None]


def of(file: ModuleType) -> list[Check]:
    return [value for name, value in vars(file).items() if name.startswith("check_")]


def result(
    kernels: Any, name: str, *args: object, count: int = 1, dtype: str = "float64", block: int = 1
) -> Any:
    """Launches three times, so that both the checked path and the fast path are checked."""
    found = []
    for _ in range(3):
        out = kernels.gpu.to_device(np.zeros(count, dtype))
        kernels.gpu.kernels[name][1, block](*args, out)
        found.append(out.to_host())
    assert_array_equal(found[0], found[2])
    return found[0]
