"""Builds the wheel of triton_speed.py: python benchmarks/triton_prepare.py FOLDER [TARGET]."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = """
[project]
name = "bench_triton"
version = "1"

[tool.gpu-build]
targets = "TARGET"

[tool.gpu-build.modules."bench_triton.kernels"]
sources = "kernels/k.py"

[tool.gpu-build.modules."bench_triton.kernels".kernels]
softmax.signature = { out = "*T", x = "*kT", stride = "i32", n = "i32" }
softmax.variants = { T = ["fp32", "fp16"], BLOCK = [256, 4096] }
layer_norm.signature = { out = "*fp16", x = "*kfp16", weight = "*kfp16", bias = "*kfp16", stride = "i32", n = "i32", epsilon = "fp32" }
layer_norm.variants = { BLOCK = 4096, num_warps = 8 }
matmul.signature = { out = "*fp16", a = "*kfp16", b = "*kfp16", m = "i32", n = "i32", k = "i32", a_row = "i32", a_step = "i32", b_row = "i32", b_step = "i32" }
attention.signature = { out = "*fp16", q = "*kfp16", k = "*kfp16", v = "*kfp16", head = "i32", row = "i32", step = "i32", length = "i32", scale = "fp32" }
attention.variants = { M = 128, N = 64, D = 64, num_warps = 8 }
"""  # noqa: E501


def main(out: Path, target: str = "sm_90") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        package = folder / "src/bench_triton"
        package.mkdir(parents=True)
        (package / "__init__.py").touch()
        (folder / "kernels").mkdir()
        shutil.copy(Path(__file__).with_name("triton_kernels.py"), folder / "kernels/k.py")
        settings = PROJECT.replace("TARGET", target)
        (folder / "pyproject.toml").write_text(settings)
        code = "import sys, gpu_build_backend as backend; backend.build_wheel(sys.argv[1])"
        subprocess.run([sys.executable, "-c", code, out], cwd=folder, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *sys.argv[2:])
