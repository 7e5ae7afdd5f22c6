"""The real client header, compiled for host threads, against the real server."""

import ctypes
import importlib
import io
import os
import signal
import struct
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from gpu_build_backend.templates.runtime import Error, printf, rpc
from support import projects
from support.projects import KERNELS, ROOT

HARNESS = """
#include "calls.cu"
#include <vector>

struct Work { int kind, first, step, n; void* data; long long* out; };

static void* work(void* raw) {
  const Work& w = *(Work*)raw;
  if (w.kind == 0) for (int i = w.first; i < w.n; i += w.step) call_divergently(i, (int*)w.data);
  if (w.kind == 1) send_everything((char*)w.data, w.n, w.out);
  if (w.kind == 2) for (int i = 0; i < 10000000; ++i) tick();
  if (w.kind == 3) gpu::exit(w.n);
  return nullptr;
}

extern "C" void run(unsigned char* shared, int count, int kind, int n, void* data, long long* out) {
  gpu_build_rpc = {shared};
  std::vector<Work> works;
  std::vector<pthread_t> threads(count);
  for (int i = 0; i < count; ++i) works.push_back({kind, i, count, n, data, out});
  for (int i = 0; i < count; ++i) pthread_create(&threads[i], nullptr, work, &works[i]);
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
}
"""
DIVERGENT, EVERYTHING, TICKING, EXIT = range(4)


@pytest.fixture
def host(load, once):
    def compile_harness(out):
        flags = ["-std=c++17", "-O2", "-shared", "-fPIC", "-pthread", "-DGPU_BUILD_RPC"]
        includes = [f"-I{KERNELS}", f"-I{ROOT / 'templates/include'}"]
        projects.run(
            "g++", *flags, *includes, "-xc++", "-", "-o", out / "harness.so", input=HARNESS
        )

    library = ctypes.CDLL(str(once("harness", compile_harness) / "harness.so"))
    gpu, memory = load("calls").gpu, ctypes.create_string_buffer(rpc.SIZE)
    module = importlib.import_module(f"{type(gpu).__module__}.rpc")
    server = module.Server(
        ctypes.addressof(memory), gpu._loader.manifest["host_functions"], gpu._loader.handlers
    )

    def serve(client):
        finished = threading.Event()
        server.serve(finished, threading.Thread(target=lambda: (client(), finished.set())).start)

    def run(threads, kind, n=0, data=None, out=None):
        pointers = [(each is not None and each.ctypes) or None for each in (data, out)]
        serve(lambda: library.run(memory, threads, kind, n, *pointers))

    return SimpleNamespace(gpu=gpu, run=run, serve=serve, memory=memory)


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
        "  -42|ab  |2.50|10000000000|z|4294967295|  7|%\n",
        "to stderr\n",
    )


def test_failures_end_the_threads_and_reach_the_caller(host):
    with pytest.raises(host.gpu.Error, match="tick, which has no handler"):
        host.run(20, TICKING)
    host.gpu.handler("tick")(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        host.run(20, TICKING)
    once = iter([True])
    host.gpu.handler("tick")(lambda: next(once, False) and os.kill(os.getpid(), signal.SIGINT))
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
    memory, finished = ctypes.create_string_buffer(rpc.SIZE), threading.Event()
    functions = {"ask": {"number": 1 << 31, "params": [], "result": {"kind": "bool", "size": 1}}}
    server = rpc.Server(ctypes.addressof(memory), functions, {"ask": lambda: result})
    struct.pack_into("<B7xII", memory, rpc.PORTS, 0xFF, 1 << 31, 0)
    memory[0] = 1
    if isinstance(expected, int):
        server.serve(finished, finished.set)
        assert struct.unpack_from("<B3xI", memory, rpc.PORTS) == (expected, rpc.ANSWERED)
    else:
        with pytest.raises(expected, match="the result of host function ask"):
            server.serve(finished, finished.set)


def test_only_declared_functions_take_a_handler(host):
    with pytest.raises(ValueError, match="declares no host function 'other'"):
        host.gpu.handler("other")


@pytest.mark.parametrize(
    ("number", "length", "data", "message"),
    [
        (99, 0, b"", "its module lacks"),
        (rpc.WRITE, 4000, b"", "chunk of 4000"),
        (rpc.WRITE, 16, struct.pack("QQ", 1, 2**60), "shorter than it claims"),
        (rpc.WRITE, 16, struct.pack("QQ", 9, 0), "stream 9"),
        (rpc.NEXT_CHUNK, 0, b"", "more of a reply"),
    ],
)
def test_the_host_trusts_nothing(host, number, length, data, message):
    struct.pack_into(f"<8xII{len(data)}s", host.memory, rpc.PORTS, number, length, data)
    host.memory[0] = 1
    with pytest.raises(host.gpu.Error, match=message):
        host.serve(lambda: None)


@pytest.mark.parametrize("form", [b"%n", b"%s", b"%d %d", b"%f", b"%999999999d", b"%"])
def test_a_format_cannot_reach_past_its_arguments(form):
    with pytest.raises(Error, match="in the format"):
        printf.render(form, rpc.Reader(struct.pack("QQ", ord("i"), 5)))


def test_output_goes_through_pythons_streams(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    rpc._write(1, "é".encode())
    assert sys.stdout.getvalue() == "é"


def test_settings_and_declarations_are_checked(refused):
    assert "needs rpc = true" in refused({"k.cu": KERNELS / "calls.cu"})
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
    commands = [("-m", "echo.kernels"), ("-m", "gpu_build_backend", "run", KERNELS / "echo.cu")]
    for command in commands:
        done = projects.run(sys.executable, *command, env={"PYTHONPATH": site("echo")}, check=False)
        assert (
            done.returncode == 1 and "needs a GPU" in done.stderr and done.stderr.count("\n") == 1
        )
