"""Time for a small launch on the target cpu, beside NumPy's: python benchmarks/cpu_launch.py."""

import timeit

import common
import numpy as np
from prepare import SAXPY

STATEMENTS = {
    "np.multiply": "np.multiply(x, x, out)",
    "one block": "kernels.saxpy[1, 8](8, 1.0, x, y)",
    "one block of 256": "kernels.saxpy[1, 256](8, 1.0, x, y)",
    "two blocks": "kernels.saxpy[2, 4](8, 1.0, x, y)",
}


def main() -> None:
    x, y, out = np.ones(8, "f4"), np.zeros(8, "f4"), np.zeros(8, "f4")
    scope = {"np": np, "kernels": common.build(SAXPY, "cpu"), "x": x, "y": y, "out": out}
    timers = {name: timeit.Timer(text, globals=scope).timeit for name, text in STATEMENTS.items()}
    median = common.in_turns(timers, lambda: None, baseline="np.multiply")
    assert set(y) == {(len(timers) - 1) * common.ROUNDS * common.BATCH}
    for name in ("one block", "two blocks"):
        common.goal(f"{name} / np.multiply", median[name] / median["np.multiply"], 25)


if __name__ == "__main__":
    main()
