"""A file that the project's rules exclude goes into an sdist only if a compiler reads it."""

import tarfile

import pytest
from support import projects

from gpu_build_backend import pipeline
from gpu_build_backend.config import load
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.packaging import sdists
from gpu_build_backend.plan.exclusions import Exclusions
from gpu_build_backend.plan.inputs import LEFT_OUT_FILE

SECRET = "// confidential"
KERNEL = "\nstruct T { char c[VALUE]; }; __global__ void k(T) {}\n"  # its size shows the value
COMPILERS = [
    pytest.param("", "sm_90", id="NVRTC"),
    pytest.param("", "gfx942", id="clang"),
    pytest.param('compiler = "nvcc"', "sm_90", marks=pytest.mark.needs("g++"), id="nvcc"),
]


def value(folder, settings=None):
    (image,) = pipeline.build(load.load(folder, settings)).modules[0].manifest.images
    return image.kernels["k"].sizes[0]


def unpacked_sdist(folder):
    """Returns its folder, the files that the build says that it added, and its log."""
    out = folder.parent / "sdist"
    log = projects.hook(folder, "build_sdist", str(out)).stderr
    with tarfile.open(out / "demo-1.0.tar.gz") as archive:
        archive.extractall(out, filter="data")
    for path in filter(lambda path: path.is_file(), out.glob("demo-1.0/**/*")):
        assert b"confidential" not in path.read_bytes(), path
    added = {line.split()[1] for line in log.splitlines() if line.startswith("gpu-build:   ")}
    assert all((out / "demo-1.0" / name).exists() for name in added)
    return out / "demo-1.0", added - {LEFT_OUT_FILE}, log


def test_unrelated_macros_and_unused_headers_add_nothing(tmp_path):
    source = '#define CONFIG "config.h"\n#include CONFIG\n#define ENV_FILE ".env"' + KERNEL
    files = {"k.cu": source, "config.h": "#define VALUE 3", ".env": SECRET, "a/unused.h": SECRET}
    folder = projects.make(tmp_path / "p", files)
    assert sdists.requirements(load.load(folder)) == []
    unpacked, added, _ = unpacked_sdist(folder)
    assert added == {"k.cu", "config.h"} and not (unpacked / LEFT_OUT_FILE).exists()


def test_an_ignored_header_that_is_always_included_needs_no_compiler(tmp_path):
    files = {
        "k.cu": '#include "guarded.h"' + KERNEL,
        "guarded.h": '#ifndef GUARD\n#define GUARD\n#include "config.h"\n#endif',
        "config.h": "#define VALUE 3",
        ".gitignore": "config.h",
    }
    folder = projects.make(tmp_path / "p", files)
    assert sdists.requirements(load.load(folder)) == []
    unpacked, _, log = unpacked_sdist(folder)
    assert "config.h (the project excludes it" in log and value(unpacked) == 3


@pytest.mark.parametrize(
    "header",
    [
        '#ifndef PUBLIC\n#define PUBLIC\n#include "own.h"\n#endif',
        '#ifndef GUARD\n#define GUARD\n#else\n#include "own.h"\n#endif',
        'const char* text = R"(\n#include "own.h"\n)";',
    ],
)
def test_what_only_looks_unconditional_is_left_to_the_compiler(tmp_path, header):
    files = {"k.cu": '#include "a.h"', "a.h": header, "own.h": SECRET, ".gitignore": "own.h"}
    folder = projects.make(tmp_path, files, "defines = { PUBLIC = 1 }")
    assert any("nvrtc" in each for each in sdists.requirements(load.load(folder)))


@pytest.mark.parametrize(("keys", "target"), COMPILERS)
def test_the_compiler_says_which_ignored_files_are_needed(tmp_path, keys, target):
    source = """
        #define CONFIG "own/config.h"
        #include CONFIG
        #if 0
        #include "own/never.h"
        #endif
        #ifndef BASE
        #include "own/default.h"
        #endif
        #ifdef OTHER_GPU
        #include "other_gpu.h"
        #endif
        #include <hidden.h>
        #if __has_include("own/asked.h")
        #define VALUE BASE + 1
        #else
        #define VALUE BASE
        #endif
    """
    files = {"k.cu": source + KERNEL, "own/config.h": "#define BASE 3", ".gitignore": "own/"}
    files |= {"other_gpu.h": "", "inc/hidden.h": ""}
    files |= {f"own/{name}.h": SECRET for name in ("never", "default", "hidden", "asked")}
    keys += '\ninclude-dirs = ["inc", "own"]'
    unpacked, added, _ = unpacked_sdist(projects.make(tmp_path / "p", files, keys, targets=target))
    assert added == {"k.cu", "own/config.h", "other_gpu.h", "inc/hidden.h"}
    assert value(unpacked) == 4


def test_a_target_that_needs_a_file_which_was_left_out_is_refused(tmp_path):
    source = '#if __CUDA_ARCH__ < 900\n#include "v.h"\n#else\n#define VALUE 1\n#endif' + KERNEL
    files = {"k.cu": source, "v.h": SECRET, "inc/v.h": "#define VALUE 2", ".gitignore": "/v.h"}
    unpacked, *_ = unpacked_sdist(projects.make(tmp_path / "p", files, 'include-dirs = "inc"'))
    assert value(unpacked) == 1
    older = {"gpu-build.targets": "sm_80"}
    with pytest.raises(BuildError, match=r"k\.cu needs v\.h, which is not in this sdist"):
        value(unpacked, older)
    projects.write(unpacked, {"v.h": "#define VALUE 3"})
    assert value(unpacked, older) == 3


def test_embedded_data_and_words_in_flags(tmp_path):
    source = """
        #ifdef INTERNAL
        #define NAME "data/patients.csv"
        #else
        #define NAME "data/table.bin"
        #endif
        constexpr char data[] = {
        #embed NAME
        };
        #define VALUE sizeof data
    """
    files = {"k.cu": source + KERNEL, "data/table.bin": "12345", "MANIFEST.in": "prune data"}
    files |= {"data/patients.csv": SECRET, "data/key": SECRET}
    flags = 'hip-flags = "-w -frandom-seed=data/key"'
    unpacked, added, _ = unpacked_sdist(projects.make(tmp_path / "p", files, flags, "", "gfx942"))
    assert added == {"k.cu", "data/table.bin"} and value(unpacked) == 5


def test_flags_of_the_machine_or_for_another_vendor_add_nothing(tmp_path, monkeypatch):
    files = {"k.cu": "#define VALUE 3" + KERNEL, ".gitignore": "own*"}
    files |= {"own.h": SECRET, "own_amd.h": SECRET, "own.rsp": "-DWORD=confidential"}
    folder = projects.make(tmp_path / "p", files, 'hip-flags = "-include own_amd.h"')
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-include own.h --options-file own.rsp")
    _, added, _ = unpacked_sdist(folder)
    assert added == {"k.cu"}


def test_a_macro_of_the_compilers_headers_may_lead_to_any_other(tmp_path):
    projects.write(tmp_path, {"system/lib.h": "#define ITERATE() FILE_NAME"})
    source = '#include <lib.h>\n#define FILE_NAME "v.h"\n#define KEY ".env"\n#include ITERATE()'
    files = {"k.cu": source + KERNEL, "v.h": "#define VALUE 3", ".env": SECRET}
    flags = f'hip-flags = "-Xclang -internal-isystem -Xclang {tmp_path}/system"'
    unpacked, added, _ = unpacked_sdist(projects.make(tmp_path / "p", files, flags, "", "gfx942"))
    assert added == {"k.cu", "v.h"} and value(unpacked) == 3


@pytest.mark.needs("rustc")
def test_rust(tmp_path):
    source = """#![no_std]
        mod made;
        #[cfg(any())] mod internal;
        #[cfg(any())] const KEY: &str = include_str!("key.pem");
        #[no_mangle] pub unsafe extern "gpu-kernel" fn k(out: [u8; made::N]) {}
    """
    files = {"k.rs": source, "made.rs": "pub const N: usize = 3;", "old/made.rs": SECRET}
    files |= {"internal.rs": SECRET, "key.pem": SECRET, ".gitignore": "/made.rs\ninternal*\n*.pem"}
    unpacked, added, _ = unpacked_sdist(projects.make(tmp_path / "p", files, sources='"k.rs"'))
    assert added == {"k.rs", "made.rs"} and value(unpacked) == 3


def test_triton(tmp_path):
    source = """
import triton, triton.language as tl
import host_settings, patch
if len("a") == 2:
    from internal import VALUE
else:
    from made import VALUE

@triton.jit
def k(out):
    tl.store(out, VALUE)
"""
    made = "import triton.language as tl\nVALUE = tl.constexpr(3)"
    files = {"gpu/k.py": source, "gpu/made.py": made, "gpu/internal.py": "VALUE = 'confidential'"}
    files["gpu/patch.py"] = "import made, triton.language as tl\nmade.VALUE = tl.constexpr(4)"
    files["gpu/host_settings.py"] = "TOKEN = 'confidential'"
    files["gpu/.gitignore"] = "*.py\n!k.py"
    table = 'kernels.k.signature = { out = "*i32" }'
    folder = projects.make(tmp_path / "p", files, table, sources='"gpu/k.py"')
    unpacked, added, _ = unpacked_sdist(folder)
    assert added == {"gpu/k.py", "gpu/made.py", "gpu/patch.py"}
    built = [pipeline.build(load.load(each)).modules[0].images for each in (folder, unpacked)]
    assert built[0] == built[1]


def test_tritons_excerpt_takes_an_excluded_module_only_for_its_effect_on_a_kernel(tmp_path):
    source = """
import triton, triton.language as tl
import settings, overrides, credentials
from shapes import count
VALUE = tl.constexpr(settings.TABLE["a"][0])
count(settings.TABLE)

@triton.jit
def k(out):
    tl.store(out, VALUE)
"""
    files = {"gpu/k.py": source, "gpu/settings.py": "TABLE = {'a': [1]}"}
    files["gpu/shapes.py"] = "import numpy\ndef count(table):\n    return numpy.int32(len(table))"
    files["gpu/overrides.py"] = "import settings\nsettings.TABLE['a'] = [2]"
    files["gpu/credentials.py"] = "TOKEN = 'confidential'"
    files["gpu/.gitignore"] = "overrides.py\ncredentials.py"
    table = 'kernels.k.signature = { out = "*i32" }'
    folder = projects.make(tmp_path / "p", files, table, sources='"gpu/k.py"')
    unpacked, added, _ = unpacked_sdist(folder)
    assert added == {"gpu/k.py", "gpu/settings.py", "gpu/shapes.py", "gpu/overrides.py"}
    built = [pipeline.build(load.load(each)).modules[0].images for each in (folder, unpacked)]
    assert built[0] == built[1]


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        ("p/.gitignore", "own/\n!\nbad\\"),
        ("p/.gitignore", "*.h\n!free.h"),
        ("p/a/own/.gitignore", "*"),
        (".gitignore", "/p/a/own"),
        (".git/info/exclude", "own"),
        ("settings/git/ignore", "x.h"),
        ("p/.gitattributes", "a/own export-ignore"),
        (".gitattributes", "[attr]outer inner\n[attr]inner export-ignore\nx.h outer"),
        (".git/info/attributes", "x.h export-ignore"),
        ("p/.gitignore", "[[:alpha:]].h"),
        ("p/.gitattributes", '"a/own" export-ignore'),
        ("p/.hgignore", "^a/own/"),
        ("p/.hgignore", "glob:x.*"),
        ("p/hatch.toml", "build.targets.sdist.exclude = ['own']"),
        ("p/pyproject.toml", "tool.hatch.build.include = ['free.h']"),
        ("p/pyproject.toml", "tool.hatch.build.only-include = ['a/free.h', 'own']"),
        ("p/pyproject.toml", "tool.pdm.build = { includes = ['b'], source-includes = ['a/f*'] }"),
        ("p/pyproject.toml", "tool.scikit-build.overrides = [{ sdist.exclude = ['own'] }]"),
        (
            "p/pyproject.toml",
            "tool.scikit-build.sdist = { inclusion-mode = 'explicit', include = ['free.h'] }",
        ),
        ("p/.hgignore", "syntax: glob\nx.*"),
        ("p/MANIFEST.in", "exclude a/own/*.h"),
        ("p/MANIFEST.in", "prune ./a/own/  # comment"),
        ("p/MANIFEST.in", "global-exclude *.h\ninclude a/free.h"),
        ("p/MANIFEST.in", "recursive-exclude a y.h \\\n x.h"),
        ("p/pyproject.toml", "tool.hatch.build.targets.sdist.exclude = ['own']"),
        ("p/pyproject.toml", "tool.hatch.build.targets.sdist.only-include = ['a/free.h']"),
        ("p/pyproject.toml", "tool.flit.sdist.exclude = ['a/own/']"),
        ("p/pyproject.toml", "tool.scikit-build.sdist.exclude = ['x.h']"),
        ("p/pyproject.toml", "tool.maturin.exclude = [{ path = 'a/own/**', format = 'sdist' }]"),
    ],
)
def test_each_kind_of_rule(tmp_path, monkeypatch, file, rules):
    projects.run("git", "init", tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    projects.write(tmp_path, {"p/a/own/x.h": "", "p/a/free.h": "", file: rules})
    (tmp_path / "p/link.h").symlink_to("a/own/x.h")
    excludes = Exclusions(tmp_path / "p").excludes
    assert excludes("a/own/x.h") and excludes("link.h") and not excludes("a/free.h")


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": "x.h", "p/.gitignore": "!a/"},
        {"p/pyproject.toml": "tool.gpu-build.backend = 'mesonpy'"},
        {"p/hatch.toml": "build.targets.sdist.only-packages = true", "p/a/__init__.py": ""},
        {"p/pyproject.toml": "tool.hatch.build.only-packages = true", "p/a/__init__.py": ""},
        {".hg/requires": "", ".hgignore": "^p/a/own"},
        {
            "p/pyproject.toml": "tool.gpu-build.backend = 'maturin'",
            "p/Cargo.toml": "package.exclude = ['own']",
        },
    ],
)
def test_rules_that_depend_on_another_file(tmp_path, files):
    projects.run("git", "init", tmp_path)
    projects.write(tmp_path, {"p/a/own/x.h": "", "p/a/free.h": "", **files})
    projects.run("git", "-C", tmp_path, "add", "p/a/free.h")
    excludes = Exclusions(tmp_path / "p").excludes
    assert excludes("a/own/x.h") and not excludes("a/free.h")


@pytest.mark.parametrize(
    ("backend", "file", "rules", "is_excluded"),
    [
        ("hatchling.build", ".gitignore", "/own", True),
        ("hatchling.build", ".hgignore", "syntax: glob\nown", True),
        ("hatchling.build", ".gitignore", "*", False),
        ("setuptools.build_meta", ".gitignore", "own", False),
    ],
)
def test_rules_above_a_project_with_no_repository(tmp_path, backend, file, rules, is_excluded):
    toml = f"tool.gpu-build.backend = '{backend}'"
    projects.write(tmp_path, {file: rules, "p/own/x.h": "", "p/pyproject.toml": toml})
    assert Exclusions(tmp_path / "p").excludes("own/x.h") == is_excluded


def test_the_rules_of_a_repository_that_ignores_the_whole_project_do_not_apply(tmp_path):
    projects.run("git", "init", tmp_path)
    projects.write(tmp_path, {".gitignore": "build/", "build/p/a.h": ""})
    assert not Exclusions(tmp_path / "build/p").excludes("a.h")
