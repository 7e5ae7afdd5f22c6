"""Each of nvcc's flags has nvcc's effect, or is refused."""

import json
import re

import pytest
from support import projects
from support.projects import SAXPY

from gpu_build_backend.backends.nvidia import cubin
from gpu_build_backend.binary import elf
from gpu_build_backend.frontends.cuda.flags.nvcc_options import BY_SPELLING

SYSTEM = 'toolchain = "system"'
BOTH = [
    pytest.param("", id="NVRTC"),
    pytest.param(SYSTEM, marks=pytest.mark.needs("nvcc"), id="nvcc"),
]
HUNGRY = """
extern "C" __global__ void k(float* p, int n) {
  float v[48];
  _Pragma("unroll") for (int i = 0; i < 48; ++i) v[i] = p[i] / p[n];
  for (int j = 0; j < n; ++j) {
    _Pragma("unroll") for (int i = 0; i < 48; ++i) v[i] = v[i] * v[(i + 7) % 48] + p[j];
  }
  _Pragma("unroll") for (int i = 0; i < 48; ++i) p[i] = v[i];
}
"""
SHOW = "#define QUOTE(...) #__VA_ARGS__\n#define TEXT(...) QUOTE(__VA_ARGS__)\n" + SAXPY


def listed(*flags):
    return f"cuda-flags = {json.dumps(flags)}"


def registers(module):
    return module.images["sm_90"].kernels["k"].registers


def machine_code(data):
    with elf.opened(data, "k", cubin.ELF) as file:
        return file.get_section_by_name(".text.k").data()


@pytest.mark.parametrize("toolchain", BOTH)
@pytest.mark.parametrize(
    "settings",
    [
        'cuda-flags = "--maxrregcount=32"',
        'cuda-flags = "-Xptxas -v,-maxrregcount=32"',
    ],
)
def test_a_register_limit(compiled, toolchain, settings):
    assert registers(compiled({"k.cu": HUNGRY}, settings, toolchain)) <= 32


@pytest.mark.parametrize("toolchain", BOTH)
def test_the_variables_come_before_and_after_the_key(compiled, refused, monkeypatch, toolchain):
    def build(settings=""):
        return registers(compiled({"k.cu": HUNGRY}, settings, toolchain))

    assert build() > 48
    monkeypatch.setenv("NVCC_PREPEND_FLAGS", "-ccbin=g++ -maxrregcount=32")
    assert build() == 32
    assert build(listed("-maxrregcount=40")) == 40
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-maxrregcount=48")
    assert build(listed("-maxrregcount=40")) == 48
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-m32")
    assert "NVCC_APPEND_FLAGS" in refused(project=toolchain)


@pytest.mark.parametrize("variable", ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"])
def test_the_variables_choose_no_target_and_no_output(compiled, monkeypatch, variable):
    flags = "-gencode arch=compute_80,code=sm_80 -arch=native --keep -MD -maxrregcount=32"
    monkeypatch.setenv(variable, flags)
    module = compiled({"k.cu": HUNGRY}, targets="sm_90 gfx942")
    assert list(module.images) == ["sm_90", "gfx942"]
    assert registers(module) == 32


@pytest.mark.needs("nvcc")
@pytest.mark.parametrize(
    "flags",
    [
        "-maxrregcount=32 -Xptxas -maxrregcount=64",
        "--fmad=false --use_fast_math",
        "-Xptxas -dlcm=cg,-O1",
        "-G",
        "-G -dopt=on",
        "-Ofc=max",
        "-Ofc=mid -Werror all-warnings",
    ],
)
def test_the_machine_code_is_that_of_nvcc_alone(compiled, tmp_path, flags):
    projects.write(tmp_path, {"k.cu": HUNGRY})
    projects.run("nvcc", "-arch=sm_90", "-cubin", *flags.split(), "k.cu", cwd=tmp_path)
    module = compiled({"k.cu": HUNGRY}, f'cuda-flags = "{flags}"', SYSTEM)
    assert machine_code(module.data("sm_90")) == machine_code((tmp_path / "k.cubin").read_bytes())
    assert module.kernels["k"].params[1].name == "n"


@pytest.mark.parametrize(
    ("flags", "same"),
    [
        ("-G", "debug = true\nptxas-flags = '--dont-merge-basicblocks --return-at-end'"),
        ("-lineinfo", "lineinfo = true"),
        ("-G -dopt on", "lineinfo = true"),
        ("-Xptxas=-dlcm=cg", "ptxas-flags = '-dlcm=cg'"),
        ("-O3 -m64 --expt-relaxed-constexpr -Xcompiler -fPIC,-Wall -arch=sm_90 -lcuda -t0", ""),
    ],
)
def test_nvrtc_takes_a_flag_like_its_key(compiled, flags, same):
    module = compiled({"k.cu": HUNGRY}, f'cuda-flags = "{flags}"')
    expected = compiled({"k.cu": HUNGRY}, same)
    assert machine_code(module.data("sm_90")) == machine_code(expected.data("sm_90"))
    assert (b".debug_line" in module.data("sm_90")) == (b".debug_line" in expected.data("sm_90"))
    assert module.kernels["k"].params[1].name == "n"


@pytest.mark.parametrize("link", ["false", "true"])
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('cuda-flags = "--fmad=false --ftz=true --prec-div=false"', "div.full.ftz mul.rn.ftz"),
        ("fast-math = true", "div.approx.ftz fma.rn.ftz"),
        ('cuda-flags = "--fmad=false -use_fast_math"', "div.approx.ftz mul.rn.ftz"),
    ],
)
def test_floating_point_flags(compiled, settings, expected, link):
    module = compiled({"k.cu": HUNGRY}, f"{settings}\nlink = {link}", targets="compute_90")
    found = re.findall(r"((?:div|mul|fma)\S*)\.f32", module.data("compute_90").decode())
    assert set(found) == set(expected.split())


def test_a_register_limit_with_linking(compiled):
    assert (
        registers(compiled({"k.cu": HUNGRY}, 'cuda-flags = "-maxrregcount 32"\nlink = true')) == 32
    )


def test_effects_on_ptxas_reach_run_time_compilation(compiled):
    settings = 'jit = true\ncuda-flags = "-maxrregcount=32 -Xptxas -dlcm=cg"\nptxas-flags = "-O2"'
    bounded = 'extern "C" __global__ void __launch_bounds__(64) bounded() {}'
    module = compiled({"k.cu": HUNGRY + bounded}, settings)
    flags = json.loads(module.manifest.jit["options"])["ptxas_flags"]
    assert flags == ["-dlcm=cg", "--maxrregcount=32", "-O2"]
    # The driver's compiler gets no flags, so the PTX must have the limit in itself.
    (target,) = (name for name in module.images if name.startswith("compute"))
    assert module.data(target).count(b".maxnreg") == 1
    assert registers(compiled({"k.ptx": module.data(target)})) == 32


def test_cuda_flags_leave_other_languages_alone(compiled):
    text = compiled({"k.cu": HUNGRY}, targets="compute_90").data("compute_90")
    assert registers(compiled({"k.ptx": text}, listed("-maxrregcount=32"))) > 32


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        ("-dlcm=cg", "ptxas-flags"),
        ("-gencode arch=compute_80,code=sm_80", "targets"),
        ("-Xptxas -arch=sm_100", "targets"),
        ("-m32", "only value here is 64"),
        ("-dlto", "link = true"),
        ("-Xcompiler -funsigned-char", 'compiler = "nvcc"'),
        ("-Werror all-warnings", 'compiler = "nvcc"'),
        ("--use-pch=/a.pch", "remove the flag"),
        ("-Xcudafe --preinclude=/a.h", "-include"),
        ("--fdevice-syntax-only", "remove the flag"),
        ("--keep", "GPU_BUILD_KEEP_INTERMEDIATES"),
        ("-maxrregcount", "lacks its value"),
        ("@loop", "names itself"),
        ("-optf gone", "cannot read gone"),
    ],
)
def test_refusals(refused, flags, cure):
    assert cure in refused({"k.cu": SAXPY, "loop": "@loop"}, f'cuda-flags = "{flags}"')


@pytest.mark.needs("nvcc")
def test_the_table_has_every_option_of_nvcc():
    spellings = re.findall(
        r"(?m)^(--[\w-]+).*\((-[\w-]+)\) *$", projects.run("nvcc", "--help").stdout
    )
    assert len(spellings) > 100
    for long, short in spellings:
        assert BY_SPELLING[long] is BY_SPELLING[short]


@pytest.mark.parametrize("toolchain", BOTH)
def test_macros_keep_their_text(compiled, toolchain):
    flags = ["-DONE=1,TWO=2", "-DPAIR=f(1,2)", r"-DLIST=a\,b", "-DSAID=\"`x` $y, 'z'\""]
    flags += [r"-DESCAPED=\"q\"", "-DGONE", "-UGONE", "-UBACK", "-DBACK=5", "-DREPLACED=7"]
    settings = listed(*flags) + "\ndefines = { SLASH = 'a\\', NEXT = 6, REPLACED = 0 }"
    source = (
        SHOW + "__device__ char a[] = TEXT(ONE TWO PAIR LIST GONE BACK NEXT REPLACED) SAID ESCAPED;"
    )
    data = compiled({"k.cu": source}, settings, toolchain).data("sm_90")
    assert b"1 2 f(1,2) a,b GONE 5 6 7`x` $y, 'z'q\0" in data


@pytest.mark.parametrize("toolchain", BOTH)
def test_folders_keep_their_names(compiled, tmp_path, toolchain):
    odd = "`touch ran` $HOME, \"a\" 'b' #"
    files = {
        f"{kind}{odd}/{kind}.h": f"#define {kind.upper()} {n}\n" for n, kind in enumerate("abcd")
    }
    files["k.cu"] = "#include <a.h>\n#include <b.h>\n#include <c.h>\n" + SHOW
    files["k.cu"] += '__device__ char text[] = "seen " TEXT(A B C D);'
    settings = listed(f"-Ib{odd}", "-isystem", f"c{odd}", "-include", f"d{odd}/d.h")
    settings += f"\ninclude-dirs = {json.dumps('a' + odd)}\nlineinfo = true"
    assert b"seen 0 1 2 3" in compiled(files, settings, toolchain).data("sm_90")


@pytest.mark.needs("nvcc")
def test_no_shell_reads_a_flag(compiled, refused, tmp_path):
    host = projects.write(tmp_path / "`echo` $x", {"g++": '#!/bin/sh\nexec c++ "$@"\n'}) / "g++"
    host.chmod(0o755)
    source = SHOW + "__device__ char text[] = TEXT(SAID);"
    settings = listed("-ccbin", str(host), "-Xcompiler", "-DSAID='\"`echo` $HOME\"'")
    assert b"`echo` $HOME" in compiled({"k.cu": source}, settings, SYSTEM).data("sm_90")
    assert "shell" in refused(module=listed("-frandom-seed=`echo`"), project=SYSTEM)


def test_a_flags_folder_comes_before_the_toolkit(compiled):
    files = {"k.cu": "#include <cuda_fp16.h>\n" + SAXPY, "inc/cuda_fp16.h": "__device__ int own;"}
    assert list(compiled(files, listed("-Iinc")).manifest.globals["k.cu"]) == ["own"]
    assert compiled({"k.cu": "#include <stdint.h>\n" + SAXPY}, listed("-I/usr/include")).kernels
