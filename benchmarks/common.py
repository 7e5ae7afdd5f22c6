"""What the benchmarks share."""

import ctypes
import importlib
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SCRATCH = tempfile.TemporaryDirectory(prefix="benchmark-")
SITE = Path(SCRATCH.name, "site")
BATCH = 200  # too short to fill the driver's queue
ROUNDS = 150


def install_wheels() -> None:
    """Installs what prepare.py built, from the folder that the command line names."""
    wheels = sorted(Path(sys.argv[1]).glob("bench_*.whl"))
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps"]
    subprocess.run([*pip, "--target", SITE, *wheels], check=True)
    sys.path.insert(0, str(SITE))


def build(source: str, target: str) -> object:
    """Builds a module for one target, and imports it."""
    name = "bench_" + target.replace("-", "_")
    folder = Path(SCRATCH.name, name)
    (folder / name).mkdir(parents=True)
    (folder / name / "__init__.py").touch()
    (folder / "k.cu").write_text(source)
    (folder / "pyproject.toml").write_text(
        f'[project]\nname = "{name}"\nversion = "1"\n[tool.gpu-build]\ntargets = "{target}"\n'
        f'[tool.gpu-build.modules."{name}.kernels"]\nsources = "k.cu"\n'
    )
    code = "import gpu_build_backend; gpu_build_backend.build_wheel('.')"
    subprocess.run([sys.executable, "-P", "-c", code], cwd=folder, check=True, capture_output=True)
    (wheel,) = folder.glob("*.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, SITE], check=True)
    sys.path.insert(0, str(SITE))
    importlib.invalidate_caches()
    return importlib.import_module(f"{name}.kernels")


def compile_c(source: str) -> ctypes.CDLL:
    library = Path(SCRATCH.name, "peer.so")
    command = ["gcc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    return ctypes.CDLL(str(library))


def fresh(package: str) -> object:
    """Kernels that have no fast path yet, so that one row does not pay for trying another's."""
    sys.modules.pop(name := f"{package}.kernels", None)
    return importlib.import_module(name)


def check_sums(timers: dict, y: object) -> None:
    """Each launch adds 1 to each element of the tensor `y`. Overlapping ones may lose some."""
    for name, timer in timers.items():
        y.zero_()
        timer(BATCH)
        sums = set(y.tolist())
        assert sums == {BATCH} or ("overlap" in name and min(sums)), f"{name} computes {sums}"


def in_turns(
    timers: dict, drain: Callable[[], None], baseline: str, rounds: int = ROUNDS
) -> dict[str, float]:
    """The median microseconds of one call. A timer makes so many, and gives the seconds."""
    samples = {name: [] for name in timers}
    for _ in range(rounds):
        for name in random.sample(list(timers), len(timers)):
            drain()
            samples[name].append(timers[name](BATCH) / BATCH * 1e6)
    median = {name: statistics.median(times) for name, times in samples.items()}
    print(f"Microseconds, the ratio to {baseline}, and the quartiles")
    for name in sorted(median, key=median.get):
        low, _, high = statistics.quantiles(samples[name])
        ratio = median[name] / median[baseline]
        print(f"  {name:32} {median[name]:6.2f} {ratio:5.2f}  {low:.2f}-{high:.2f}")
    return median


def goal(text: str, ratio: float, limit: float) -> None:
    print(f"  {'met   ' if ratio <= limit else 'MISSED'} {text}: {ratio:.2f} (at most {limit})")
