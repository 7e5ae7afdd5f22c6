"""Builds the wheels that the GPU benchmarks use: python benchmarks/prepare.py FOLDER."""

import subprocess
import sys
import tempfile
from pathlib import Path

SAXPY = (Path(__file__).parents[1] / "sample_projects/saxpy/kernels/saxpy.cu").read_text()
CALLS = """\
#include <gpu_build/rpc.h>
GPU_HOST_FUNCTION(int, echo, int value);

__global__ void call(int times, int* wrong) {
  for (int i = 0; i < times; ++i)
    if (echo(i) != i) atomicAdd(wrong, 1);
}
"""
PING = """\
// Gives up after a few seconds, so that a stalled host cannot keep the GPU.
__global__ void ping(int times, volatile int* there, volatile int* back) {
  const long long start = clock64();
  for (int i = 1; i <= times; ++i) {
    *there = i;
    while (*back != i)
      if (clock64() - start > 10000000000) return;
  }
}
"""
THOUSAND = "".join(SAXPY.replace("saxpy", f"saxpy{index or ''}") for index in range(1000))
PROJECTS = {
    "bench_python": ({"k.cu": SAXPY}, ""),
    "bench_native": ({"k.cu": SAXPY}, 'launcher = "native"'),
    "bench_thousand": ({"k.cu": THOUSAND}, 'targets = "sm_90"'),
    "bench_calls": ({"calls.cu": CALLS, "ping.cu": PING}, "rpc = true"),
}


def main(out: Path) -> None:
    for name, (sources, setting) in PROJECTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / name).mkdir()
            (folder / name / "__init__.py").touch()
            for file, text in sources.items():
                (folder / file).write_text(text)
            targets = "" if "targets" in setting else 'targets = ["nvidia", "amd"]'
            (folder / "pyproject.toml").write_text(
                f'[project]\nname = "{name}"\nversion = "1"\n[tool.gpu-build]\n{targets}\n'
                f'{setting}\n[tool.gpu-build.modules."{name}.kernels"]\nsources = "*.cu"\n'
            )
            code = "import sys, gpu_build_backend as backend; backend.build_wheel(sys.argv[1])"
            subprocess.run([sys.executable, "-c", code, out], cwd=folder, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
