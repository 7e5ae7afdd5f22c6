"""Builds the wheels that the GPU benchmarks use: python benchmarks/prepare.py FOLDER [NAME...]."""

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
FIELDS = [f"size{index}" for index in range(26)]
FAMILY = """
template <class T, int Step> __global__ void family(int n, float a, const T* x, T* y) {
  if (threadIdx.x < n) y[threadIdx.x] += Step * a * x[threadIdx.x];
}
"""
KINDS = f"""
{SAXPY}{SAXPY.replace("saxpy", "with_lengths")}{SAXPY.replace("saxpy", "overloaded")}{FAMILY}
__global__ void overloaded(int n, double a, const double* x, double* y) {{ *y += a * *x; }}

struct Small {{ int n; float a; const float* x; }};
__global__ void in_struct(Small s, float* y) {{ if (threadIdx.x < s.n) y[threadIdx.x] += s.a * s.x[threadIdx.x]; }}

struct Big {{ int n; float a; const float* x; float* y; int {", ".join(FIELDS)}; }};
__global__ void in_big_struct(Big s) {{ if (threadIdx.x < s.n) s.y[threadIdx.x] += s.a * s.x[threadIdx.x]; }}
"""
TABLES = """
targets = "sm_90"
kernels.with_lengths.lengths = { x = "n", y = "n" }
kernels.family.variants = { T = ["float", "double"], STEP = [1, 2] }
"""
VARIANTS = f"""
targets = "sm_90"
kernels.family.variants = {{ T = ["float", "double"], STEP = {[*range(1, 501)]} }}
"""
SWISH = """
__global__ void forward(int n, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] / (1 + expf(-x[i]));
}

__global__ void backward(int n, const float* x, const float* dy, float* dx) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float gate = 1 / (1 + expf(-x[i]));
  dx[i] = dy[i] * gate * (1 + x[i] * (1 - gate));
}
"""
OPERATORS = 'targets = "sm_90"\noperators = true\n'
PROJECTS = {
    "bench_plain": ({"k.cu": SAXPY}, ""),
    "bench_thousand": ({"k.cu": THOUSAND}, 'targets = "sm_90"'),
    "bench_kinds": ({"k.cu": KINDS}, TABLES),
    "bench_variants": ({"k.cu": FAMILY}, VARIANTS),
    "bench_operators": ({"k.cu": SWISH}, OPERATORS),
    "bench_calls": ({"calls.cu": CALLS, "ping.cu": PING}, "rpc = true"),
}


def main(out: Path) -> None:
    for name in sys.argv[2:] or PROJECTS:
        sources, setting = PROJECTS[name]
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
