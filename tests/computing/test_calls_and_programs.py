"""Kernels that call Python, and programs."""

import os
import signal
import sys
import threading
import time

import pytest
from support import projects
from support.projects import KERNELS

from gpu_build_backend.templates.selftest import checks
from gpu_build_backend.templates.selftest.checks import host_calls


@pytest.fixture
def k(load, placed):
    return load(placed("calls"))


@pytest.mark.parametrize("check", checks.of(host_calls))
def test_host_calls(k, check):
    check(k)


@pytest.mark.gpu
@pytest.mark.parametrize("placed", [str])
def test_a_full_grid_twenty_times(k):
    for _ in range(20):
        host_calls.ask_from_threads(k, 100_000)


def test_a_missing_handler_ends_the_kernel(k):
    with pytest.raises(k.gpu.Error, match="tick, which has no handler"):
        k.keep_ticking[400, 256]()
    host_calls.ask_from_threads(k, 1000)


def test_ctrl_c_ends_the_kernel(k):
    k.gpu.handler("tick")(lambda: None)
    k.keep_ticking.handle()
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        k.keep_ticking[400, 256]()
    host_calls.ask_from_threads(k, 1000)


@pytest.mark.gpu
@pytest.mark.parametrize("placed", [str])
def test_no_deadlock_with_other_threads(k, load, launcher):
    """While a kernel calls the host, others synchronise, fill the queue and load new modules."""
    torch = pytest.importorskip("torch")
    other, x, stop = load(launcher), torch.ones(8, device="cuda"), threading.Event()
    lazy = iter([torch.erfinv, torch.lgamma, torch.cumsum, torch.sort])
    actions = (
        torch.cuda.synchronize,
        lambda: [other.saxpy[1, 8](8, 0.0, x, x) for _ in range(3000)],
        lambda: (op := next(lazy, None)) and (op(x, 0) if op is torch.cumsum else op(x)),
    )

    def repeat(action):
        while not stop.wait(0.02):
            action()

    threads = [threading.Thread(target=repeat, args=(action,)) for action in actions]
    list(map(threading.Thread.start, threads))
    try:
        for _ in range(3):
            host_calls.ask_from_threads(k, 50_000)
    finally:
        stop.set()
        list(map(threading.Thread.join, threads))


def test_nothing_runs_once_the_kernel_has_ended(k):
    before = set(threading.enumerate())
    host_calls.ask_from_threads(k, 10)
    time.sleep(0.1)
    assert set(threading.enumerate()) <= before


def test_program_from_an_installed_wheel(site, placed):
    env = {"PYTHONPATH": site(placed("echo")), "ECHO": "é"}
    program = f"{placed('echo')}.kernels"
    done = projects.run(sys.executable, "-m", program, "a", "b c", "", env=env, check=False)
    assert (done.returncode, done.stderr, done.stdout) == (
        255,
        "a\nb c\n\n",
        "ECHO=é\nthread 0 of 1\n",
    )
    done = projects.run(sys.executable, "-m", program, env=env, check=False)
    assert done.returncode == 3


def test_program_as_a_script(site):
    folder = site("host_calls_sample")
    done = projects.run(
        folder / "bin/gpu-greet", "you", env={"PYTHONPATH": folder, "GPU_BUILD_BLOCK": 2}
    )
    assert done.stdout == "Hello, you, from the GPU.\n" * 2


def test_gpu_build_run():
    pytest.importorskip("gpu_build_backend")
    command = (sys.executable, "-m", "gpu_build_backend", "run", "--grid", "2", KERNELS / "echo.cu")
    done = projects.run(*command, "--flag", check=False)
    assert (done.returncode, done.stderr) == (255, "--flag\n" * 2)
    assert sorted(done.stdout.splitlines()) == ["thread 0 of 2", "thread 1 of 2"]
