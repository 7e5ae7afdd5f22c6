import functools
import json
import operator
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from support import projects

from gpu_build_backend import shim
from gpu_build_backend.cli import doctor, main


@pytest.fixture
def command(capfd):
    def run(*args, status=0):
        """Runs both forms of the report, and gives the JSON and the text."""
        outputs = []
        for flags in (["--json"], []):
            assert main([*map(str, args), *flags]) == status
            outputs.append(capfd.readouterr().out)
        return json.loads(outputs[0]), outputs[1]

    return run


def test_init_makes_a_project_that_builds_and_runs(tmp_path):
    assert main(["init", str(tmp_path / "3 Café")]) == 0
    site = projects.install(
        projects.build(tmp_path / "3 Café", settings={"gpu-build.targets": "sm_90"}),
        tmp_path / "site",
    )
    assert "scale(int n, float factor" in projects.run_package("gpu_3_cafe", site).stdout


@pytest.mark.parametrize("origin", ["wheel", "git", "unknown"])
def test_init_names_the_place_that_the_backend_came_from(backend, tmp_path, origin):
    pip = (
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
    )
    projects.run(*pip, "--target", tmp_path / "site", backend.get(origin, backend["wheel"]))
    if origin == "unknown":
        next(tmp_path.glob("site/*/direct_url.json")).unlink()
    env = {"PYTHONPATH": tmp_path / "site", "XDG_DATA_HOME": tmp_path / "data"}
    projects.run(sys.executable, "-P", "-m", "gpu_build_backend", "init", tmp_path / "p", env=env)
    document = tomllib.loads((tmp_path / "p/pyproject.toml").read_text())
    (requirement,) = document["build-system"]["requires"]
    place = backend.get(origin, (tmp_path / "data").as_uri())
    assert requirement.startswith(f"gpu-build-backend @ {place}")
    projects.run(*pip, "--target", tmp_path / "again", requirement)
    assert (tmp_path / "again/gpu_build_backend/templates/wheel/editable/builds.py").exists()


def test_init_advises_an_existing_project_and_changes_nothing(command, tmp_path):
    toml = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n[project]\nname = "My.Lib"\n'
    projects.write(tmp_path, {"pyproject.toml": toml, "gpu/a.cu": "", ".venv/b.cu": ""})
    advice = tomllib.loads(command("init", tmp_path)[1])
    inner, backend = advice["build-system"]["requires"]
    assert inner == "hatchling" and backend.startswith("gpu-build-backend @ file://")
    assert advice["tool"]["gpu-build"]["backend"] == "hatchling.build"
    assert advice["tool"]["gpu-build"]["modules"] == {"my_lib.kernels": {"sources": ["gpu/*.cu"]}}
    assert (tmp_path / "pyproject.toml").read_text() == toml


def test_build_writes_stubs_and_headers_that_a_wheel_tolerates(command, tmp_path):
    folder = projects.make(tmp_path / "p", module='c-header = "k.h"')
    report, text = command(
        "build", folder, "--stubs", "--headers", tmp_path / "h", "--targets", "8.0"
    )
    assert [Path(path).name for path in report["written"]] == ["kernels.pyi", "k.h", "gpu_build.h"]
    assert (
        list(report["modules"][0]["bytes_by_target"]) == ["sm_80"]
        and "demo.kernels.saxpy(int n" in text
    )
    site = projects.install(projects.build(folder), tmp_path / "site")
    assert (site / "demo/kernels/__init__.pyi").read_text() == (
        folder / "src/demo/kernels.pyi"
    ).read_text()


def test_inspect_a_wheel_an_installed_module_and_images(
    command, wheel, site, tmp_path, monkeypatch
):
    report, text = command("inspect", wheel("gpus_only"), "--extract", tmp_path)
    (module,) = report["modules"]
    assert (
        module["kernels"]["saxpy"]["param_count"] == 4
        and "saxpy(int n, float a, const float* x, float* y)" in text
    )
    assert (module["kernels"]["saxpy"]["writes"], module["kernels"]["saxpy"]["effects"]) == (
        ["y"],
        [],
    )
    assert ["saxpy", "y", "-"] in map(str.split, text.splitlines())
    assert module["covered"]["RTX4090"] == ["sm_80"] and module["not_covered"] == ["V100", "MI100"]
    monkeypatch.syspath_prepend(site("gpus_only"))
    assert (
        command("inspect", "gpus_only.kernels")[0]["modules"] == [module]
        and "gpus_only" not in sys.modules
    )
    for path, image in zip(report["extracted"], module["images"], strict=True):
        (alone,) = command("inspect", path)[0]["modules"][0]["images"]
        assert (alone["target"], alone["sha256"]) == (image["target"], image["sha256"])
        command("verify", path)
    assert "neither a file nor" in command("inspect", "absent", status=1)[0]["error"]


def edited(site, folder, old, new):
    path = Path(shutil.copytree(site("gpus_only"), folder)) / "gpus_only/kernels/manifest.json"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path.parent


def test_extraction_stays_inside_its_folder(command, site, tmp_path):
    folder = edited(site, tmp_path / "site", "gpus_only.kernels", "../../escape")
    written = command("inspect", folder, "--extract", tmp_path / "a/b/out")[0]["extracted"]
    assert {Path(path).resolve().parent for path in written} == {tmp_path / "a/b/out"}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"param_count":4', '"param_count":5', "wrong parameter count"),
        ('"offsets":[0,4,8,16]', '"offsets":[0,4,8,24]', "has offsets"),
        ('"kind":"int","size":4', '"kind":"int","size":8', "signature of saxpy"),
        ('"target":"sm_80"', '"target":"sm_86"', "the image is for sm_80"),
        ('"sha256":"', '"sha256":"0', "damaged"),
    ],
)
def test_verify_finds_a_manifest_that_lies(command, site, tmp_path, old, new, fault):
    assert fault in command("verify", edited(site, tmp_path / "site", old, new), status=1)[1]


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


def test_no_value_in_a_manifest_gives_a_traceback(compiled, capfd, monkeypatch):
    devices = [shim.Device("nvidia", "sm_90", 13000), shim.Device("amd", "gfx942", 1)]
    monkeypatch.setattr(shim, "survey", lambda vendors: (devices, []))
    monkeypatch.setattr(doctor, "_WITH_COMPILERS", ())
    source = {"k.cu": "__device__ int total; __global__ void k(int a) { total = a; }"}
    folder = compiled(source, targets="compute_80").install() / "demo/kernels"
    path = folder / "manifest.json"
    text = path.read_text()
    targets = [
        "sm_",
        "sm_x",
        "sm_90af",
        "compute_",
        "compute_80aa",
        "sm_" + "9" * 5000,
        "sm_\u00b2",
    ]
    odd = {str: ["", "\0", "cubin"], int: [-1, 2**63], list: [[]], dict: [{}]}
    for *parents, key in filter(None, places_in(json.loads(text))):
        manifest = json.loads(text)
        holder = functools.reduce(operator.getitem, parents, manifest)
        for value in targets if key == "target" else odd.get(type(holder[key]), []):
            holder[key] = value
            path.write_text(json.dumps(manifest))
            commands = (["inspect"], ["verify", "--require", "H100"], ["doctor"])
            statuses = {main([*words, str(folder)]) for words in commands}
            assert statuses <= ({1} if key == "target" else {0, 1})
    assert "'sm_x' is no target of a ptx image" in capfd.readouterr().err


@pytest.mark.parametrize("mebibytes", [64, 160])
def test_a_memory_limit_is_named(tmp_path, mebibytes):
    folder = projects.make(tmp_path / "p")
    script = f'ulimit -v {mebibytes << 10}; exec "$0" -m gpu_build_backend build'
    env = {"GPU_BUILD_CACHE": "off"}
    message = projects.run(
        "sh", "-c", script, sys.executable, cwd=folder, env=env, check=False
    ).stderr
    assert f"limited to {mebibytes} MiB" in message and "ulimit -v" in message
    assert "TMPDIR" not in message and "Traceback" not in message


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_a_source_that_speaks_of_memory_is_not_taken_for_a_lack_of_it(refused, target):
    source = '#error out of memory\n__global__ void k() { printf("out of memory", out_of_memory); }'
    assert "Memory ran out" not in refused({"out_of_memory.cu": source}, targets=target)


def test_verify_required_gpus(command, wheel):
    assert command("verify", wheel("gpus_only"), "--require", "H100,8.6 amd")[0]["ok"]
    assert command("verify", wheel("gpus_only"), "--require", "V100", status=1)[0]["faults"] == [
        "gpus_only.kernels: sm_70 is required, and cannot run saxpy"
    ]


@pytest.mark.parametrize(
    "name", ["by_native", "ordinary", "linked", "jit_bitcode", "echo", "debugged"]
)
def test_verify_passes_what_the_backend_builds(command, wheel, name):
    assert command("verify", wheel(name))[0]["faults"] == []


def test_doctor(wheel, tmp_path):
    code = "import sys; from support import fake; from gpu_build_backend.cli import main\n"
    code += "driver = fake.install('nvidia', 'sm_86', 'sm_70')\n"
    options = {"cwd": tmp_path, "env": {"ROCM_PATH": "/nowhere"}}
    subject = str(wheel("gpus_only"))
    report = json.loads(
        projects.python(
            code + f"main(['doctor', '--json', {subject!r}])", projects.ROOT / "tests", **options
        ).stdout
    )
    assert [each["gets"] for each in report["devices"]] == [
        {"gpus_only.kernels": found} for found in (["sm_80"], [])
    ]
    text = projects.python(code + "main(['doctor'])", projects.ROOT / "tests", **options).stdout
    assert (
        "/nowhere/lib/libamdhip64.so.7" in text and "gets sm_80" in text and "gets no image" in text
    )


@pytest.mark.no_gpu
def test_doctor_shows_the_cpu_where_it_has_an_image(command, wheel):
    (device,) = command("doctor", wheel("everywhere"))[0]["devices"]
    assert device["gets"] == {"everywhere.kernels": [f"cpu-{device['arch']}"]}


def test_cache(command, tmp_path, monkeypatch):
    monkeypatch.setenv("GPU_BUILD_CACHE_DIR", str(tmp_path / "cache"))
    command("build", projects.make(tmp_path / "p"))
    assert command("cache")[0]["entries"] == 5  # with the shim, and the launcher's three
    assert command("cache", "clear")[0]["bytes"] == 0
