"""Wheels of each released format, which every later release must still open. Never rebuild one."""

import struct
from pathlib import Path

import pytest
from support import projects
from support.environments import Environment

from gpu_build_backend import shim
from gpu_build_backend.cli import main, subjects

STORED = Path(__file__).parent
# The stored editable install has recorded the digests of these files.
EDITABLE_0_2 = {
    "pyproject.toml": """\
[build-system]
requires = ["gpu-build-backend"]
build-backend = "gpu_build_backend"

[project]
name = "editable_0_2"
version = "1.0"

[tool.gpu-build.modules."editable_0_2.kernels"]
sources = "k.cu"
targets = "sm_80"
""",
    "k.cu": "__global__ void k(int a) {}",
    "src/editable_0_2/__init__.py": "",
}


@pytest.fixture(params=range(1, shim.FORMAT + 1))
def stored(request):
    (path,) = STORED.glob(f"format_{request.param}-*.whl")
    return path


def modules_of(wheel):
    modules = subjects.load(str(wheel)).modules
    return {each.manifest.module.rpartition(".")[2]: each for each in modules}


def test_the_backend_reads_it_whole(stored):
    assert main(["verify", str(stored), "--require", "H100,MI300X"]) == 0
    module = modules_of(stored)["kernels"]
    span, side = module.manifest.kernels["scale"].params
    assert [field.name for field in span.layout.fields] == ["data", "length"]
    assert side.layout.values == {"left": 0, "right": 1}
    assert len(module.manifest.overloads["store"]) == 2
    assert module.manifest.globals["k.cu"]["gains"].shape == [2]


def test_a_new_wheel_takes_its_arrays(stored, tmp_path, site):
    code = f"""
        from support import fake
        driver = fake.install("nvidia", "sm_90")
        from {stored.name.partition("-")[0]} import kernels as old
        from gpus_only import kernels as new
        driver.sizes = [4, 4, 8, 8]
        array = old.gpu.empty(4, "float32")
        new.saxpy[1, 1](4, 0.5, array, array)
        print(array.address, driver.launches[-1].args[2].hex())
    """
    folders = (projects.install(stored, tmp_path), site("gpus_only"), STORED.parent)
    address, sent = projects.python(code, *folders).stdout.split()
    assert sent == struct.pack("Q", int(address)).hex()


def test_it_launches_beside_a_new_wheel(stored, tmp_path, site):
    code = f"""
        from support import fake
        driver = fake.install("nvidia", "sm_90")
        from {stored.name.partition("-")[0]} import kernels as old
        from gpus_only import kernels as new
        driver.sizes = [16, 4]
        array = new.gpu.empty(4, "float32")
        old.scale[1, 1]((array, 4), "right")
        print(array.address, b"".join(driver.launches[-1].args).hex())
    """
    folders = (projects.install(stored, tmp_path), site("gpus_only"), STORED.parent)
    address, sent = projects.python(code, *folders).stdout.split()
    assert sent == struct.pack("Qi4xi", int(address), 4, 1).hex()


@pytest.mark.parametrize("name", ["format_1_jit", "format_2_jit"])
@pytest.mark.parametrize(("vendor", "arch"), [("nvidia", "sm_86"), ("amd", "gfx906:xnack-")])
def test_its_request_to_compile_bitcode_is_answered(tmp_path, name, vendor, arch):
    code = f"""
        from support import fake
        driver = fake.install({vendor!r}, {arch!r})
        from {name} import kernels
        driver.sizes = [8, 4]
        kernels.fill[1, 1](None, 7)
        print(driver.launches[-1].args[1][0], driver.loaded[0].start.hex())
    """
    folder = projects.install(STORED / f"{name}-1.0-py3-none-any.whl", tmp_path / "site")
    env = {"GPU_BUILD_CACHE_DIR": tmp_path / "cache"}
    value, uploaded = projects.python(code, folder, STORED.parent, env=env).stdout.split()
    (cached,) = (tmp_path / "cache/jit").iterdir()
    image = projects.write(tmp_path, {"image": cached.read_bytes()[32:]}) / "image"
    assert value == "7" and image.read_bytes().startswith(bytes.fromhex(uploaded))
    (module,) = subjects.load(str(image)).modules
    assert module.manifest.images[0].target == arch


def test_its_images_for_the_cpu_compute(tmp_path):
    code = """
        import array
        from format_2 import kernels
        values = array.array("f", [1, 2, 3])
        kernels.scale[1, 32]((values, 2), "right")
        kernels.add[1, 32](1, values, STEP=9)
        print(values.tolist())
    """
    folder = projects.install(STORED / "format_2-1.0-py3-none-any.whl", tmp_path)
    assert projects.python(code, folder).stdout == "[12.0, 6.0, 3.0]\n"


def test_the_backend_reads_the_tables_of_format_2():
    modules = modules_of(STORED / "format_2-1.0-py3-none-any.whl")
    manifest = modules["kernels"].manifest
    assert len(manifest.families["add"].variants) == 18
    name = "add[T=int, STEP=9]"
    entries = [image.kernels[name] for image in manifest.images if name in image.kernels]
    assert [each.constants for each in entries] == [{"twice": 18}] * 5
    assert modules["by_triton"].manifest.families["fill"].triton.choices


def test_the_backend_reads_the_empty_kernels_of_format_3():
    manifest = modules_of(STORED / "format_3-1.0-py3-none-any.whl")["kernels"].manifest
    assert [image.target for image in manifest.images if not image.kernels["newer"].empty] == [
        "sm_90"
    ]


def test_an_editable_install_of_release_0_2_opens_and_rebuilds(tmp_path):
    """It was installed with gpu-build.targets=sm_90, and has /PROJECT for its project's path."""
    project = projects.write(tmp_path / "p", EDITABLE_0_2)
    env = Environment(tmp_path / "env", STORED / "editable_0_2-1.0-0.editable-py3-none-any.whl")
    for path in (*env.site.glob("*.pth"), *env.site.glob("*/state.json")):
        path.write_text(path.read_text().replace("/PROJECT", str(project)))
    code = f"""
        import importlib, sys
        sys.path.append({str(STORED.parent)!r})
        from editable_0_2 import kernels
        from support import fake
        driver = fake.install("nvidia", "sm_90")
        driver.sizes = [4] * kernels.k.param_count
        kernels.k[1, 1](*driver.sizes)
        is_installed_build = "_gpu_editable_" in kernels.__file__
        print(len(driver.launches[-1].args), kernels.gpu.images[0].target, is_installed_build)
        importlib.reload(kernels)  # the old finder reads the state of today's backend
    """

    def inspected():
        (module,) = env.command("inspect", "editable_0_2.kernels")["modules"]
        return module["kernels"]["k"]["param_count"]

    assert (env.python(code).stdout, inspected()) == ("1 sm_90 True\n", 1)
    projects.write(project, {"k.cu": "__global__ void k(int a, int b) {}"})
    assert (env.python(code).stdout, inspected()) == ("2 sm_90 False\n", 2)
