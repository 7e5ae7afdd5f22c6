"""What only a free-threaded Python can show. test_platforms.py runs this file on one."""

import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import projects
from support.launches import path_taken

THREADS = 8


@pytest.fixture(autouse=True)
def the_gil_stays_off():
    yield
    assert not sys._is_gil_enabled()


def test_the_c_launcher_serves(load, attach):
    k = load("by_native")
    attach(k, "sm_90")
    paths = [path_taken(k.nothing[1, 1]) for _ in range(3)]
    assert paths == ["checked", "checked", "fast"]


def test_the_backend_builds(load, tmp_path):
    """From a finished image and without the launcher, which needs no compiler."""
    (cubin,) = (image.data for image in load("by_python").gpu.images if image.target == "sm_90")
    folder = projects.make(tmp_path / "p", {"k.cubin": cubin}, project='launcher = "python"')
    done = projects.hook(folder, "build_wheel", str(tmp_path))
    assert done.stdout.endswith("-py3-none-any.whl\n")


@pytest.mark.parametrize("attempt", range(10))
def test_threads_race_from_the_first_use_on(load, attach, arch, attempt):
    k = load("by_native")
    driver = attach(k, arch)
    driver.current, driver.sizes = 0, [4]
    # The fake's own lists are to be written by one thread at a time.
    lock = threading.Lock()
    for verb in ("ModuleLoadData", "ModuleGetFunction"):
        setattr(driver, verb, locked(lock, getattr(driver, verb)))
    everyone = threading.Barrier(THREADS)

    def launch(number):
        everyone.wait()
        x = k.gpu.empty(4, "float32")
        for turn in range(40):
            kept = k.saxpy.configure(number, 1) if turn % 2 else k.saxpy[number, 1]
            kept(number, 0.5, x, x if turn % 3 else None)

    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(launch, range(1, THREADS + 1)))
    assert len(driver.loaded) == 1 and len(driver.launches) == 40 * THREADS
    assert all(each.args == [struct.pack("i", each.shape[0])] for each in driver.launches)


def locked(lock, function):
    def call(*args):
        with lock:
            return function(*args)

    return call
