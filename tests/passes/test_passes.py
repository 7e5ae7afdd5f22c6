"""Runs each .ll file here through the pass that it names, and checks the result with FileCheck.

A file starts with a line such as `; PASS: passes.cuda_arithmetic.clamp_conversions(module)`. That is
a Python expression, in which `passes`, `backends` and `frontends` are the backend's packages. If it
has a value, that is checked too, as a last line `; RESULT: ...`.
"""

import importlib
import inspect
import pkgutil
import re
import sys
from pathlib import Path

import llvmlite.binding as llvm
import pytest
from support import projects

from gpu_build_backend import backends, frontends, ir, passes

FOLDER = Path(__file__).parent
INPUTS = sorted(FOLDER.rglob("*.ll"))
PACKAGES = [
    importlib.import_module(each.name)
    for top in (backends, frontends)
    for each in pkgutil.walk_packages(top.__path__, f"{top.__name__}.")
    if each.name.endswith(".passes")
]
MODULES = [
    importlib.import_module(each.name)
    for package in (passes, *PACKAGES)
    for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
]
NAMES = {"passes": passes, "backends": backends, "frontends": frontends, "ir": ir}


def expressions(path):
    return re.findall(r"(?m)^; PASS: (.*)", path.read_text())


def check(path, printed):
    return projects.run(sys.executable, "-m", "filecheck", path, input=printed, check=False)


@pytest.mark.parametrize("path", INPUTS, ids=lambda path: str(path.relative_to(FOLDER)))
def test_a_pass(path):
    module = ir.parse(path.read_text())
    names = NAMES | {"module": module}
    for expression in expressions(path):
        names["result"] = eval(expression, names)
    printed = f"{ir.text_of(module)}; RESULT: {names['result']}\n"
    llvm.parse_assembly(printed, llvm.create_context()).verify()
    done = check(path, printed)
    assert done.returncode == 0, f"{done.stdout}{done.stderr}\nThe passes gave:\n{printed}"


def test_a_wrong_result_fails_the_check():
    path = FOLDER / "common/clamp_shifts.ll"
    unchanged = ir.text_of(ir.parse(path.read_text()))
    assert "clamp_shifts.ll:4" in check(path, unchanged).stderr


def test_each_pass_has_an_input():
    """A pass is a public function whose first parameter is the module."""
    named = " ".join(expression for path in INPUTS for expression in expressions(path))
    found = [
        f"{module.__name__.removeprefix('gpu_build_backend.')}.{name}("
        for module in MODULES
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and not name.startswith("_")
        if list(inspect.signature(function).parameters)[:1] == ["module"]
    ]
    assert len(found) > 30
    assert [each for each in found if each not in named] == []
