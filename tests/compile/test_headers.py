"""What C++ compilers read: the cache, the sdist and editable installs must know all of it."""

import json
import os
import re
import shutil
import sys
import tarfile
import zipfile

import pytest
from support import projects
from support.projects import SAXPY

from gpu_build_backend import pipeline
from gpu_build_backend.config import load
from gpu_build_backend.engine import outside
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.plan.jobs import plan

SYSTEM = 'toolchain = "system"'
NVCC = pytest.param(SYSTEM, "sm_90", marks=pytest.mark.needs("nvcc"), id="nvcc")
CLANG = pytest.param(SYSTEM, "gfx942", marks=pytest.mark.needs("clang-22"), id="system clang")
COMPILERS = [pytest.param("", "sm_90", id="NVRTC"), pytest.param("", "gfx942", id="clang"), NVCC]
NOT_UTF8 = os.fsdecode(b"caf\xe9")


def kernel(name="k", value="VALUE"):
    """Its parameter's size shows the value that the compiler saw."""
    return f"\nstruct {name}_t {{ char c[{value}]; }}; __global__ void {name}({name}_t) {{}}\n"


def values(folder):
    images = pipeline.build(load.load(folder)).modules[0].manifest.images
    return {name: entry.sizes[0] for image in images for name, entry in image.kernels.items()}


def planned(folder):
    project = load.load(folder)
    return plan(project, project.modules[0])


def from_sdist(folder):
    with tarfile.open(projects.build(folder, "sdist")) as archive:
        archive.extractall(folder.parent / "unpacked", filter="data")
    return folder.parent / "unpacked/demo-1.0"


def wrapper(path, program, *flags):
    projects.write(path.parent, {path.name: f'#!/bin/sh\nexec {program} {" ".join(flags)} "$@"\n'})
    path.chmod(0o755)
    return path


@pytest.fixture
def system_folders(tmp_path):
    """Makes both installed compilers search first/ and then second/ unasked."""
    flags = [f"-isystem{tmp_path / name}" for name in ("first", "second")]
    wrapper(tmp_path / "rocm/llvm/bin/clang", shutil.which("clang-22") or "clang", *flags)
    if lld := shutil.which("ld.lld-22"):
        wrapper(tmp_path / "rocm/llvm/bin/ld.lld", lld)
    return {
        "NVCC_CCBIN": wrapper(tmp_path / "bin/g++", shutil.which("g++") or "g++", *flags),
        "HIP_PATH": tmp_path / "rocm",
    }


@pytest.mark.parametrize(("toolchain", "target"), [NVCC, CLANG])
def test_headers_in_system_folders(tmp_path, system_folders, toolchain, target):
    source = "#include <site.h>\n#if __has_include(<extra.h>)\n#define VALUE 9\n#endif\n"
    source += "#ifndef VALUE\n#define VALUE SITE\n#endif"
    folder = projects.make(tmp_path / "p", {"k.cu": source + kernel()}, "", toolchain, target)
    code = """
        from pathlib import Path
        from gpu_build_backend import pipeline
        from gpu_build_backend.config import load
        (image,) = pipeline.build(load.load(Path())).modules[0].manifest.images
        print(image.kernels["k"].sizes[0])
    """

    def build(files):
        projects.write(tmp_path, files)
        env = system_folders | {"GPU_BUILD_LAUNCHER": "python"}  # which leaves one job
        done = projects.python(code, cwd=folder, env=env)
        assert "search starts here" not in done.stderr
        return int(done.stdout), "in the cache" in done.stderr

    assert build({"second/site.h": "#define SITE 3"}) == (3, False)
    assert build({}) == (3, True)
    assert build({"second/site.h": "#define SITE 4"}) == (4, False)
    assert build({"first/site.h": "#define SITE 5"}) == (5, False)
    assert build({"second/extra.h": ""}) == (9, False)


@pytest.mark.needs("nvcc")
def test_an_editable_install_watches_system_headers(tmp_path, system_folders):
    projects.write(tmp_path, {"second/site.h": "#define VALUE 3"})
    folder = projects.make(tmp_path / "p", {"k.cu": "#include <site.h>" + kernel()}, "", SYSTEM)
    with zipfile.ZipFile(projects.build(folder, "editable", env=system_folders)) as wheel:
        digests = json.loads(wheel.read("_gpu_editable_demo/state.json"))["digests"]
    assert digests[str(tmp_path / "second/site.h")]
    assert digests[str(tmp_path / "first/site.h")] is None


def test_a_stale_result_asks_for_its_compiler_again(tmp_path):
    # Only the compiler can tell that this flag leads to the header.
    flags = f'hip-flags = "-Xclang -internal-isystem -Xclang {tmp_path}/inc"'
    projects.write(tmp_path, {"inc/v.h": "#define VALUE 3"})
    folder = projects.make(
        tmp_path / "p", {"k.cu": "#include <v.h>" + kernel()}, flags, targets="gfx942"
    )
    assert values(folder) == {"k": 3}
    assert pipeline.requirements(load.load(folder)) == []
    projects.write(tmp_path, {"inc/v.h": "#define VALUE 4"})
    assert any("ziglang" in each for each in pipeline.requirements(load.load(folder)))
    assert values(folder) == {"k": 4}


def test_a_file_that_changed_during_the_compilation_is_not_vouched_for(tmp_path):
    path = projects.write(tmp_path, {"a.h": "1"}) / "a.h"
    changed = path.stat().st_ctime_ns
    assert outside.state_since(bytes(path), changed + 1) == outside.state(bytes(path))
    assert outside.state_since(bytes(path), changed) != outside.state(bytes(path))


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize(
    ("key", "flags"),
    [
        *(
            ("cuda-flags", flags)
            for flags in (
                "-I{0}/none,{0}/inc",
                "--include-path {0}/inc",
                "--system-include={0}/inc",
                "-isystem {0}/none,{0}/inc",
                "--pre-include {0}/inc/v.h",
                "@{0}/flags",
                "--options-file {0}/flags",
                "-optf={0}/outer",
                "-Xcompiler -idirafter,{0}/inc",
                "-Xcompiler=@{0}/flags",
            )
        ),
        *(
            ("hip-flags", flags)
            for flags in (
                "-imacros {0}/inc/v.h",
                "--imacros={0}/inc/v.h",
                "--include={0}/inc/v.h",
                "-idirafter{0}/inc",
                "--include-directory {0}/inc",
                "--include-directory-after={0}/inc",
                "-iprefix {0}/ -iwithprefix inc",
                "-Wp,-I,{0}/inc",
                "-Xclang -I -Xclang {0}/inc",
                "@{0}/outer",
                "-fprofile-use={0}/inc/v.h",
            )
        ),
    ],
)
def test_a_header_that_a_flag_leads_to_is_in_the_job(tmp_path, key, flags, absolute):
    base = tmp_path / "elsewhere" if absolute else "own"
    folder = projects.make(
        tmp_path / "p",
        {"k.cu": "#include <v.h>"},
        f'{key} = "{flags.format(base)}"',
        targets="gfx942",
    )
    files = {"inc/v.h": "int v;", "flags": f"-I '{base}/inc'", "outer": f"@{base}/flags"}
    projects.write(folder / base, files)
    made = planned(folder)
    assert made.tasks[0].job.files[f"{base}/inc/v.h"] == b"int v;"
    watched = set(made.inputs.files.paths.values())
    assert folder / base / "inc/v.h" in watched
    assert (folder / base / "flags" in watched) == bool(re.search("/flags|/outer", flags))


@pytest.mark.parametrize(
    ("defines", "line"),
    [
        ("HEADER = '{0}/inc/v.h'", "#include TEXT(HEADER)"),
        ("FOLDER = '{0}/inc'", "#include TEXT(FOLDER/v.h)"),
        ("HEADER = '\"{0}/inc/v.h\"'", "#include HEADER"),
    ],
)
def test_an_absolute_path_in_a_macro(tmp_path, defines, line):
    source = f"#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n{line}{kernel()}"
    listed = f"defines = {{ {defines.format(tmp_path)} }}"
    folder = projects.make(tmp_path / "p", {"k.cu": source}, listed)
    for value in (3, 4):
        projects.write(tmp_path, {"inc/v.h": f"#define VALUE {value}"})
        assert values(folder) == {"k": value}


def test_embed(tmp_path):
    source = """
        #define NAME "data/named.bin"
        constexpr char beside[] = {
        #embed "data/a.bin"
        }, angled[] = {
        #embed <b.bin>
        }, named[] = {
        #embed NAME
        };
        #if __has_embed("maybe.bin")
        #define VALUE 2
        #else
        #define VALUE 1
        #endif
    """
    source += "".join(
        kernel(f"of_{each}", f"sizeof {each}") for each in ("beside", "angled", "named")
    )
    files = {"k.cu": source + kernel(), "data/a.bin": b"\r\n\0\0", "more/b.bin": b"\xff\r\0"}
    files["data/named.bin"] = b"\xef\xbb\xbf12"
    flags = 'hip-flags = "--embed-dir=more -w"'
    folder = projects.make(tmp_path / "p", files, flags, targets="gfx942")
    assert values(folder) == {"of_beside": 4, "of_angled": 3, "of_named": 5, "k": 1}
    assert folder / "maybe.bin" in planned(folder).inputs.files.absent
    projects.write(folder, {"maybe.bin": "x", "data/a.bin": b"\0" * 7})
    assert values(from_sdist(folder)) == {"of_beside": 7, "of_angled": 3, "of_named": 5, "k": 2}


def linked_project(tmp_path, toolchain="", target="sm_90"):
    once = "#pragma once\nstruct Once { char c[5]; };"
    projects.write(
        tmp_path / "shared",
        {
            "config.h": "#define VALUE 2",
            "gpu/linked.cu": '#include "../config.h"\n#if __has_include("../only_own.h")\n#error\n#endif'
            + '\n#include "own_too.h"'
            + kernel("linked"),
            "gpu/own_too.h": "",
            "gpu/notes.txt": "kept",
        },
    )
    files = {
        "config.h": "#define VALUE 1",
        "only_own.h": "",
        "inc/asked.h": "",
        "own.cu": '#include "config.h"\n#include "only_own.h"' + kernel("own"),
        "through.cu": '#include "gpu/../config.h"' + kernel("through"),
        "turn.cu": '#include "empty/../config.h"' + kernel("turn"),
        "asks.cu": "#if __has_include(<../asked.h>)\n#define VALUE 4\n#endif" + kernel("asks"),
        "once.cu": "".join(
            f'#include "{name}"\n' for name in ("real/o.h", "alias/o.h", "o.h", "hard.h")
        )
        + kernel("once", "sizeof(Once)"),
        "real/o.h": once,
        "MANIFEST.in": "include gpu/notes.txt",
    }
    listed = 'include-dirs = "inc/empty"'
    folder = projects.make(
        tmp_path / "p", files, listed, toolchain, target, sources='["*.cu", "gpu/*.cu"]'
    )
    (folder / "empty").mkdir()
    (folder / "inc/empty").mkdir()
    (folder / "gpu").symlink_to(tmp_path / "shared/gpu")
    (folder / "alias").symlink_to("real")
    (folder / "o.h").symlink_to("real/o.h")
    (folder / "hard.h").hardlink_to(folder / "real/o.h")
    return folder


IN_LINKED_PROJECT = {"own": 1, "linked": 2, "through": 2, "turn": 1, "asks": 4, "once": 5}


@pytest.mark.parametrize(("toolchain", "target"), COMPILERS)
def test_links_and_turns_lead_where_they_do_on_disk(tmp_path, toolchain, target):
    assert values(linked_project(tmp_path, toolchain, target)) == IN_LINKED_PROJECT


def test_an_sdist_keeps_the_links_that_matter(tmp_path):
    unpacked = from_sdist(linked_project(tmp_path))
    shutil.rmtree(tmp_path / "shared")
    assert values(unpacked) == IN_LINKED_PROJECT
    assert (unpacked / "gpu/notes.txt").read_text() == "kept"


def test_linked_sources_each_get_their_own_header(tmp_path):
    folder = linked_project(tmp_path)
    with (folder / "pyproject.toml").open("a") as toml:
        toml.write("link = true\n")
    assert values(folder) == IN_LINKED_PROJECT


def test_a_link_that_nothing_leaves_becomes_a_plain_folder(tmp_path):
    projects.write(
        tmp_path, {"shared/k.cu": '#include "v.h"' + kernel(), "shared/v.h": "#define VALUE 3"}
    )
    folder = projects.make(tmp_path / "p", {}, sources='"gpu/k.cu"')
    (folder / "gpu").symlink_to(tmp_path / "shared")
    unpacked = from_sdist(folder)
    assert not (unpacked / "gpu").is_symlink() and values(unpacked) == {"k": 3}


def test_a_link_to_its_own_folder(tmp_path):
    header = (
        '#pragma once\n#include "again/v.h"\n#include "../p/v.h"\n#define VALUE 3\nstruct S {};'
    )
    folder = projects.make(tmp_path / "p", {"k.cu": '#include "v.h"' + kernel(), "v.h": header})
    (folder / "again").symlink_to(".")
    assert values(folder) == {"k": 3}


@pytest.mark.parametrize(
    "lines",
    [
        '%:include "v.h"',
        '/* a\n b */ # /* c */ include \\\n "v.h" /* d\n */',
        'const char* s = R"(\n/*)";\n#include "v.h"\n/**/',
        '#define HAS(x) __has_include(x)\n#if HAS("v.h")\n#endif',
    ],
)
def test_each_way_to_write_an_include(tmp_path, lines):
    folder = projects.make(tmp_path, {"k.cu": lines, "v.h": ""})
    assert "v.h" in planned(folder).tasks[0].job.files


STRINGS = "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n#define JOIN(a, b) a##b\n"


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ('#define H "v.h"\n#include H', {"v.h"}),
        ('#include "late.h"\n#include LATE', {"late.h", "v.h"}),
        ('#if A\n#define H "v.h"\n#else\n#define H <w.h>\n#endif\n#include H', {"v.h", "inc/w.h"}),
        ("#define NAME v\n#include TEXT(NAME.h)", {"v.h"}),
        ("#define TOP .hidden\n#include TEXT(TOP/v.txt)", {".hidden/v.txt"}),
        ("#define UP ..\n#define H <UP/v.h>\n#include H", {"v.h"}),
        ("#include TEXT(JOIN(sm, 80).h)", {"sm80.h"}),
        ('#define H_2 "v.h"\n#include JOIN(H_, 2)', {"v.h"}),
        ('#define HAS(x) __has_include(x)\n#define ANY(x) HAS(x)\n#if ANY("v.h")\n#endif', {"v.h"}),
        ('#define DATA "v.h"\n#embed DATA', {"v.h"}),
    ],
)
def test_a_computed_name_leads_only_to_what_its_macros_can_spell(tmp_path, lines, named):
    files = dict.fromkeys(["v.h", "inc/w.h", ".hidden/v.txt", "sm80.h", "unused.h", ".env"], "")
    files |= {"k.cu": f'{STRINGS}#define OTHER ".env"\n{lines}', "late.h": '#define LATE "v.h"'}
    folder = projects.make(tmp_path, files, 'include-dirs = "inc"')
    assert set(planned(folder).tasks[0].job.files) == {"k.cu", *named}


def test_a_comment_includes_nothing(tmp_path):
    source = '// #include "v.h"\n/*\n#include "v.h"\n*/\n#define __has_include(x) 0\n'
    folder = projects.make(tmp_path, {"k.cu": source, "v.h": ""})
    assert list(planned(folder).tasks[0].job.files) == ["k.cu"]


def work_of_planning(folder):
    """Counts calls, and the bytes that regular expressions are given."""
    work = 0

    def count(frame, event, argument):
        nonlocal work
        work += 1
        if event == "call" and frame.f_globals["__name__"].startswith("re"):
            work += len(frame.f_locals.get("string", "")) // 20

    project = load.load(folder)
    sys.setprofile(count)
    try:
        made = plan(project, project.modules[0])
    finally:
        sys.setprofile(None)
    return work + len(made.inputs.files.absent), made


def test_the_search_grows_in_step_with_computed_includes(tmp_path):
    def work(count):
        files = {"k.cu": "".join(f"#include <d{index}/h.h>\n" for index in range(count))}
        for index in range(count):
            files[f"lib/d{index}/h.h"] = f'#define NEXT "t{index}.table"\n#include NEXT\n'
            files[f"lib/d{index}/t{index}.table"] = ""
        folder = projects.make(tmp_path / str(count), files, 'include-dirs = "lib"')
        done, made = work_of_planning(folder)
        assert set(made.tasks[0].job.files) == set(files)
        return done

    assert work(200) < 4.5 * work(50)


def test_planning_grows_in_step_with_distinct_templates(tmp_path):
    def work(count):
        source = "".join(f"template <class T> __global__ void t{n}(T) {{}}\n" for n in range(count))
        listed = ", ".join(f'k{n} = "t{n}<int>"' for n in range(count))
        files = {"a.cu": SAXPY, "b.cu": source}
        folder = projects.make(tmp_path / str(count), files, f"instantiate = {{ {listed} }}")
        done, made = work_of_planning(folder)
        assert [len(task.job.instances) for task in made.tasks] == [0, count]
        return done

    assert work(400) < 4.5 * work(100)


def test_stray_files_stop_no_build(tmp_path):
    files = {"k.cu": '#define H "v.h"\n#include H' + kernel(), "inc/v.h": "#define VALUE 3"}
    folder = projects.make(tmp_path / "p", files, 'include-dirs = "inc"', sources='"*.cu"')
    for name in (".#k.cu", ".#v.h", "inc/.#v.h", "inc/gone.h", "gone.cu"):
        (folder / name).symlink_to("user@host.1234")
    projects.write(folder, {f"inc/{NOT_UTF8}.h": "", f"{NOT_UTF8}/a.h": ""})
    assert values(folder) == values(from_sdist(folder)) == {"k": 3}


@pytest.mark.parametrize(
    "files",
    [
        {f"{NOT_UTF8}.cu": SAXPY},
        {f"{NOT_UTF8}/k.cu": SAXPY},
        {"k.cu": b'#include "caf\xe9.h"', f"{NOT_UTF8}.h": ""},
        {"k.cu": b'#include "caf\xe9/a.h"', f"{NOT_UTF8}/a.h": ""},
    ],
)
def test_a_name_that_is_not_utf8_is_refused(tmp_path, files):
    folder = projects.make(tmp_path, files, sources='"**/*.cu"')
    with pytest.raises(BuildError, match=r"caf\\xe9.* is not UTF-8.*Rename it"):
        values(folder)


@pytest.mark.parametrize(("toolchain", "target"), COMPILERS)
def test_folders_around_the_project_may_have_any_name(tmp_path, toolchain, target):
    around = tmp_path / NOT_UTF8
    source = '#include "../v.h"' + kernel()
    projects.write(around, {"v.h": "#define VALUE 3", f"{NOT_UTF8} `x/k.cu": source})
    folder = projects.make(around / NOT_UTF8, {}, "", toolchain, target, sources='"gpu/k.cu"')
    (folder / "gpu").symlink_to(around / f"{NOT_UTF8} `x")
    assert values(folder) == {"k": 3}
