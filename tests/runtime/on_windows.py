"""What only Windows can show. test_platforms.py runs this file under Wine."""

import ctypes
import io
import os
import re
import shutil
import struct
import sys
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest
from support import c_program, projects
from support.launches import sent

SYSTEM = Path(os.environ["SYSTEMROOT"], "system32")
DRIVERS = [("nvidia", "nvcuda.dll", "sm_90"), ("amd", "amdhip64_6.dll", "gfx942")]
# Gives the fake that lies at `path` its devices, whoever has loaded it.
START = """
import ctypes, struct
from support import fake
kernel32 = ctypes.CDLL("kernel32")
def start(vendor, path, *archs):
    driver = fake.Fake(vendor, path, archs)
    driver.sizes = [4]
    return driver
"""


@pytest.fixture
def place(fake_library):
    """Copies a fake driver, and takes it away after the test."""
    placed = []

    def copy(vendor, path):
        placed.append(path)
        return str(shutil.copy(fake_library(vendor), path))

    yield copy
    for path in placed:
        path.unlink()


@pytest.fixture
def python(site):
    def run(code, **options):
        code = START + projects.textwrap.dedent(code)
        path = (site("everywhere"), projects.ROOT / "tests", *options.pop("path", ()))
        return projects.python(code, *path, input="", **options).stdout

    return run


def test_a_long_has_the_devices_size(load, attach):
    assert ctypes.sizeof(ctypes.c_long) == 4
    k = load("by_python")
    k.fake = attach(k, "sm_90")
    values = [0, 0, 0, 0, ctypes.c_long(-1), 0, -(2**40), 2**63]
    assert sent(k, "integers", *values, None)[6:8] == [
        struct.pack("q", -(2**40)),
        struct.pack("Q", 2**63),
    ]
    with pytest.raises(TypeError, match="int32"):
        k.integers[1, 1](*values, k.gpu.to_device(np.zeros(8, ctypes.c_long)))


def test_a_driver_in_the_current_folder_is_not_loaded(python, place, once, tmp_path):
    for vendor, name, _ in DRIVERS:
        place(vendor, tmp_path / name)
    code = f"""
        from everywhere import kernels
        print(kernels.saxpy, kernels.gpu.available())
        try:
            kernels.saxpy[1, 1](0, 0, None, None)
        except kernels.gpu.Error as error:
            print(error)
        ctypes.CDLL({str(c_program.library(once))!r}).run()
        print(kernel32.GetModuleHandleW("nvcuda.dll"), kernel32.GetModuleHandleW("amdhip64_6.dll"))
    """
    found = python(code, cwd=tmp_path, env={"PATH": f"{tmp_path};{os.environ['PATH']}"})
    assert "saxpy(int n, float a, const float* x, float* y) False" in found
    assert re.search(r"no NVIDIA driver.*system32.nvcuda.dll.*cpu needs .* Linux", found)
    assert {"0 0", "no GPU driver was found; install the NVIDIA driver, or ROCm 6 or later"} < set(
        found.splitlines()
    )


@pytest.mark.parametrize(("vendor", "name", "arch"), DRIVERS)
@pytest.mark.parametrize("is_loaded", [False, True])
def test_the_loaded_copy_or_else_the_systems(
    python, place, site, once, tmp_path, vendor, name, arch, is_loaded
):
    path = place(vendor, SYSTEM / name)
    if is_loaded:
        path = place(vendor, tmp_path / name)
    # Where the system's copy is to be found, the fake gets its devices only once the shim loads it.
    code = f"""
        from by_python import kernels
        path = {path!r}
        drivers = []
        def start_driver():
            ctypes.CDLL = load
            drivers.append(start({vendor!r}, path, {arch!r}, {arch!r}))
        def spy(name, load=ctypes.CDLL):
            library = load(name)
            if name.lower() == path.lower():
                start_driver()
            return library
        load = ctypes.CDLL
        if {is_loaded}:
            start_driver()
        else:
            ctypes.CDLL = spy
        kernels.saxpy[1, 1](6, 0, None, None)
        ctypes.CDLL({str(c_program.library(once))!r}).run()
        print([each.args[0][0] for each in drivers[0].launches])
    """
    found = python(code, path=[site("by_python")], errors="replace")
    assert "[6, 7]" in found and " 11111111" in found


def test_the_c_header_finds_the_systems_driver(python, place, once):
    place("nvidia", SYSTEM / "nvcuda.dll")
    code = f"""
        assert not kernel32.GetModuleHandleW("nvcuda.dll")
        ctypes.CDLL({str(c_program.library(once))!r}).run()
        assert kernel32.GetModuleHandleW("nvcuda.dll")
    """
    assert python(code) == "the driver has no such device\n"


@pytest.mark.parametrize(
    ("encoding", "expected"), [("utf-8", b"\xc3\xa9\r\n"), ("cp1252", b"\xe9\r\n")]
)
def test_a_kernel_prints_as_python_does(load, monkeypatch, encoding, expected):
    """A console's stream has the first encoding, and a pipe's has a code page."""
    server = load("calls", "_gpu_calls.rpc.server")
    messages = load("calls", "_gpu_calls.rpc.messages")
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", stream)
    memory = ctypes.create_string_buffer(server.SIZE)
    message = struct.pack("<QQ8s", 1, 3, "é\n".encode())
    server.Server(ctypes.addressof(memory), [], {})._call(server.PRINT, messages.Reader(message))
    print("é", flush=True)
    assert stream.buffer.getvalue() == 2 * expected


def test_a_program_gets_its_arguments(load, attach, monkeypatch):
    kernels = load("echo")
    driver = attach(kernels, "sm_90")
    monkeypatch.setenv("ECHO", "é")
    driver.sizes = [4, 8, 8]
    seen = []

    def read_strings(*args, launch=driver.LaunchKernel, **named):
        launch(*args, **named)
        _, *tables = struct.unpack("<iQQ", b"".join(driver.launches[-1].args))
        for table in tables:
            seen.append(list(takewhile(bool, ctypes.cast(table, ctypes.POINTER(ctypes.c_char_p)))))

    driver.LaunchKernel = read_strings
    assert kernels.main(["b c", "é"]) == 0
    arguments, variables = seen
    assert arguments[1:] == [b"b c", "é".encode()] and "ECHO=é".encode() in variables


def test_jit_goes_through_the_driver_and_is_kept(load, attach, monkeypatch, tmp_path):
    monkeypatch.setenv("GPU_BUILD_CACHE_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    shutil.copy(sys.executable, "ptxas.exe")
    for links in (1, 0):
        kernels = load("jit_ptx", again=True)
        driver = attach(kernels, "sm_89")
        (cubin,) = (image.data for image in kernels.gpu.images if image.kind == "cubin")
        linked = ctypes.create_string_buffer(cubin, len(cubin))

        def complete(linker, out, size, *_, linked=linked):
            ctypes.c_uint64.from_address(out).value = ctypes.addressof(linked)
            ctypes.c_uint64.from_address(size).value = len(linked)

        driver.LinkComplete = complete
        monkeypatch.setattr("subprocess.run", None)  # no ptxas is to be tried
        kernels.tuned[1, 1](None)
        assert driver.count("LinkComplete") == links and len(driver.launches) == 1
        assert ctypes.string_at(driver.loaded[0].address, len(cubin)) == cubin


def test_an_operator_launches_and_its_result_is_lent(load, attach):
    driver = attach(load("operators"), "sm_90")
    package = sys.modules["operators"]
    result = package.cube(package.gpu.to_device(np.ones(70, "f4")))
    assert result.shape == (70,) and [each.shape[0] for each in driver.launches] == [3, 3]
    result.__dlpack_device__ = lambda: (1, 0)  # the fake's memory is the host's
    borrowed = np.from_dlpack(result)
    address = result.address
    del result
    package.gpu.empty(1, "int8")  # which frees what is no longer lent
    assert address in driver.memory
    del borrowed
    package.gpu.empty(1, "int8")
    assert address not in driver.memory


def test_a_native_wheel_falls_back(load, attach):
    k = load("by_native")
    k.fake = attach(k, "sm_90")
    assert sent(k, "saxpy", 4, 0.5, None, None)[0] == struct.pack("i", 4)


def test_building_is_refused(installed_backend):
    hook = "import gpu_build_backend as backend; backend.get_requires_for_build_wheel()"
    for arguments in (["-c", hook], ["-m", "gpu_build_backend", "build"]):
        env = {"PYTHONPATH": installed_backend}
        done = projects.run(sys.executable, *arguments, env=env, input="", check=False)
        assert done.returncode == 1
        assert re.fullmatch(
            r"gpu-build: error: .* this is Windows. Build .* will serve .*\n", done.stderr
        )
