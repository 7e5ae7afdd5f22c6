"""The launch tests on Windows under Wine, on Arm under QEMU, and on a free-threaded Python."""

import os
import pty
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
from support import c_program, guests, host_threads, projects

WITH_FAKES = [
    "runtime/test_launching.py",
    "runtime/test_arguments.py",
    "runtime/test_fast_paths.py",
    "runtime/test_ordering.py",
]
WITH_NUMBERS = ["computing/test_numbers.py", "computing/test_calls_and_programs.py"]
# These need a library or a tool that only this Python has.
NOT_FOR_GUESTS = [
    "vendors_bindings",
    "other_wheels_arrays",
    "finaliser_launches",
    "c_header_stays",
    "gpu_build_run",
    "the_stub_and_the_command_line",
]
# Makes a fake driver do what the tutorial's kernel does.
BEFORE_THE_TUTORIAL = """
import ctypes, os, struct, sys
import numpy as np
from support import fake
assert sys.stdout.isatty()
driver = fake.Fake("nvidia", os.path.abspath("nvcuda.dll"), ["sm_90"])
driver.sizes = [4, 4, 8, 8]
def saxpy(*args, launch=driver.LaunchKernel, **named):
    launch(*args, **named)
    n, a, *addresses = struct.unpack("ifQQ", b"".join(driver.launches[-1].args))
    x, y = (np.frombuffer((ctypes.c_float * n).from_address(each), "f4") for each in addresses)
    y += a * x
driver.LaunchKernel = saxpy
"""
AS_A_KERNEL_PRINTS = """
from calls._gpu_calls.rpc import server
server._write(1, "café\\n".encode(), is_text=True)
"""


@pytest.fixture
def run_on(shared, site, installed_backend, fake_library):
    def run(python, system, files, wheels, without=()):
        for name in wheels:
            site(name)
        for vendor in ("nvidia", "amd"):
            fake_library(vendor, system)
        left_out = [*NOT_FOR_GUESTS, *without]
        return guests.run_tests(python, shared, installed_backend, files, wheels, left_out)

    return run


@pytest.mark.needs("python-windows")
def test_windows(run_on, once):
    host_threads.library(once, "windows")
    c_program.library(once, "windows")
    files = [
        *WITH_FAKES,
        "runtime/test_host_calls.py",
        "runtime/test_triton_calls.py",
        "runtime/on_windows.py",
    ]
    wheels = "by_native ordinary calls echo everywhere jit_ptx operators host_calls_sample triton_by_native"
    assert run_on("python-windows", "windows", files, wheels.split()) >= 170


@pytest.mark.needs("python-windows")
def test_the_tutorials_sample_on_a_windows_console(site, fake_library, tmp_path):
    (sample,) = re.findall(
        r"(?s)```python\n(.*?)```", (projects.ROOT / "docs/tutorial.md").read_text()
    )
    code = BEFORE_THE_TUTORIAL + sample.replace("fastmath", "everywhere") + AS_A_KERNEL_PRINTS
    projects.write(tmp_path, {"sample.py": code})
    shutil.copy(fake_library("nvidia", "windows"), tmp_path / "nvcuda.dll")
    path = ";".join(map(str, [site("everywhere"), site("calls"), projects.ROOT / "tests"]))
    projects.run("python-windows", "-c", "pass", input="")  # Wine's first start says much
    shown = on_a_terminal(["python-windows", "sample.py"], tmp_path, {"PYTHONPATH": path})
    assert shown.splitlines() == [*re.findall(r"print.*  # (.*)", sample), "café"]


def on_a_terminal(command, folder, env):
    """Wine makes a console of it."""
    screen, terminal = pty.openpty()
    env = os.environ | env | {"LC_ALL": "C.UTF-8"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen(command, cwd=folder, env=env, **streams)
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as file:  # which is how it ends
        while more := file.read(4096):
            shown += more
    process.wait()
    spaced = re.sub(r"\x1b\[1?C", " ", shown.decode())
    return re.sub(r"\x1b\[[\d?]*\w|\r", "", spaced)


@pytest.mark.needs("python-aarch64")
def test_arm(run_on):
    files = ["runtime/test_launching.py", *WITH_NUMBERS]
    on_cpu = [
        f"{name}_on_cpu{guests.FOR_ARM}" for name in ("by_native", "ordinary", "calls", "echo")
    ]
    assert run_on("python-aarch64", "aarch64", files, ["by_native", *on_cpu], ["gfx942"]) >= 45


@pytest.mark.needs("python-free-threaded")
def test_free_threaded(run_on):
    files = [
        *WITH_FAKES,
        *WITH_NUMBERS,
        "computing/test_operators.py",
        "runtime/without_the_gil.py",
    ]
    on_cpu = [f"{name}_on_cpu" for name in ("by_native", "ordinary", "calls", "echo", "operators")]
    wheels = ["by_python", "by_native", "ordinary", *on_cpu]
    assert run_on("python-free-threaded", "x86_64", files, wheels) >= 160
