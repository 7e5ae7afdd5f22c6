"""With c-header, an extension holds a copy of the images, which must never be an old one."""

import zipfile

import pytest
from support import projects
from support.environments import Environment

from gpu_build_backend.cli import main, subjects
from gpu_build_backend.packaging.formats import wheel as wheels

KERNEL = "__global__ void k(int* out) {{ *out = {}; }}"
HOST = """
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include "k.h"
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_host"};
PyMODINIT_FUNC PyInit__host(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddObject(module, "image", Py_BuildValue("y#", k_images[0].data, k_images[0].size));
    return module;
}
"""
FILES = {
    "setuptools.build_meta": {
        "setup.py": "from setuptools import *\nsetup(ext_modules=[Extension('demo._host', ['host.c'])])"
    },
    "scikit_build_core.build": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.26)\nproject(demo C)\n"
        "find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)\n"
        "Python_add_library(_host MODULE WITH_SOABI host.c)\ninstall(TARGETS _host DESTINATION demo)\n"
    },
    "mesonpy": {
        "meson.build": "project('demo', 'c')\npy = import('python').find_installation(pure: false)\n"
        "py.install_sources('src/demo/__init__.py', subdir: 'demo')\n"
        "py.extension_module('_host', 'host.c', install: true, subdir: 'demo')\n"
    },
}
SAME = "from demo import _host, kernels; print(_host.image == kernels.gpu.images[0].data)"


def make(folder, backend):
    files = {"k.cu": KERNEL.format(1), "host.c": HOST, **FILES[backend]}
    return projects.make(folder, files, 'c-header = "k.h"', f'backend = "{backend}"')


def settings(backend):
    return None if backend.startswith("setuptools") else {"build-dir": "build"}


def extension_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (
            name for name in archive.namelist() if name.endswith(".so") and "_gpu_" not in name
        )
        return name, archive.read(name)


@pytest.mark.parametrize("backend", FILES)
def test_a_second_build_in_one_checkout_has_the_new_image(tmp_path, backend):
    folder = make(tmp_path / "p", backend)
    first = projects.build(folder, settings=settings(backend), out=tmp_path / "first")
    projects.write(folder, {"k.cu": KERNEL.format(2)})
    second = projects.build(folder, settings=settings(backend))
    assert projects.python(SAME, projects.install(second, tmp_path / "site")).stdout == "True\n"
    assert main(["verify", str(second)]) == 0

    name, old = extension_of(first)
    mixed = wheels.extend(second, {name: old}, tmp_path / "mixed")
    for subject in (mixed, projects.install(mixed, tmp_path / "mixed-site") / "demo"):
        (fault,) = subjects.load(str(subject), check_record=True).faults
        assert f"{name} holds the images of demo.kernels from another build" in fault


def test_an_old_header_beside_the_sources_fails_the_build(tmp_path):
    folder = make(tmp_path / "p", "setuptools.build_meta")
    assert main(["build", str(folder), "--headers", str(folder)]) == 0
    projects.write(folder, {"k.cu": KERNEL.format(2)})
    done = projects.hook(folder, "build_wheel", str(tmp_path / "out"), check=False)
    assert "holds the images of demo.kernels from an earlier build" in done.stderr
    assert done.returncode and not (tmp_path / "out").exists()


@pytest.mark.parametrize("backend", FILES)
def test_an_editable_install_rebuilds_its_extension_or_warns(tmp_path, backend):
    folder = make(tmp_path / "p", backend)
    env = Environment(tmp_path / "env", projects.build(folder, "editable", settings(backend)))
    done = env.python(SAME)
    assert (done.stdout, done.stderr) == ("True\n", "")
    projects.write(folder, {"k.cu": KERNEL.format(2)})
    done = env.python(SAME)
    if backend == "mesonpy":
        assert (done.stdout, done.stderr) == ("True\n", "")
        return
    assert "holds GPU kernels from before" in done.stderr
    assert f"pip install -e {folder}" in done.stderr
    assert not env.command("verify", "demo.kernels", check=False)["ok"]
    again = Environment(tmp_path / "again", projects.build(folder, "editable", settings(backend)))
    done = again.python(SAME)
    assert (done.stdout, done.stderr) == ("True\n", "")
