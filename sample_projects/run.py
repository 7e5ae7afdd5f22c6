"""Builds a sample project with this checkout's backend, installs it into .venv and runs it.

The backend is on no index, so a copy of the sample names it by the path of its wheel.
"""

import argparse
import shutil
import subprocess
import tempfile
import venv
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "name", choices=sorted(p.parent.name for p in SAMPLES.glob("*/pyproject.toml"))
    )
    parser.add_argument("--venv", type=Path, default=SAMPLES.parent / ".venv")
    options = parser.parse_args()
    python = options.venv / "bin/python"
    if not python.exists():
        venv.create(options.venv, with_pip=True)

    def pip(*arguments: str | Path) -> None:
        if subprocess.run(
            [python, "-m", "pip", "--disable-pip-version-check", *arguments]
        ).returncode:
            raise SystemExit(1)

    with tempfile.TemporaryDirectory() as scratch:
        # A copy, because setuptools would reuse whatever an earlier build left in the checkout.
        checkout = Path(scratch, "backend")
        for name in ("gpu_build_backend", "templates", f"{SAMPLES.name}/{options.name}"):
            leftovers = shutil.ignore_patterns("__pycache__", "build", "*.egg-info")
            shutil.copytree(SAMPLES.parent / name, checkout / name, symlinks=True, ignore=leftovers)
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(SAMPLES.parent / name, checkout)
        pip("wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, checkout)
        (backend,) = Path(scratch).glob("*.whl")
        settings = checkout / SAMPLES.name / options.name / "pyproject.toml"
        by_path = f'"gpu-build-backend @ {backend.as_uri()}"'
        settings.write_text(settings.read_text().replace('"gpu-build-backend"', by_path))
        pip("install", settings.parent)
    return subprocess.run([python, "-m", f"{options.name}_sample"]).returncode


if __name__ == "__main__":
    raise SystemExit(main())
