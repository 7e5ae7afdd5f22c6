"""Importing a module, and picking, checking and uploading its images."""

import ctypes
import importlib
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import fake, projects
from support.launches import path_taken

from gpu_build_backend import shim
from gpu_build_backend.templates.wheel.shim import arrays

TESTS = Path(__file__).parents[1]
NVIDIA = "sm_75 sm_80 sm_86 sm_90 sm_90a sm_100f sm_120a compute_75 compute_90 compute_90a"
AMD = "gfx906 gfx906:xnack+ gfx9-generic gfx90a:sramecc+:xnack- gfx11-generic gfx1100"


@pytest.mark.parametrize(
    ("arch", "expected"),
    [
        ("sm_70", None),
        ("sm_86", "sm_86"),
        ("sm_89", "sm_86"),
        ("sm_87", "compute_75"),
        ("sm_90", "sm_90a"),
        ("sm_103", "sm_100f"),
        ("sm_110", "compute_90"),
        ("sm_121", "compute_90"),
        ("gfx906:sramecc+:xnack-", "gfx906"),
        ("gfx906:sramecc+:xnack+", "gfx906:xnack+"),
        ("gfx900:xnack-", "gfx9-generic"),
        ("gfx908:sramecc+:xnack-", None),
        ("gfx90a:sramecc+:xnack+", None),
        ("gfx1100", "gfx1100"),
        ("gfx1151", "gfx11-generic"),
    ],
)
def test_best_image(arch, expected):
    device = shim.Device("amd" if arch.startswith("gfx") else "nvidia", arch)
    assert shim.best_target(f"{NVIDIA} {AMD}".split(), device) == expected


@pytest.mark.parametrize(
    ("arch", "target"), [("sm_89", "sm_80"), ("sm_110", "compute_75"), ("gfx1103", "gfx11-generic")]
)
def test_the_chosen_images_bytes_are_uploaded(load, attach, arch, target):
    kernels = load("gpus_only")
    driver = attach(kernels, arch)
    assert kernels.gpu.available() and not driver.loaded
    kernels.gpu.load()
    (data,) = (image.data for image in kernels.gpu.images if image.target == target)
    assert [ctypes.string_at(each.address, len(data) + 1) for each in driver.loaded] == [
        data + b"\0"
    ]


def test_no_fitting_image(load, attach):
    kernels = load("gpus_only")
    attach(kernels, "gfx908:sramecc+:xnack-")
    assert not kernels.gpu.available()
    with pytest.raises(
        kernels.gpu.Error,
        match=r"device 0 \(Fake, gfx908.*sm_75.*gfx90a.*GPU_BUILD_TARGETS=gfx908 pip.*binary gpus_only gpus_only$",
    ):
        kernels.saxpy[1, 1](0, 0, None, None)


def test_an_array_of_a_vendor_that_the_wheel_has_no_image_for(load, attach):
    kernels = load("ptx_only")
    attach(kernels, "sm_90")
    on_amd = SimpleNamespace(__dlpack__=None, __dlpack_device__=lambda: (10, 0))
    with pytest.raises(kernels.gpu.Error, match=r"no image for amd GPUs.*GPU_BUILD_TARGETS=amd"):
        kernels.saxpy[1, 1](0, 0, on_amd, None)


def test_a_module_without_variables_or_host_functions_says_so(load):
    gpu = load("gpus_only").gpu
    assert not gpu.globals and "table" not in gpu.globals
    with pytest.raises(KeyError, match="has no __device__"):
        gpu.globals["table"]
    with pytest.raises(KeyError, match="has no __device__"):
        gpu.globals["table"] = 1
    with pytest.raises(KeyError, match="has no __device__"):
        gpu.globals.update(table=1)
    with pytest.raises(ValueError, match=r"no GPU_HOST_FUNCTION.*rpc = true"):
        gpu.handler(print)


def test_ptx_newer_than_the_driver(load, attach):
    kernels = load("gpus_only")
    attach(kernels, "sm_87").version = 12040
    with pytest.raises(
        kernels.gpu.Error, match=r"driver for CUDA 12\.9, and this one is for CUDA 12\.4"
    ):
        kernels.gpu.load()


def test_no_device(load, attach):
    kernels = load("gpus_only")
    attach(kernels)
    assert not kernels.gpu.available()
    with pytest.raises(
        kernels.gpu.Error, match=r"found no device.*CUDA_VISIBLE_DEVICES.*no AMD driver.*ROCm"
    ):
        kernels.gpu.empty(1, "int8")


@pytest.mark.no_gpu
def test_no_driver(load):
    kernels = load("gpus_only")
    with pytest.raises(kernels.gpu.Error, match=r"needs a GPU: .*NVIDIA driver"):
        kernels.saxpy[1, 1](0, 0, None, None)


@pytest.fixture
def copy(site, tmp_path):
    return Path(shutil.copytree(site("gpus_only"), tmp_path / "site"))


def test_a_damaged_image_is_never_uploaded(load, attach, copy):
    path = copy / "gpus_only/kernels/images.bin"
    path.write_bytes(bytes(byte ^ (index == 200) for index, byte in enumerate(path.read_bytes())))
    kernels = load("gpus_only", folder=copy)
    driver = attach(kernels, "sm_90")
    with pytest.raises(
        kernels.gpu.Error, match=r"sm_90.* is damaged.*Install the package again.* gpus_only$"
    ):
        kernels.gpu.load()
    assert not driver.loaded


@pytest.mark.parametrize("name", ["images.bin", "manifest.json"])
def test_a_truncated_file_fails_the_import(load, copy, name):
    os.truncate(copy / "gpus_only/kernels" / name, 100)
    with pytest.raises(ImportError, match="has 100 bytes, and should have"):
        load("gpus_only", folder=copy)


def test_an_archive_and_a_frozen_program_get_advice_that_fits(load, copy, tmp_path, monkeypatch):
    archive = shutil.make_archive(tmp_path / "app", "zip", copy)
    with pytest.raises(ImportError, match=r"inside an archive.*Unpack"):
        load("gpus_only", folder=archive)
    (copy / "gpus_only/kernels/images.bin").unlink()
    monkeypatch.setattr("sys.frozen", True, raising=False)
    with pytest.raises(ImportError, match=r"images.bin is missing.*collect the data files"):
        load("gpus_only", folder=copy, again=True)


def test_reload_drops_the_old_kernels(compiled, load):
    folder = compiled({"k.cu": "__global__ void a(int n) {} __global__ void b() {}"}).install()
    kernels = load("demo", folder=folder)
    assert (kernels.a.param_count, kernels.b.param_count) == (1, 0)
    newer = compiled({"k.cu": "__global__ void a(int n, int m) {}"}).install()
    shutil.rmtree(folder / "demo/kernels")
    shutil.copytree(newer / "demo/kernels", folder / "demo/kernels")
    importlib.reload(kernels)
    assert kernels.a.param_count == 2 and not hasattr(kernels, "b")


def test_metadata_needs_no_driver_and_only_the_standard_library(site):
    code = f"""
        import sys; sys.path.insert(0, {str(site("gpus_only"))!r})
        sys.modules["lzma"] = None
        from gpus_only import kernels
        from gpus_only.kernels import *
        assert "ctypes" in sys.modules and "saxpy" in dir(kernels) and not hasattr(kernels, "other")
        print(saxpy.param_count, [(p.name, p.type, p.size) for p in saxpy.params][2])
        print({{image.data[:4] for image in gpu.images if image.kind != "ptx"}})
        print([line for line in open("/proc/self/maps") if "libcuda" in line or "amdhip" in line])
    """
    for python in projects.PYTHONS:
        done = projects.run(python, "-IS", "-c", projects.textwrap.dedent(code))
        assert done.stdout == "4 ('x', 'const float*', 8)\n{b'\\x7fELF'}\n[]\n"


def test_load_on_import(compiled):
    folder = compiled(module='load = "import"').install()
    code = "from support import fake; d = fake.install('nvidia', 'sm_90'); import demo.kernels; print(len(d.loaded))"
    assert projects.python(code, folder, TESTS).stdout == "1\n"


def test_fork_and_exit(site, launcher):
    code = f"""
        import atexit, os
        atexit.register(lambda: print("frees at exit:", driver.count("MemFree")))
        from support import fake
        from {launcher} import kernels
        driver = fake.install("nvidia", "sm_90")
        kept = kernels.gpu.empty(4, "float32")
        for _ in range(3):
            kernels.saxpy[1, 1](4, 1.0, kept, kept)
        if os.fork() == 0:
            try:
                kernels.saxpy[1, 1](4, 1.0, kept, kept)
            except kernels.gpu.Error as error:
                print(error, flush=True)
            del kept
            os._exit(driver.count("MemFree"))
        print(os.wait()[1])
    """
    done = projects.python(code, site(launcher), TESTS)
    assert 'get_context("spawn")' in done.stdout and done.stdout.endswith("\n0\nfrees at exit: 0\n")
    assert not done.stderr


def test_the_hip_runtime_that_is_loaded_already_is_used(compiled, tmp_path):
    bundled = fake.compile_library("amd", tmp_path / "libamdhip64-1a2b.so")
    fake.compile_library("amd", tmp_path / "libamdhip64.so.7")
    code = f"""
        from support import fake
        driver = fake.Fake("amd", {str(bundled)!r}, ["gfx942"])
        from demo import kernels
        kernels.gpu.load()
        print(len(driver.loaded), "libamdhip64.so.7" in open("/proc/self/maps").read())
    """
    folder = compiled(targets="gfx942").install()
    done = projects.python(code, folder, TESTS, env={"LD_LIBRARY_PATH": tmp_path})
    assert done.stdout == "1 False\n"


def test_a_launcher_that_cannot_load_leaves_the_work_to_python(site, load, attach, tmp_path):
    folder = Path(shutil.copytree(site("by_native"), tmp_path / "site"))
    for library in folder.rglob("launcher.*.so"):
        library.write_bytes(b"for another machine")
    kernels = load("by_native", folder=folder)
    driver = attach(kernels, "sm_90")
    assert [path_taken(kernels.nothing[1, 1]) for _ in range(3)] == ["checked"] * 3
    assert len(driver.launches) == 3


def test_dense_ignores_axes_of_one():
    assert arrays.is_dense((1, 4), (999, 4), 4) and arrays.is_dense((0, 4), (1, 1), 4)
    assert not arrays.is_dense((2, 4), (0, 4), 4) and not arrays.is_dense((4,), (-4,), 4)


def test_a_tilde_in_the_cache_folder_is_expanded(load, attach, monkeypatch, tmp_path):
    kernels = load("jit_ptx")
    attach(kernels, "sm_89")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GPU_BUILD_CACHE_DIR", "~/cache")
    kernels.gpu.load()
    assert [path.parent for path in tmp_path.rglob("jit")] == [tmp_path / "home/cache"]


def test_pinned_memory_is_named_as_such(load, attach):
    kernels = load("gpus_only")
    address = attach(kernels, "sm_90").allocate(16, 0)
    pinned = np.frombuffer((ctypes.c_float * 4).from_address(address), "f4")
    with pytest.raises(TypeError, match=r"'x'.*pinned host memory.*plain address"):
        kernels.saxpy[1, 1](4, 0.5, pinned, None)
