import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import projects
from support.projects import SAXPY
from support.servers import wait_for
from support.sources import BUILD, IR, PTX, SLOW, jobs_in

from gpu_build_backend.engine import limits
from gpu_build_backend.engine.cache import Cache, key_of
from gpu_build_backend.model.options import Options

FILES = {
    "a.cu": '#include "inc/a.h"\n__global__ void a(int* o) { *o = VALUE; }',
    "inc/a.h": '#include "../b.h"',
    "b.h": "#define VALUE 1",
    "k.cu": SAXPY,
}


def compiled_jobs(folder, cache, *flags):
    log = projects.run(*BUILD, folder, *flags, env={"GPU_BUILD_CACHE_DIR": cache}).stderr
    return jobs_in(log)


def compiled_sources(folder, cache, *flags):
    return [job.split()[0] for job in compiled_jobs(folder, cache, *flags)]


def test_the_key_is_contents_and_options(tmp_path):
    first, second = (projects.make(tmp_path / name, FILES) for name in ("one", "two"))
    cache = tmp_path / "cache"
    assert compiled_sources(first, cache) == ["a.cu", "k.cu"]
    assert compiled_sources(second, cache) == []
    status = (second / "b.h").stat()
    projects.write(second, {"b.h": "#define VALUE 2"})
    os.utime(second / "b.h", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert compiled_sources(second, cache) == ["a.cu"]
    assert compiled_sources(second, cache, "-C", "gpu-build.cache=off") == ["a.cu", "k.cu"]
    assert compiled_sources(projects.make(first, FILES, "fast-math = true"), cache) == [
        "a.cu",
        "k.cu",
    ]


@pytest.fixture(scope="module")
def every_route(once):
    """Gives a project with each way from a language to a vendor, and a cache that holds it."""

    def make(folder, module=""):
        files = {"k.cu": SAXPY, "i.ll": IR, "p.ptx": PTX}
        return projects.make(folder, files, module, targets="sm_90 gfx942")

    return make, once("every-route", lambda out: compiled_jobs(make(out / "p"), out / "cache"))


@pytest.mark.parametrize(
    ("option", "jobs"),
    [
        ('hip-flags = "-DVALUE"', "i.ll gfx942, k.cu gfx942"),
        ('cuda-flags = "-DVALUE"', "k.cu gfx942, k.cu sm_90"),
        ('cuda-flags = "--extra-device-vectorization"', "k.cu sm_90"),
        ('ptxas-flags = "-O1"', "i.ll sm_90, k.cu sm_90, p.ptx sm_90"),
        ('ptx-version = "8.4"', "i.ll sm_90"),
        ("defines = { VALUE = 2 }", "k.cu gfx942, k.cu sm_90"),
    ],
)
def test_an_option_recompiles_only_the_jobs_that_read_it(every_route, tmp_path, option, jobs):
    make, filled = every_route
    assert ", ".join(compiled_jobs(make(tmp_path, option), filled / "cache")) == jobs


def test_a_tool_cannot_read_an_option_that_its_key_lacks():
    options = Options.of_selection(Options(std=20, fast_math=True).select(["std"]))
    assert options.std == 20
    with pytest.raises(AttributeError, match="fast_math"):
        print(options.fast_math)


def test_damaged_and_unusable_caches_cost_only_time(tmp_path):
    folder, cache = projects.make(tmp_path / "p"), tmp_path / "cache"
    compiled_sources(folder, cache)
    for entry in (cache / "objects").iterdir():
        entry.write_bytes(entry.read_bytes()[:-1])
    assert [compiled_sources(folder, cache) for _ in range(2)] == [["k.cu"], []]
    assert compiled_sources(folder, folder / "k.cu/not-a-folder") == ["k.cu"]


def test_a_full_disk_leaves_no_partial_entry(tmp_path, monkeypatch):
    def fill_up(path, data):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    Cache(tmp_path).put(key_of(1), b"value")
    assert not list((tmp_path / "objects").iterdir())


def test_simultaneous_builds(tmp_path):
    env = os.environ | {"GPU_BUILD_CACHE_DIR": str(tmp_path / "cache")}
    folder = projects.make(tmp_path / "p", FILES)
    builds = [
        subprocess.Popen([*BUILD, folder, "--json"], env=env, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    assert len({build.communicate()[0] for build in builds}) == 1
    assert [build.returncode for build in builds] == [0] * 3


def test_the_least_recently_used_go_first_and_only_ours(tmp_path):
    cache = Cache(tmp_path, limit=2500)
    for index in range(4):
        cache.put(key_of(index), bytes(1000))
        os.utime(tmp_path / "objects" / key_of(index), (index, index))
    foreign = projects.write(tmp_path / "objects", {"notes.txt": "mine"}) / "notes.txt"
    cache.get(key_of(0))
    cache.trim()
    assert [index for index in range(4) if cache.get(key_of(index))] == [0, 3]
    cache.clear()
    assert list((tmp_path / "objects").iterdir()) == [foreign]


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/memory.max": "max"}, 8),
        ("0::/a/b", {"a/cpu.max": "250000 100000"}, 3),
        ("0::/", {"memory.max": str(2 << 30)}, 2),
        ("0::/", {"memory.max": "1000"}, 1),
        (
            "3:cpu,cpuacct:/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "400000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            4,
        ),
    ],
)
def test_jobs_are_bounded_by_the_container(tmp_path, monkeypatch, own, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8))
    monkeypatch.setattr(os, "sysconf", lambda name: 1 << 20)
    assert limits.default_jobs(projects.write(tmp_path, files), own) == expected


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture
def slow_build(tmp_path):
    with subprocess.Popen(
        [*BUILD, projects.make(tmp_path / "p", {"k.cu": SLOW})],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        # A shell's background job ignores SIGINT, and its children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as build:
        yield build
        build.kill()


@pytest.mark.needs("pgrep")
@pytest.mark.parametrize(
    ("victim", "number", "message"),
    [
        ("build", signal.SIGINT, "interrupted"),
        ("worker", signal.SIGKILL, "GPU_BUILD_JOBS=1"),
        ("build", signal.SIGKILL, ""),
    ],
)
def test_a_stopped_build_leaves_no_process(slow_build, victim, number, message):
    def find_workers():
        assert slow_build.poll() is None
        command = ("pgrep", "-P", slow_build.pid, "-f", "worker")
        return projects.run(*command, check=False).stdout.split()

    workers = wait_for(find_workers)
    time.sleep(0.5)
    os.kill(slow_build.pid if victim == "build" else int(workers[0]), number)
    log = slow_build.communicate(timeout=30)[1]
    assert message in log and "Traceback" not in log and slow_build.returncode
    wait_for(lambda: not any(map(alive, workers)))
