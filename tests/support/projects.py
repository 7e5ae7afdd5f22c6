"""Makes small projects, and builds and installs them as a user would."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "tests/kernels"
SELFTEST_KERNELS = ROOT / "templates/selftest/kernels"
SAMPLES = ROOT / "sample_projects"
PYTHONS = [sys.executable, *filter(None, [os.environ.get("GPU_BUILD_TEST_PYTHON")])]
SAXPY = (SAMPLES / "saxpy/kernels/saxpy.cu").read_text()
HEAD = """\
[build-system]
requires = ["gpu-build-backend"]
build-backend = "gpu_build_backend"

[project]
name = "{name}"
version = "1.0"
description = "A test"
requires-python = ">=3.10"
"""


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content.read_bytes() if isinstance(content, Path) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def make(folder, files=None, module="", project="", targets="sm_90", name="demo", sources=None):
    """A project with the one module NAME.kernels. `module` and `project` are lines of TOML."""
    files = {"k.cu": SAXPY} if files is None else files
    suffixes = (".cu", ".hip", ".ll", ".bc", ".rs", ".ptx", ".cubin", ".hsaco")
    sources = sources or str([path for path in files if path.endswith(suffixes)])
    toml = (
        f'{HEAD.format(name=name)}\n[tool.gpu-build]\ntargets = "{targets}"\n{project}\n'
        f'[tool.gpu-build.modules."{name}.kernels"]\nsources = {sources}\n{module}\n'
    )
    return write(folder, {"pyproject.toml": toml, f"src/{name}/__init__.py": "", **files})


def run(*command, cwd=None, env=None, check=True, **options):
    """Runs a command. `env` adds to the environment, and None in it removes a variable."""
    merged = {
        key: str(value) for key, value in {**os.environ, **(env or {})}.items() if value is not None
    }
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=merged, capture_output=True, text=True, **options
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def python(code, *path, interpreter=sys.executable, env=None, **options):
    env = {"PYTHONPATH": os.pathsep.join(map(str, path)), **(env or {})}
    return run(interpreter, "-c", textwrap.dedent(code), env=env, **options)


def run_package(name, site, env=None):
    """With -m, as its users do.

    Importing its __main__ could hang: on a GPU, PyTorch compiles a backward pass on another thread,
    which waits for that import to end.
    """
    return run(sys.executable, "-m", name, env={"PYTHONPATH": site, **(env or {})})


def hook(folder, name, *args, **options):
    """Calls a PEP 517 hook in a process of its own, as a front end does."""
    code = f"import gpu_build_backend as backend; print(); print(backend.{name}(*{args!r}))"
    return run(sys.executable, "-P", "-c", code, cwd=folder, **options)


def build(folder, kind="wheel", settings=None, out=None, **options):
    out = out or folder.parent / f"{folder.name}-{kind}"
    done = hook(folder, f"build_{kind}", str(out), settings, **options)
    return out / done.stdout.splitlines()[-1]


def install(wheel, folder):
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index")
    run(*pip, "--target", folder, wheel)
    return folder


def copy_sample(name, folder):
    return shutil.copytree(
        SAMPLES / name, folder, ignore=shutil.ignore_patterns("build", "*.egg-info")
    )


def point_at(folder, url):
    toml = folder / "pyproject.toml"
    toml.write_text(toml.read_text().replace('"gpu-build-backend"', f'"gpu-build-backend @ {url}"'))
    return folder
