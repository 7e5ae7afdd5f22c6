"""The cache that machines share. Every store here is on loopback, and every client has its keys."""

import base64
import contextlib
import http.server
import json
import lzma
import os
import re
import shutil
import socket
import threading
import time

import msgspec
import pytest
from support import projects, servers, sources
from support.servers import LOOPBACK

from gpu_build_backend import pipeline
from gpu_build_backend.config import load, overrides
from gpu_build_backend.engine import cache, places, store, store_clients
from gpu_build_backend.engine.job import Result
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.packaging import watched

SECRET = "s3cr3t"


class Handler(http.server.BaseHTTPRequestHandler):
    """Keeps what is put. That is all of HTTP's, Google's and Azure's protocols that a cache uses."""

    def do_HEAD(self):
        self.answer(with_body=False)

    def do_GET(self):
        self.answer(with_body=True)

    def do_PUT(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        if self.admits():
            self.server.objects[self.path.partition("?")[0]] = data
            self.reply(201)

    def answer(self, with_body):
        if self.admits():
            data = self.server.objects.get(self.path.partition("?")[0])
            self.reply(404 if data is None else 200, data or b"", with_body)

    def admits(self):
        self.server.requests.append((self.command, self.path, self.headers["Authorization"]))
        self.server.before()
        if self.server.status:
            quoted = f"{self.path} {self.headers} {SECRET}".encode()
            self.reply(self.server.status, quoted, self.command != "HEAD")
        return not self.server.status

    def reply(self, status, data=b"", with_body=True):
        with contextlib.suppress(OSError):
            self.send_response(status)
            if self.server.chunked:
                self.send_header("Transfer-Encoding", "chunked")
                chunks = [*filter(None, [data[:9], data[9:]]), b""]
                data = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
            else:
                self.send_header("Content-Length", str(len(data)))
            if self.server.moved_to:
                self.send_header("Location", self.server.moved_to + self.path)
            self.send_header("ETag", '"1"')
            self.send_header("Last-Modified", self.date_time_string())
            self.end_headers()
            self.wfile.write(data if with_body else b"")

    def log_message(self, *_):
        pass


class Web(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__((LOOPBACK, 0), Handler)
        self.place = f"{LOOPBACK}:{self.server_port}"
        self.url = f"http://{self.place}/cache"
        self.objects = {}
        self.requests = []
        self.status = None  # of every answer
        self.before = lambda: None
        self.chunked = False
        self.moved_to = None

    def count(self, method):
        return sum(each[0] == method for each in self.requests)


@contextlib.contextmanager
def serving():
    with Web() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def web():
    with serving() as server:
        yield server


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Gives the settings of a machine with an empty cache."""
    monkeypatch.delenv("GPU_BUILD_CACHE_DIR")
    folders = (tmp_path / f"cache{number}" for number in range(100))

    def get(url, write=False):
        values = {"remote-cache": url, "remote-cache-write": write, "cache-dir": next(folders)}
        return {f"gpu-build.{name}": str(value) for name, value in values.items()}

    return get


@pytest.fixture
def built(compiled, capfd):
    """Gives a build's image, the jobs that it compiled, and its warnings."""

    def get(settings, files=None):
        capfd.readouterr()
        image = compiled(files, settings=settings).data("sm_90")
        log = capfd.readouterr().err
        assert SECRET not in log
        return image, sources.jobs_in(log), [line for line in log.split("\n") if "warning" in line]

    return get


@pytest.mark.needs("weed")
def test_two_builds_share_a_real_s3_server(tmp_path, backend, bare_path):
    folder = projects.make(tmp_path / "p", sources.numbered(3))
    toml = (folder / "pyproject.toml").read_text()
    requirement = f"gpu-build-backend[remote-cache] @ {backend['wheel']}"
    projects.write(folder, {"pyproject.toml": toml.replace("gpu-build-backend", requirement)})
    with servers.s3(tmp_path) as (writer, reader):
        shared = {"GPU_BUILD_REMOTE_CACHE": "s3://cache/kernels"}
        writes = shared | {"GPU_BUILD_REMOTE_CACHE_WRITE": "on"}
        refused = sources.build(folder, tmp_path / "refused", **writes, **reader)
        first = sources.build(folder, tmp_path / "first", **writes, **writer)
        second = sources.build(folder, tmp_path / "second", True, **shared, **reader, **bare_path)
    assert refused.log.count("gpu-build: warning") == 1 and "cannot be written" in refused.log
    assert len(first.jobs) == 3 and "gpu-build: warning" not in first.log + second.log
    assert second.jobs == [] and second.files == first.files
    assert second.installed("obstore") and not second.installed(*sources.COMPILERS)
    assert "-secret" not in refused.log + first.log + second.log


@pytest.mark.needs("g++")
@pytest.mark.needs("rustc")
def test_every_language_and_the_launcher_come_from_the_store(tmp_path, capfd, monkeypatch):
    folder = sources.every_language(tmp_path / "p")
    monkeypatch.setenv("GPU_BUILD_LAUNCHER", "native")
    pipeline.build(load.load(folder))
    monkeypatch.setenv("GPU_BUILD_REMOTE_CACHE", str(tmp_path / "store"))
    # What this machine has already is shared too.
    first = pipeline.build(load.load(folder, {"gpu-build.remote-cache-write": "on"}))
    capfd.readouterr()
    monkeypatch.setenv("GPU_BUILD_CACHE_DIR", str(tmp_path / "empty"))
    project = load.load(folder)
    assert pipeline.requirements(project) == ["obstore>=0.12"]
    assert pipeline.build(project).files("demo") == first.files("demo")
    assert sources.jobs_in(capfd.readouterr().err) == []


def google(web):
    account = dict.fromkeys(["client_email", "private_key", "private_key_id"], "")
    account |= {"gcs_base_url": f"http://{web.place}", "disable_oauth": True}
    hosts = dict.fromkeys(["GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"], web.place)
    return "gs://bucket/cache", hosts | {"GOOGLE_SERVICE_ACCOUNT_KEY": json.dumps(account)}


def azure(web):
    return "az://container/cache", {
        "AZURE_STORAGE_ENDPOINT": f"http://{web.place}",
        "AZURE_MSI_ENDPOINT": f"http://{web.place}",
        "AZURE_STORAGE_ACCOUNT_NAME": "account",
        "AZURE_STORAGE_ACCOUNT_KEY": base64.b64encode(SECRET.encode()).decode(),
    }


def amazon(web):
    return "s3://bucket/cache", servers.aws(f"http://{web.place}", SECRET)


def with_password(web):
    return f"http://me:{SECRET}@{web.place}/cache?token={SECRET}", {}


@pytest.fixture(params=[google, azure, amazon, with_password])
def each_url(request, web, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "GOOGLE_")):
            monkeypatch.delenv(name)
    url, variables = request.param(web)
    # A request for any other host would end here too.
    variables |= dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY"], f"http://{web.place}")
    variables["NO_PROXY"] = LOOPBACK
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return url


def test_each_kind_of_store(each_url, web, machine, built):
    image, jobs, warnings = built(machine(each_url, write=True))
    assert (jobs, warnings) == (["k.cu sm_90"], []) and web.objects
    assert built(machine(each_url)) == (image, [], [])


@pytest.mark.parametrize("status", [401, 403, 500])
def test_a_store_that_refuses_costs_one_warning_without_credentials(each_url, web, capfd, status):
    web.status = status
    with contextlib.closing(store.Store(store.Address(each_url, writable=True))) as shared:
        assert not shared.existing("abc") and not list(shared.fetch("def"))
        shared.put("g", b"value")
        assert shared.flush() == 0
    (warning,) = capfd.readouterr().err.splitlines()
    assert web.requests and "the remote cache" in warning and SECRET not in warning


def test_a_password_and_a_token_reach_the_server(web, machine, built):
    built(machine(with_password(web)[0], write=True))
    login = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
    assert {(path.partition("?")[2], header) for _, path, header in web.requests} == {
        (f"token={SECRET}", login)
    }


def test_a_server_may_reply_in_chunks(web, machine, built):
    web.chunked = True
    image, _, warnings = built(machine(web.url, write=True))
    assert warnings == [] and built(machine(web.url)) == (image, [], [])
    with contextlib.closing(store.Store(store.Address(web.url))) as shared:
        keys = {path.rpartition("/")[2] for path in web.objects}
        assert shared.existing([*keys, "absent"]) == keys


@pytest.mark.parametrize(
    "host",
    [
        "abc.execute-api.us-east-1.amazonaws.com",
        "bucket.s3.us-east-1.amazonaws.com",
        "account.blob.core.windows.net",
        "account.r2.cloudflarestorage.com",
    ],
)
def test_only_the_scheme_says_what_kind_of_store_it_is(host):
    # Making a client sends no request.
    client = store_clients.for_url(f"https://{host}/cache", writable=False)
    assert isinstance(client, store_clients.Web)


def test_another_server_gets_a_redirected_request_without_the_password(web):
    with serving() as other:
        web.status, web.moved_to = 307, f"http://{other.place}"
        client = store_clients.for_url(with_password(web)[0], writable=True)
        client.put("name", b"value")
        client.head("name")
        assert b"".join(client.get("name")) == b"value"
    seen = [(method, login) for method, _, login in other.requests]
    assert seen == [("PUT", None), ("HEAD", None), ("GET", None)]


def paths_in(folder):
    """Returns the absolute paths that a store's entries hold, also in compressed images."""
    values = [cache.unsealed(path.name, path.read_bytes()) for path in folder.glob("objects/*")]
    values = [lzma.decompress(each) if each.startswith(b"\xfd7zXZ") else each for each in values]
    return re.findall(rb"(?<![\w}./+-])/(?:tmp|home|root|usr|opt|var)/[\w./-]+", b" ".join(values))


@pytest.mark.parametrize(
    ("keys", "target"),
    [("", "gfx942"), pytest.param('compiler = "nvcc"', "sm_90", marks=pytest.mark.needs("g++"))],
)
def test_entries_hold_no_path_and_outside_files_are_still_checked(
    tmp_path, monkeypatch, keys, target
):
    # Only the compiler can tell that these lead to the header.
    keys += f'\nhip-flags = "-Xclang -internal-isystem -Xclang {tmp_path}/inc"'
    wrapper = tmp_path / "bin/g++"
    script = f'#!/bin/sh\nexec {shutil.which("g++")} -isystem{tmp_path}/inc "$@"\n'
    projects.write(tmp_path, {"bin/g++": script, "inc/v.h": "#warning old\n#define VALUE 3"})
    wrapper.chmod(0o755)
    monkeypatch.setenv("NVCC_CCBIN", str(wrapper))
    source = "#include <v.h>\n__global__ void k(int* o) { *o = VALUE; }"
    folder = projects.make(tmp_path / "p", {"k.cu": source}, keys, targets=target)
    env = {"GPU_BUILD_REMOTE_CACHE": tmp_path / "store", "GPU_BUILD_REMOTE_CACHE_WRITE": "on"}

    def jobs():
        log = projects.run(*sources.BUILD, folder, env=env | {"GPU_BUILD_CACHE": "off"}).stderr
        return len(sources.jobs_in(log))

    assert [jobs(), jobs()] == [1, 0]
    assert paths_in(tmp_path / "store") == []
    projects.write(tmp_path, {"inc/v.h": "#define VALUE 4"})
    assert jobs() == 1


def test_an_image_that_holds_a_path_stays_on_this_machine(tmp_path, machine, built):
    header = "__global__ void k(const char** o) { *o = __FILE__; }"
    projects.write(tmp_path, {"inc/k.h": header})
    settings = machine(tmp_path / "store", write=True)
    for expected in (["k.cu sm_90"], []):
        image, jobs, _ = built(settings, {"k.cu": f'#include "{tmp_path}/inc/k.h"'})
        assert jobs == expected and bytes(tmp_path) in image
    assert not list(tmp_path.glob("store/objects/*"))


def test_each_machine_checks_the_headers_of_its_own_compiler():
    writer = {b"{home}": b"/home/a", b"{program0}": b"/home/a/conda"}
    reader = {b"{home}": b"/home/b", b"{program0}": b"/opt/conda"}
    name = places.name_of(b"/home/a/conda/include/v.h", writer)
    assert places.path_of(name, reader) == b"/opt/conda/include/v.h"


def test_it_is_read_only_and_behind_the_local_cache(web, machine, built):
    settings = machine(web.url)
    built(settings)
    assert web.count("GET") and not web.objects
    web.requests.clear()
    assert built(settings)[1] == [] and not web.requests


def test_asking_what_to_install_downloads_only_what_saves_a_compiler(tmp_path, web, machine, built):
    built(machine(web.url, write=True), sources.numbered(3))
    web.requests.clear()
    grown = projects.make(tmp_path / "grown", sources.numbered(4))
    assert any(
        "nvrtc" in each for each in pipeline.requirements(load.load(grown, machine(web.url)))
    )
    assert (web.count("HEAD"), web.count("GET")) == (4, 0)

    project = load.load(projects.make(tmp_path / "same", sources.numbered(3)), machine(web.url))
    assert pipeline.requirements(project) == ["obstore>=0.12"]
    pipeline.build(project)
    assert web.count("GET") == len(web.objects)  # each once


def test_look_ups_run_side_by_side(web):
    web.before = threading.Barrier(16, timeout=8).wait
    web.objects = {f"/cache/objects/{number}": b"entry" for number in range(16)}
    with contextlib.closing(store.Store(store.Address(web.url))) as shared:
        assert len(shared.existing(map(str, range(16)))) == 16


def resealed(value):
    return lambda entries: {key: cache.sealed(key, value) for key in entries}


DAMAGE = {
    "cut": lambda entries: {key: entry[:-1] for key, entry in entries.items()},
    "empty": lambda entries: dict.fromkeys(entries, b""),
    "swapped": lambda entries: dict(zip(entries, reversed(entries.values()), strict=True)),
    "no result": resealed(b"sealed, and something else"),
    "a path": resealed(msgspec.msgpack.encode(Result(files={"../up": b""}))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_entries_are_built_again_and_mended(tmp_path, machine, built, damage):
    url = tmp_path / "store"
    image, jobs, _ = built(machine(url, write=True))
    entries = {path.name: path.read_bytes() for path in (url / "objects").iterdir()}
    assert len(entries) == 2  # the result, and the compressed image
    projects.write(url / "objects", DAMAGE[damage](entries))
    project = load.load(projects.make(tmp_path / "p"), machine(url))
    assert any("nvrtc" in each for each in pipeline.requirements(project))
    again, rebuilt, (warning,) = built(machine(url, write=True))
    assert (again, rebuilt) == (image, jobs) and "damaged" in warning
    assert built(machine(url)) == (image, [], [])


@pytest.mark.parametrize(("listens", "cause"), [(False, "connection refused"), (True, "too slow")])
def test_a_store_that_is_down_or_silent(machine, built, monkeypatch, listens, cause):
    monkeypatch.setattr(store, "PATIENCE_SECONDS", 1 if listens else 10)
    with socket.socket() as port:
        port.bind((LOOPBACK, 0))
        if listens:
            port.listen()
        url = f"http://me:{SECRET}@{LOOPBACK}:{port.getsockname()[1]}/{SECRET}"
        _, jobs, (warning,) = built(machine(url, write=True))
    assert jobs == ["k.cu sm_90"] and cause in warning


def test_a_store_that_crawls_is_given_up(web, monkeypatch, capfd):
    monkeypatch.setattr(store, "PATIENCE_SECONDS", 1)
    one_at_a_time = threading.Lock()

    def crawl():
        with one_at_a_time:
            time.sleep(0.2)

    web.before = crawl
    with contextlib.closing(store.Store(store.Address(web.url))) as shared:
        shared.existing(map(str, range(1000)))
    assert "too slow" in capfd.readouterr().err and len(web.requests) < 100


def test_a_failed_build_shares_what_it_finished(web, machine, refused, built):
    settings = machine(web.url, write=True) | {"gpu-build.jobs": "1"}
    refused({"k.cu": projects.SAXPY, "z.cu": "faulty"}, settings=settings)
    assert built(machine(web.url))[1] == []


@pytest.mark.parametrize(
    "url",
    [
        "relative/folder",
        f"ftp://me:{SECRET}@{LOOPBACK}/cache",
        f"s3://key:{SECRET}@bucket/cache",
        f"http://me:1/{SECRET}@{LOOPBACK}/cache",
        f"http://me:{SECRET}/cache",
    ],
)
def test_a_malformed_address_is_not_shown(url):
    with pytest.raises(BuildError, match="s3://bucket/folder") as caught:
        overrides.run_settings({"remote-cache": url})
    assert SECRET not in str(caught.value)


def test_an_address_in_place_of_the_switch_is_not_shown():
    with pytest.raises(BuildError, match=r"must be on or off\.$"):
        overrides.run_settings({"remote-cache-write": f"http://me:{SECRET}@{LOOPBACK}"})


def test_a_folder_that_is_not_there(tmp_path, machine, built):
    (warning,) = built(machine(tmp_path / "unmounted"))[2]
    assert "unmounted cannot be read" in warning and not (tmp_path / "unmounted").exists()


def test_an_editable_install_records_no_other_machine(tmp_path, web, machine, monkeypatch):
    monkeypatch.delenv("GPU_BUILD_LAUNCHER")
    state = watched.build(projects.make(tmp_path / "p"), machine(with_password(web)[0])).state
    assert list(state["settings"]) == ["gpu-build.cache-dir"]
