"""The real client header, compiled for host threads, against the shim and a fake driver."""

import ctypes
import gc
import io
import os
import signal
import struct
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from support import host_threads, projects

from gpu_build_backend.templates.wheel.shim.errors import Error
from gpu_build_backend.templates.wheel.shim.manifest import HostFunction
from gpu_build_backend.templates.wheel.shim.rpc import messages, printf, server

DIVERGENT, EVERYTHING, TICKING, EXIT = range(4)


@pytest.fixture
def host(load, once, attach):
    library = ctypes.CDLL(str(host_threads.library(once)))
    kernels = load("calls")
    driver = attach(kernels, "sm_90")

    def serve(client):
        """Launches a kernel, for which the fake driver runs `client` on the shared memory."""

        def launch(*args, **named):
            (state,) = driver.variables.values()
            client(ctypes.c_void_p.from_address(state))

        driver.LaunchKernel = launch
        kernels.keep_ticking[1, 1]()

    def run(threads, kind, n=0, data=None, out=None):
        pointers = [None if each is None else each.ctypes for each in (data, out)]
        serve(lambda memory: library.run(memory, threads, kind, n, *pointers))

    return SimpleNamespace(gpu=kernels.gpu, run=run, serve=serve)


def check_answers(host, n=1500):
    seen, out = [], np.full(n, -1, np.int32)
    host.gpu.handler("triple")(lambda value: seen.append(value) or 3 * value)
    host.gpu.handler("halve")(lambda value, negate: seen.append(value / 6) or value / 2)
    host.gpu.handler("mirror")(
        lambda p: seen.append(p["place"][1] / 3) or (p["tag"], (-p["place"][1], 0))
    )
    host.run(40, DIVERGENT, n, out)
    assert out.tolist() == list(range(0, 3 * n, 3)) and sorted(seen) == list(range(n))


def test_every_thread_gets_its_own_answer(host):
    check_answers(host)


@pytest.mark.parametrize("size", [0, 1, 208, 232, 233, 472, 20_001])
def test_strings_buffers_and_printing(host, capsys, size):
    notes, data = [], np.random.default_rng(0).integers(0, 256, size, np.uint8)
    host.gpu.handler("note")(lambda *args: notes.append(args))
    host.gpu.handler("reverse")(lambda buffer: buffer.reverse() or len(buffer) << 33)
    buffer, out = data.copy(), np.zeros(1, np.int64)
    host.run(1, EVERYTHING, size, buffer, out)
    assert notes == [("café", data.tobytes()), (None, b"")]
    assert buffer.tobytes() == data[::-1].tobytes() and out == size << 33
    assert capsys.readouterr() == (
        f"  -42|ab  |2.50|10000000000|z|4294967295|  7|%{os.linesep}",
        "to stderr\n",
    )


def test_failures_end_the_threads_and_reach_the_caller(host):
    with pytest.raises(host.gpu.Error, match="tick, which has no handler"):
        host.run(20, TICKING)
    host.gpu.handler("tick")(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        host.run(20, TICKING)
    once = iter([True])
    host.gpu.handler("tick")(lambda: next(once, False) and signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        host.run(20, TICKING)
    with pytest.raises(SystemExit, match="7"):
        host.run(20, EXIT, 7)
    check_answers(host, 100)


@pytest.mark.parametrize(
    ("result", "message"), [(2**31, "a value from"), (1.5, "an integer"), (None, "an integer")]
)
def test_a_result_is_checked(host, result, message):
    host.gpu.handler("triple")(lambda value: result)
    with pytest.raises(
        (TypeError, ValueError), match=f"result of host function triple expects {message}"
    ):
        host.run(1, DIVERGENT, 1, np.zeros(1, np.int32))


@pytest.mark.parametrize(
    ("result", "expected"), [(True, 1), (False, 0), (1, 1), (2, ValueError), ("yes", TypeError)]
)
def test_a_bool_result_is_one_checked_byte(result, expected):
    memory = ctypes.create_string_buffer(server.SIZE)
    finished = threading.Event()
    ask = HostFunction(
        "ask", {"number": 1 << 31, "params": [], "result": {"kind": "bool", "size": 1}}
    )
    host = server.Server(ctypes.addressof(memory), [ask], {"ask": lambda: result})
    struct.pack_into("<B7xII", memory, server.PORTS, 0xFF, ask.number, 0)
    memory[0] = 1
    if isinstance(expected, int):
        host.serve(finished, finished.set)
        assert struct.unpack_from("<B3xI", memory, server.PORTS) == (expected, server.ANSWERED)
    else:
        with pytest.raises(expected, match="the result of host function ask"):
            host.serve(finished, finished.set)


def test_the_collector_is_paused_until_the_last_launch_of_any_wheel_ends(host, load, attach):
    first_runs, second_runs, first_ended = (threading.Event() for _ in range(3))
    seen = []

    def first(memory):
        first_runs.set()
        second_runs.wait()

    def second(*args, **named):
        second_runs.set()
        first_ended.wait()
        seen.append(gc.isenabled())

    other = load("host_calls_sample", "kernels")
    launch_other = other.gpu.kernels[next(iter(other.gpu.kernels))]
    attach(other, "gfx942").LaunchKernel = second
    thread = threading.Thread(target=lambda: (host.serve(first), first_ended.set()))
    thread.start()
    first_runs.wait()
    launch_other[1, 1](*[0] * launch_other.param_count)
    thread.join()
    assert seen == [False] and gc.isenabled()


def test_a_launch_that_gets_no_thread_fails_and_does_not_hang(host, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(RuntimeError, match="new thread"):
        host.serve(print)


def test_only_declared_functions_take_a_handler(host):
    with pytest.raises(ValueError, match="declares no host function 'other'"):
        host.gpu.handler("other")


@pytest.mark.parametrize(
    ("number", "length", "data", "message"),
    [
        (99, 0, b"", "its module lacks"),
        (server.WRITE, 4000, b"", "chunk of 4000"),
        (server.WRITE, 16, struct.pack("QQ", 1, 2**60), "shorter than it claims"),
        (server.WRITE, 16, struct.pack("QQ", 9, 0), "stream 9"),
        (server.NEXT_CHUNK, 0, b"", "more of a reply"),
    ],
)
def test_the_host_trusts_nothing(host, number, length, data, message):
    def client(address):
        memory = (ctypes.c_char * server.SIZE).from_address(address.value)
        struct.pack_into(f"<8xII{len(data)}s", memory, server.PORTS, number, length, data)
        memory[0] = 1
        while memory[server.PORTS + server.INBOX_AT] == b"\0":
            time.sleep(0.001)

    with pytest.raises(host.gpu.Error, match=message):
        host.serve(client)


@pytest.mark.parametrize("form", [b"%n", b"%s", b"%d %d", b"%f", b"%999999999d", b"%"])
def test_a_format_cannot_reach_past_its_arguments(form):
    with pytest.raises(Error, match="in the format"):
        printf.render(form, messages.Reader(struct.pack("QQ", ord("i"), 5)))


def test_output_goes_through_pythons_streams(host, monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    host.gpu.handler("note")(lambda *args: None)
    host.gpu.handler("reverse")(len)
    host.run(1, EVERYTHING, 0, np.zeros(0, np.uint8), np.zeros(1, np.int64))
    assert sys.stderr.getvalue() == "to stderr\n"


def test_settings_and_declarations_are_checked(refused):
    assert "needs rpc = true" in refused({"k.cu": projects.SELFTEST_KERNELS / "calls.cu"})
    assert "none of its sources defines" in refused(module="program = true")
    assert "must return its value" in refused(
        {"k.cu": "__device__ int main() {}"}, "program = true"
    )
    declare = "#include <gpu_build/rpc.h>\nGPU_HOST_FUNCTION(void, f, {0} x);\n__global__ void k_{0}() {{ f(1); }}"
    assert "different signatures" in refused(
        {f"{t}.cu": declare.format(t) for t in ("int", "float")}, "rpc = true"
    )


def test_linked_sources_share_one_channel(compiled):
    source = "#include <gpu_build/rpc.h>\nGPU_HOST_FUNCTION(int, f, int x);\n__global__ void {}(int* o) {{ *o = f(1); }}"
    module = compiled(
        {f"{name}.cu": source.format(name) for name in "ab"},
        "rpc = true\nlink = true",
        targets="sm_90 gfx942",
    )
    assert all(image.rpc for image in module.manifest.images) and list(
        module.manifest.host_functions
    ) == ["f"]


@pytest.mark.no_gpu
def test_a_program_without_a_gpu_gives_one_message(site):
    env = {"PYTHONPATH": site("echo")}
    done = projects.run(sys.executable, "-m", "echo.kernels", env=env, check=False)
    assert done.returncode == 1 and "needs a GPU" in done.stderr and done.stderr.count("\n") == 1
