"""An editable install gives the kernels of the sources as they are, or says that it cannot."""

import shutil
import textwrap
from pathlib import Path

import pytest
from support import projects
from support.environments import Environment

from gpu_build_backend import hooks, pipeline

ONE = "__global__ void k(int a) {}"
TWO = "__global__ void k(int a, int b) {}"
COUNT = "from demo import kernels; print(kernels.k.param_count)"
OTHER = '[tool.gpu-build.modules."{}"]\nsources = "other.cu"\n'
RELEASED = Path(__file__).parents[1] / "stored/editable_0_1-1.0-0.editable-py3-none-any.whl"


@pytest.fixture
def project(tmp_path):
    files = {"k.cu": ONE, "other.cu": ONE}
    return projects.make(tmp_path / "p", files, sources='"k.cu"')


@pytest.fixture
def env(project, tmp_path):
    return Environment(tmp_path / "env", projects.build(project, "editable"))


def add_module(project, name):
    with (project / "pyproject.toml").open("a") as file:
        file.write(OTHER.format(name))


@pytest.mark.parametrize("saved", ["k.cu", "pyproject.toml", "new.cu"])
def test_a_save_during_the_build_is_noticed(tmp_path, monkeypatch, saved):
    source = "#ifdef WIDE\n" + TWO + "\n#else\n" + ONE + "\n#endif"
    project = projects.make(
        tmp_path / "p", {"k.cu": source}, project='backend = "flit_core.buildapi"', sources='"*.cu"'
    )
    edits = {
        "k.cu": TWO,
        "pyproject.toml": (project / "pyproject.toml").read_text() + "defines = { WIDE = 1 }",
        "new.cu": "__global__ void added(int b) {}",
    }
    build = pipeline.build

    def build_and_save(loaded):
        result = build(loaded)
        projects.write(project, {saved: edits[saved]})
        return result

    monkeypatch.setattr(pipeline, "build", build_and_save)
    monkeypatch.chdir(project)
    env = Environment(tmp_path / "env", tmp_path / hooks.build_editable(str(tmp_path)))
    code = (
        "from demo import kernels; print(sum(k.param_count for k in kernels.gpu.kernels.values()))"
    )
    assert env.python(code).stdout == "2\n"


def test_a_running_process_follows_each_edit(project, tmp_path):
    add_module(project, "demo.other")
    env = Environment(tmp_path / "env", projects.build(project, "editable"))
    needs_more_of_the_shim = (
        "__device__ int total; __global__ void k(int a, float2 b) { total = a; }"
    )
    code = f"""
        import importlib, pathlib
        from demo import kernels
        project = pathlib.Path({str(project)!r})
        first = kernels.k
        (project / "other.cu").write_text({TWO!r})
        from demo import other
        print(first.param_count, other.k.param_count)

        (project / "k.cu").write_text({needs_more_of_the_shim!r})
        with (project / "pyproject.toml").open("a") as file:
            file.write({OTHER.format("apart.kernels")!r})
        importlib.reload(kernels)
        print(kernels.k.param_count, list(kernels.gpu.globals))

        (project / "k.cu").write_text({ONE!r})
        print(importlib.reload(kernels).k.param_count, first.param_count)
    """
    done = env.python(code)
    assert (done.stdout, done.stderr) == ("1 2\n2 ['total']\n1 1\n", "")


def test_a_rebuild_needs_no_cache_and_leaves_nothing(project, env, tmp_path):
    projects.write(project, {"k.cu": TWO})
    (tmp_path / "tmp").mkdir()
    variables = {"GPU_BUILD_CACHE_DIR": tmp_path / "cache", "TMPDIR": tmp_path / "tmp"}
    code = f"""
        import os, shutil, sys
        from demo import kernels
        shutil.rmtree({str(tmp_path / "cache")!r})
        if os.fork() == 0:
            sys.exit()
        os.wait()
        print(kernels.k.param_count, kernels.gpu.images[0].data[1:4])
    """
    assert env.python(code, env=variables).stdout == "2 b'ELF'\n"
    assert list((tmp_path / "tmp").iterdir()) == []


def test_files_in_the_current_folder_stay_out_of_the_rebuild(project, env):
    projects.write(project, {"k.cu": TWO})
    names = ("platform.py", "argparse.py", "random.py", "msgspec.py")
    projects.write(env.folder, dict.fromkeys(names, "raise SystemExit('imported')"))
    assert env.python(COUNT).stdout == "2\n"


@pytest.mark.parametrize("name", ["demo.added", "apart.added", "alone"])
def test_a_module_that_is_added_later(project, tmp_path, name):
    wheel = projects.build(project, "editable")
    add_module(project, name)
    code = f"import {name} as added; print(added.k.param_count)"
    env = Environment(tmp_path / "env", wheel)
    assert env.python(code).stdout == "1\n"
    assert env.command("inspect", name)["modules"][0]["module"] == name
    plain = Environment(tmp_path / "plain", wheel, with_backend=False)
    error = plain.python(code, check=False).stderr.splitlines()[-1]
    assert f"{name} was added" in error and f"pip install -e {project}" in error
    error = plain.python("import demo.sources", check=False).stderr
    assert error.endswith("No module named 'demo.sources'\n")


def test_the_commands_see_the_present_kernels(project, env):
    projects.write(project, {"k.cu": TWO})
    for name in ("demo", "demo.kernels"):
        assert env.command("inspect", name)["modules"][0]["kernels"]["k"]["param_count"] == 2
    toml = project / "pyproject.toml"
    toml.write_text(toml.read_text().replace("sm_90", "sm_80"))
    assert env.command("verify", "demo.kernels", "--require", "A100")["ok"]
    projects.write(project, {"k.cu": "#error broken"})
    assert "the rebuild failed" in env.command("doctor", "demo.kernels", check=False)["error"]


def test_without_compilers_verify_fails_on_old_kernels(project, env):
    toml = project / "pyproject.toml"
    toml.write_text(toml.read_text().replace("targets =", 'cuda = "13"\ntargets ='))
    variables = {"GPU_BUILD_CACHE": "off"}
    (fault,) = env.command("verify", "demo.kernels", check=False, env=variables)["faults"]
    assert f"pip install -e {project}" in fault


@pytest.mark.needs("rustc")
def test_a_variable_keeps_its_value_until_it_is_given_another(tmp_path):
    source = """#![no_std]
        const SIZE: usize = env!("DEMO_TEXT").len();
        #[no_mangle] pub unsafe extern "gpu-kernel" fn k(out: *mut u32) { *out = 7000 + SIZE as u32; }
    """
    project = projects.make(tmp_path / "p", {"k.rs": source}, targets="compute_80")
    env = Environment(
        tmp_path / "env", projects.build(project, "editable", env={"DEMO_TEXT": "ab"})
    )
    code = "from demo import kernels; print(kernels.gpu.images[0].data)"
    assert "7003;" in env.python(code, env={"DEMO_TEXT": "abc"}).stdout
    projects.write(project, {"k.rs": source.replace("7000", "8000")})
    assert "8002;" in env.python(code).stdout


def test_an_install_of_release_0_1_keeps_working(tmp_path):
    """The stored wheel has /PROJECT in place of its project's path. Never rebuild it."""
    project = projects.make(tmp_path / "p", {"k.cu": ONE}, name="editable_0_1")
    # The install has recorded the digest of a file without this line.
    settings = (project / "pyproject.toml").read_text().replace('requires-python = ">=3.10"\n', "")
    projects.write(project, {"pyproject.toml": settings})
    env = Environment(tmp_path / "env", RELEASED)
    for path in (*env.site.glob("*.pth"), *env.site.glob("*/state.json")):
        path.write_text(path.read_text().replace("/PROJECT", str(project)))
    code = f"""
        import sys
        sys.path.append({str(projects.ROOT / "tests")!r})
        from editable_0_1 import kernels
        from support import fake
        driver = fake.install("nvidia", "sm_90")
        driver.sizes = [4] * kernels.k.param_count
        kernels.k[1, 1](*driver.sizes)
        print(len(driver.launches[-1].args), "_gpu_editable_" in kernels.__file__)
    """
    variables = {"GPU_BUILD_CACHE_DIR": tmp_path / "cache"}
    assert env.python(code, env=variables).stdout == "1 True\n"
    projects.write(project, {"k.cu": TWO})
    assert env.python(code, env=variables).stdout == "2 False\n"
    report = env.command("inspect", "editable_0_1.kernels")
    assert report["modules"][0]["kernels"]["k"]["param_count"] == 2

    for path in filter(Path.is_file, (tmp_path / "cache").rglob("*")):
        path.write_bytes(path.read_bytes()[:20])
    projects.write(env.folder, {"platform.py": "raise SystemExit('imported')"})
    count = COUNT.replace("demo", "editable_0_1")
    assert env.python(count, env=variables).stdout == "2\n"


# The kernel has as many parameters as the macro WIDE says.
BY_MACRO = f"#if WIDE\n{TWO}\n#else\n{ONE}\n#endif\n"
TARGET = "from demo import kernels; print(kernels.gpu.images[0].target)"


def header_package(folder, wide):
    files = {"mylib/__init__.py": "", "mylib/include/wide.h": f"#define WIDE {wide}\n"}
    return projects.write(folder, files)


@pytest.fixture
def with_package_header(tmp_path):
    """The project, and its editable wheel, which was built with mylib in the folder build-env."""
    project = projects.make(
        tmp_path / "p",
        {"k.cu": f'#include "wide.h"\n{BY_MACRO}'},
        module='include-dirs = [{ package = "mylib", path = "include" }]',
    )
    variables = {"PYTHONPATH": header_package(tmp_path / "build-env", 0)}
    return project, projects.build(project, "editable", env=variables)


def test_a_packages_header_is_watched_where_the_install_found_it(with_package_header, tmp_path):
    env = Environment(tmp_path / "env", with_package_header[1])
    header_package(tmp_path / "build-env", 1)
    assert env.python(COUNT).stdout == "2\n"
    assert env.command("inspect", "demo")["modules"][0]["kernels"]["k"]["param_count"] == 2


def test_after_an_isolated_install_this_environments_package_counts(with_package_header, tmp_path):
    shutil.rmtree(tmp_path / "build-env")
    plain = Environment(tmp_path / "plain", with_package_header[1], with_backend=False)
    assert plain.python(COUNT).stderr == ""
    header_package(plain.site, 0)
    assert plain.python(COUNT).stderr == ""
    header_package(plain.site, 1)
    assert f"{plain.site}/mylib/include/wide.h has changed" in plain.python(COUNT).stderr

    env = Environment(tmp_path / "env", with_package_header[1])
    newer = header_package(tmp_path / "newer", 1)
    assert env.python(f"import sys; sys.path.append({str(newer)!r}); {COUNT}").stdout == "2\n"


def test_a_package_behind_an_import_hook_is_watched(with_package_header, tmp_path):
    """setuptools puts no folder on the path for an editable install of the flat layout."""
    shutil.rmtree(tmp_path / "build-env")
    sibling = header_package(tmp_path / "sibling", 1)
    projects.write(sibling, {"pyproject.toml": '[project]\nname = "mylib"\nversion = "1"\n'})
    code = "from setuptools import build_meta; build_meta.build_editable('dist')"
    projects.python(code, cwd=sibling)
    env = Environment(tmp_path / "env", with_package_header[1])
    shutil.unpack_archive(next(sibling.glob("dist/*.whl")), env.site, "zip")
    assert env.python(COUNT).stdout == "2\n"


@pytest.mark.parametrize("name", ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"])
def test_nvccs_flags_last_until_a_run_has_others(tmp_path, name):
    project = projects.make(tmp_path / "p", {"k.cu": BY_MACRO})
    env = Environment(tmp_path / "env", projects.build(project, "editable", env={name: "-DWIDE=1"}))
    assert env.python(COUNT, env={name: "-DWIDE=0"}).stdout == "1\n"
    projects.write(project, {"k.cu": f"{BY_MACRO}// a comment\n"})
    code = f"""
        import importlib, os
        from demo import kernels
        print(kernels.k.param_count)
        del os.environ[{name!r}]
        print(importlib.reload(kernels).k.param_count)
    """
    assert env.python(code, env={name: "-DWIDE=0"}).stdout == "1\n2\n"


def test_a_runs_overrides_are_obeyed(project, tmp_path):
    wheel = projects.build(project, "editable")
    env = Environment(tmp_path / "env", wheel)
    assert env.python(TARGET, env={"GPU_BUILD_TARGETS": "sm_80"}).stdout == "sm_80\n"

    plain = Environment(tmp_path / "plain", wheel, with_backend=False)
    same = {"TARGETS": "sm_90", "CUDA": "12", "TOOLCHAIN": "wheels", "LAUNCHER": ""}
    unchanged = {f"GPU_BUILD_{name}": value for name, value in same.items()}
    # Neither of these bears on a build with the pinned NVRTC.
    unchanged |= {"CUDA_HOME": "/nowhere", "CUDAHOSTCXX": "none"}
    assert plain.python(TARGET, env=unchanged).stderr == ""
    for name, value in {"CUDA": "13", "TOOLCHAIN": "system", "LAUNCHER": "python"}.items():
        warning = plain.python(TARGET, env={f"GPU_BUILD_{name}": value}).stderr
        assert f"the variable GPU_BUILD_{name} has changed" in warning


def test_a_rebuild_uses_the_host_compiler_of_the_install(tmp_path):
    source = f"#include <cstdio>\n{BY_MACRO}"
    project = projects.make(tmp_path / "p", {"k.cu": source}, module='compiler = "nvcc"')
    projects.write(project, {"tools/g++": '#!/bin/sh\nexec g++ -DWIDE=1 "$@"\n'})
    (project / "tools/g++").chmod(0o755)
    wheel = projects.build(project, "editable", env={"CUDAHOSTCXX": project / "tools/g++"})
    projects.write(project, {"k.cu": f"{source}// a comment\n"})
    assert Environment(tmp_path / "env", wheel).python(COUNT).stdout == "2\n"


def test_a_wheel_earlier_on_the_path_keeps_its_own_kernels(project, tmp_path):
    add_module(project, "alone")  # which also puts the wheel's shim at the top level
    released = projects.install(projects.build(project), tmp_path / "released")
    projects.write(project, {"k.cu": TWO, "other.cu": TWO})
    add_module(project, "demo.added")
    env = Environment(tmp_path / "env", projects.build(project, "editable"))
    code = """
        import importlib.util, alone, demo.kernels, _gpu_demo
        print(alone.k.param_count, demo.kernels.k.param_count, "released" in _gpu_demo.__file__)
        print(importlib.util.find_spec("demo.added") is not None)
    """
    first = {"PYTHONPATH": released}
    assert env.python(code, env=first).stdout == "1 1 True\nFalse\n"
    (module,) = env.command("inspect", "demo.kernels", env=first)["modules"]
    assert module["kernels"]["k"]["param_count"] == 1
    last = f"import sys; sys.path.append({str(released)!r})\n{textwrap.dedent(code)}"
    assert env.python(last).stdout == "2 2 False\nTrue\n"


def test_another_checkout_does_not_get_the_installs_kernels(project, env, tmp_path):
    other = shutil.copytree(project, tmp_path / "other")
    done = env.python(COUNT, env={"PYTHONPATH": other / "src"}, check=False)
    assert f"imported from {other}, and the editable install has the kernels of" in done.stderr
