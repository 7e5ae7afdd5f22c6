"""A wheel carries the parts of the shim that it uses, and what every wheel carries stays small."""

import ast
import graphlib
import struct
import zipfile

import grimp
import pytest
from support import projects

from gpu_build_backend import shim
from gpu_build_backend.emit import parts
from gpu_build_backend.engine.cache import Cache
from gpu_build_backend.templates.wheel.shim.arrays import libraries
from gpu_build_backend.templates.wheel.shim.frameworks import libraries as frameworks

MAX_PLAIN_SHIM_BYTES = 85_000
OPTIONAL = {*parts.OPTIONAL, "nvidia", "amd"}


def optional_parts(folder):
    return {path.stem for path in folder.glob("**/_gpu_*/**/*")} & OPTIONAL


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gpus_only", "nvidia amd"),
        ("elsewhere", "nvidia"),
        ("by_native", "nvidia amd compound records structs"),
        ("ordinary", "nvidia amd compound records variables overloads"),
        ("calls", "nvidia amd compound variables rpc"),
        ("echo", "nvidia amd compound variables rpc program"),
        ("jit_bitcode", "nvidia amd compound structs variables jit disk_cache"),
        ("tables_by_python", "nvidia amd compound records structs families lengths strides"),
        (
            "operators_on_cpu",
            "cpu compound records structs variables families lengths strides frameworks",
        ),
        ("triton_sample", "nvidia amd families lengths strides triton disk_cache"),
    ],
)
def test_a_wheel_carries_only_the_parts_that_it_uses(site, name, expected):
    launcher = set() if name.endswith("by_python") else {"native"}
    assert optional_parts(site(name)) == set(expected.split()) | launcher


@pytest.mark.parametrize(
    ("declared", "value", "expected"),
    [
        ("Side", "right", struct.pack("i", 1)),
        ("float2", (1, 2), struct.pack("2f", 1, 2)),
        ("__nv_bfloat16", 1.0, b"\x80\x3f"),
    ],
)
def test_one_unusual_parameter_brings_its_converter(
    compiled, load, attach, declared, value, expected
):
    source = (
        "#include <cuda_bf16.h>\nenum Side { left, right };\n"
        f"__global__ void k({declared} value, {declared}* out) {{ *out = value; }}"
    )
    folder = compiled({"k.cu": source}, targets="gfx942").install()
    assert optional_parts(folder) - {"records", "structs"} == {"amd", "compound", "native"}
    kernels = load("demo", folder=folder)
    driver = attach(kernels, "gfx942")
    driver.sizes = [len(expected)]
    kernels.k[1, 1](value, None)
    assert driver.launches[-1].args == [expected]


@pytest.mark.parametrize(
    "name", ["by_native", "ordinary", "echo", "jit_ptx", "operators_on_cpu", "triton_sample"]
)
def test_each_part_imports_with_only_its_own_wheel_and_the_standard_library(site, name):
    code = f"""
        import importlib, pkgutil, sys
        sys.path.insert(0, {str(site(name))!r})
        from {name} import _gpu_{name} as shim
        for each in pkgutil.walk_packages(shim.__path__, shim.__name__ + "."):
            print(importlib.import_module(each.name).__name__)
    """
    for python in projects.PYTHONS:
        done = projects.run(python, "-IS", "-c", projects.textwrap.dedent(code))
        assert f"{name}._gpu_{name}.arrays.torch" in done.stdout.split()


def test_a_plain_wheels_shim_stays_small(wheel):
    with zipfile.ZipFile(wheel("gpus_only")) as archive:
        files = [each for each in archive.infolist() if "/_gpu_" in each.filename]
    assert 0 < sum(each.compress_size for each in files) < MAX_PLAIN_SHIM_BYTES


def test_a_wheels_copy_has_the_same_statements_on_the_same_lines():
    def statements(text):
        nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt)]
        simple = [node for node in nodes if not hasattr(node, "body")]
        code = [node for node in simple if not isinstance(getattr(node, "value", 0), ast.Constant)]
        return [(node.lineno, ast.dump(unannotated(node))) for node in code]

    def unannotated(node):
        is_annotated = isinstance(node, ast.AnnAssign) and node.value
        return ast.Assign([node.target], node.value) if is_annotated else node

    copies = parts.sources(parts.OPTIONAL, shim.VENDORS, Cache(None))
    for name, copy in copies.items():
        assert copy.isascii()
        assert statements(copy) == statements((parts.FOLDER / name).read_text())
    assert b'"""' not in copies["launch.py"] and b"a launch that can be kept" in copies["kernel.py"]


def private_names(path):
    """The private names that a file defines, and those that it reads from elsewhere."""
    defined = set()
    read = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            defined.add(node.id)
        elif isinstance(node, ast.Attribute):
            is_own = isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
            (defined if is_own else read).add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            read.update(alias.name for alias in node.names)
    defined = {name for name in defined if name.startswith("_") and not name.endswith("_")}
    return defined, read - defined


def test_no_file_of_the_shim_reads_anothers_private_names():
    found = {path: private_names(path) for path in parts.FOLDER.rglob("*.py")}
    private = {name for defined, _ in found.values() for name in defined}
    assert {path: read & private for path, (_, read) in found.items() if read & private} == {}


def test_the_shim_has_no_import_cycle():
    """Layers alone would let a folder's files import each other, or its __init__.py import them."""
    top = "gpu_build_backend.templates.wheel.shim"
    graph = grimp.build_graph("gpu_build_backend", cache_dir=None)
    own = [name for name in graph.modules if name.startswith(top)]
    imports = {name: graph.find_modules_directly_imported_by(name) for name in own}
    # These import files by their names in a table, which the graph does not show.
    imports[f"{top}.arrays.libraries"] |= {f"{top}.arrays.{name}" for name in libraries.LIBRARIES}
    imports[f"{top}.frameworks.libraries"] |= {
        f"{top}.frameworks.{name}" for name in frameworks.LIBRARIES
    }
    imports[f"{top}.drivers.devices"] |= {f"{top}.drivers.{name}" for name in shim.VENDORS}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index(f"{top}.launch") < order.index(f"{top}.kernel")
