"""Where a wheel cannot work, or cannot be built, one message says so."""

import re
import sys
import tomllib
import zipfile

import pytest
from support import projects
from support.projects import ROOT

from gpu_build_backend.backends.amd import toolkit
from gpu_build_backend.engine.packages import Package
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.options import Options
from gpu_build_backend.packaging import portability
from gpu_build_backend.packaging.formats import wheel

AS_ON_MACOS = "import ctypes, sys; sys.platform = 'darwin'\n"


@pytest.mark.parametrize("name", ["everywhere", "calls", "jit_ptx"])
def test_macos_has_the_metadata_and_a_launch_says_why_not(site, name):
    code = f"""
from {name} import kernels
kernel = next(iter(kernels.gpu.kernels.values()))
print(kernels.gpu.available(), len(kernels.gpu.images[0].data) == kernels.gpu.images[0].size)
try:
    kernel[1, 1](*[0] * kernel.param_count)
except kernels.gpu.Error as error:
    print(error)
"""
    done = projects.python(AS_ON_MACOS + code, site(name))
    assert re.fullmatch(r"False True\n.*on Linux or Windows, not .* on macOS.*\n", done.stdout)
    assert not done.stderr


@pytest.mark.parametrize(
    "call",
    [
        "backend.build_wheel('dist')",
        "backend.prepare_metadata_for_build_editable('dist')",
        "from gpu_build_backend.cli import main; sys.exit(main(['selftest']))",
    ],
)
def test_macos_does_not_build(tmp_path, call):
    code = f"{AS_ON_MACOS}import gpu_build_backend as backend\n{call}"
    done = projects.python(code, cwd=projects.make(tmp_path), check=False)
    assert done.returncode == 1
    assert re.fullmatch(
        r"gpu-build: error: .* is macOS. Build .* on Linux.* serve .*\n", done.stderr
    )


@pytest.mark.needs("python-too-old")
def test_an_old_python_gets_one_import_error(site):
    code = "from everywhere import kernels"
    done = projects.python(code, site("everywhere"), interpreter="python-too-old", check=False)
    assert done.stderr.count("Traceback") == 1
    assert done.stderr.endswith(
        "ImportError: everywhere.kernels needs Python 3.10 or later for its GPU kernels\n"
    )


@pytest.fixture
def warnings(tmp_path, capfd):
    def get(required=">=3.10", tags="py3-none-any", generated=(), own=()):
        metadata = f"Requires-Python: {required}\n" if required else ""
        files = dict.fromkeys([*generated, *own, "demo-1.dist-info/WHEEL"], b"")
        files["demo-1.dist-info/METADATA"] = metadata.encode()
        portability.check(wheel.create(tmp_path / f"demo-1-{tags}.whl", files), generated)
        return capfd.readouterr().err

    return get


@pytest.mark.parametrize("required", [">=3.9", ">3.9", ">=3.9.2", "~=3.8", "<4", None])
def test_a_requires_python_that_admits_too_much(warnings, required):
    assert 'Write requires-python = ">=3.10"' in warnings(required)
    assert "requires-python" in warnings(required, "cp38-abi3-linux_x86_64")
    assert not warnings(required, "cp310-abi3-linux_x86_64")


@pytest.mark.parametrize("required", [">=3.10", "==3.12.*", ">=3.9,!=3.9.*", "~=3.11"])
def test_a_requires_python_that_fits(warnings, required):
    assert not warnings(required)


def test_names_that_windows_cannot_hold(warnings):
    assert "reserves the name of the folder demo/aux," in warnings(generated=["demo/aux/py.typed"])
    assert "demo/Ops and demo/ops are one" in warnings(generated=["demo/ops/a"], own=["demo/Ops/b"])
    assert not warnings(generated=["demo/auxiliary/a", "demo/com/a"], own=["x/a", "X/a", "nul/a"])
    assert not warnings(generated=["demo/aux/a"], tags="cp310-abi3-linux_x86_64")


def test_a_build_warns_and_no_name_of_a_source_or_target_is_a_files(tmp_path):
    files = {"nul.cu": projects.SAXPY}
    toml = projects.make(tmp_path / "p", files, targets="gfx942:xnack+") / "pyproject.toml"
    toml.write_text(toml.read_text().replace(">=3.10", ">=3.8"))
    done = projects.hook(toml.parent, "build_wheel", str(tmp_path))
    (warning,) = re.findall(r"gpu-build: warning: (.*)", done.stderr)
    assert warning.startswith('requires-python is ">=3.8"')
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as archive:
        assert all(re.fullmatch(r"[\w./-]+", name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("machine", "python"), [("aarch64", "3.11"), ("aarch64", "3.15"), ("x86_64", "3.15")]
)
def test_the_requirements_resolve(machine, python):
    command = [sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml"]
    command += ["--python-platform", f"{machine}-manylinux_2_28", "--python-version", python]
    command += ["--only-binary", ":all:", "--extra", "nvidia,amd,llvm,selftest"]
    found = projects.run(*command).stdout
    assert "ziglang==" in found and "nvidia-cuda-nvrtc-cu12==" in found


def test_hips_header_is_not_asked_for_where_it_has_no_wheel(monkeypatch):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert f"{toolkit.HIP_HEADER.requirements[0]}; {toolkit.HIP_HEADER_MARKER}" in extras["amd"]
    monkeypatch.setattr(toolkit, "HIP_HEADER_MARKER", "platform_machine == 'another'")
    monkeypatch.setattr(Package, "installed", lambda package: False)
    assert toolkit.needs(Options()).extracts
    with pytest.raises(BuildError, match=r"only for x86-64 .* Build there"):
        toolkit.needs_with_hip_header(Options())
