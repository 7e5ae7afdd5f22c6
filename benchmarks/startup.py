"""Import time, and time to the first result: python benchmarks/startup.py FOLDER.

Every sample is a new process, and the contenders take turns.
"""

import os
import statistics
import subprocess
import sys

import common
from prepare import SAXPY

CONTEXT = """
import cupy, numpy
x, y = cupy.asarray(numpy.ones(256, "f4")), cupy.asarray(numpy.zeros(256, "f4"))
y.get()
"""
CHECK = "; assert y.get()[0] == 2"
PLAIN_C = 'extern "C" ' + SAXPY
IMPORTS = {
    "import ctypes, json": "import ctypes, json",
    "one kernel": "from bench_plain import kernels",
    "1,000 kernels": "from bench_thousand import kernels",
}
FIRST_RESULTS = {
    "one kernel": "from bench_plain import kernels; kernels.saxpy[1, 256](256, 2.0, x, y)" + CHECK,
    "1,000 variants": "from bench_variants import kernels; "
    "kernels.family[1, 256](256, 2.0, x, y, STEP=1)" + CHECK,
    "CuPy, warm cache": f"cupy.RawKernel({PLAIN_C!r}, 'saxpy')"
    "((1,), (256,), (cupy.int32(256), cupy.float32(2), x, y))" + CHECK,
}


def medians(statements: dict[str, str], setup: str, rounds: int) -> dict[str, float]:
    def once(statement: str) -> float:
        code = f"import time\n{setup}\nstart = time.perf_counter()\n{statement}\n"
        code += "print((time.perf_counter() - start) * 1e3)"
        env = {**os.environ, "PYTHONPATH": str(common.SITE)}
        return float(subprocess.check_output([sys.executable, "-c", code], env=env))

    samples = [[once(statement) for statement in statements.values()] for _ in range(rounds + 1)]
    del samples[0]  # that round has filled the caches
    found = dict(zip(statements, map(statistics.median, zip(*samples, strict=True)), strict=True))
    for name, value in found.items():
        print(f"  {name:20} {value:7.2f} ms")
    return found


def main() -> None:
    common.install_wheels()
    print("Import")
    found = medians(IMPORTS, "", 21)
    common.goal("import / ctypes and json", found["one kernel"] / found["import ctypes, json"], 2)
    common.goal("1,000 kernels / one", found["1,000 kernels"] / found["one kernel"], 1.5)
    print("Import to first result, with a context already there")
    found = medians(FIRST_RESULTS, CONTEXT, 9)
    common.goal("1,000 variants / one", found["1,000 variants"] / found["one kernel"], 1.5)
    common.goal("milliseconds", found["one kernel"], 10)
    common.goal("one kernel / CuPy", found["one kernel"] / found["CuPy, warm cache"], 1)


if __name__ == "__main__":
    main()
