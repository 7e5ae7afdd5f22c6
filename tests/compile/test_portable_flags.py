"""A flag that changes what a .cu source means reaches AMD and the CPU too, or is refused."""

import re

import numpy as np
import pytest
from support.projects import SAXPY
from support.wheels import own_cpu

EVERYWHERE = f"sm_90 gfx942 {own_cpu()}"
VALUE = """
#if __has_include(<value.h>)
#include <value.h>
#endif
#ifndef VALUE
#define VALUE 1
#endif
__global__ void f(int* out) { *out = VALUE; }
"""
ARITHMETIC = """
extern "C" __global__ void fused(const float* x, float* out) { *out = x[0] * x[1] + x[2]; }
extern "C" __global__ void quotient(const float* x, float* out) { *out = x[0] / x[1]; }
"""


def values(module):
    return {image.kernels["f"].constants["value"] for image in module.images.values()}


@pytest.mark.parametrize(
    ("flags", "module", "expected"),
    [
        ("-DVALUE=2", "", 2),
        ("-DVALUE=2 -DVALUE=3", "defines = { VALUE = 4 }", 3),
        ("-UVALUE", "defines = { VALUE = 4 }", 1),
        ("-Iinc -I/usr/include", "", 5),
        ("-isystem inc", "", 5),
        ("-include inc/value.h", "", 5),
        ("-std=c++20 -DVALUE=__cplusplus/100", "", 2020),
        ("-G -DVALUE=__CUDACC_DEBUG__+5", "", 6),
        ("-Xcompiler -DVALUE=7,-fPIC", 'compiler = "nvcc"', 7),
    ],
)
def test_every_target_sees_the_same_macros(compiled, capfd, flags, module, expected):
    settings = f'cuda-flags = "{flags}"\nkernels.f.constants.value = "VALUE"\n{module}'
    files = {"k.cu": VALUE, "inc/value.h": "#define VALUE 5\n"}
    assert values(compiled(files, settings, targets=EVERYWHERE)) == {expected}
    assert "redefined" not in capfd.readouterr().err


def test_the_environments_flags_reach_every_target(compiled, monkeypatch):
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-DVALUE=8")
    module = compiled({"k.cu": VALUE}, 'kernels.f.constants.value = "VALUE"', targets=EVERYWHERE)
    assert values(module) == {8}


def test_a_hip_source_gets_none_of_them(compiled):
    files = {"a.cu": "__device__ int a = VALUE;", "b.hip": f"#ifndef VALUE\n{SAXPY}\n#endif"}
    assert compiled(files, 'cuda-flags = "-DVALUE=2"\nlink = true', targets="gfx942").kernels


@pytest.mark.parametrize("target", ["gfx942", own_cpu()])
@pytest.mark.parametrize(
    "flags",
    [
        "-Xcompiler -funsigned-char",
        "-Xcicc -O0",
        "-Xcudafe --unsigned_chars",
        "--no-source-include",
    ],
)
def test_what_clang_cannot_follow_is_refused(refused, target, flags):
    message = refused(module=f'cuda-flags = "{flags}"', targets=target)
    assert flags.split()[-1] in message and "NVIDIA alone" in message


def test_flags_that_only_tune_nvidias_code_change_no_other_job(compiled, capfd):
    compiled(targets="gfx942")
    capfd.readouterr()
    flags = "-maxrregcount=32 -O3 -Xcudafe --diag_suppress=1 -Xcompiler -mavx2,-fPIC -Xptxas -v"
    compiled(module=f'cuda-flags = "{flags}"', targets="gfx942")
    assert "4 of 4 jobs are in the cache" in capfd.readouterr().err


@pytest.mark.parametrize(("flags", "expected"), [("-fmad=false", 0), ("--fmad=true", 2**-24)])
def test_contraction_on_the_cpu(compiled, load, flags, expected):
    if expected and own_cpu() == "cpu-x86_64":
        pytest.skip("this CPU has no fused multiply-add")
    module = compiled({"k.cu": ARITHMETIC}, f'cuda-flags = "{flags}"', targets=own_cpu())
    out = np.ones(1, "f")
    load("demo", folder=module.install()).fused[1, 1](
        np.array([1 + 2**-12, 1 + 2**-12, -1 - 2**-11], "f"), out
    )
    assert out[0] == expected


@pytest.mark.parametrize(
    ("flags", "fuses", "flushes", "is_exact"),
    [
        ("", True, False, True),
        ("-fmad=false", False, False, True),
        ("-ftz=true", True, True, True),
        ("--use_fast_math", True, True, False),
        ("-ftz=false -prec-div=true -fmad=false --use_fast_math", False, False, True),
    ],
)
def test_arithmetic_on_amd(compiled, tmp_path, flags, fuses, flushes, is_exact):
    settings = {"gpu-build.keep-intermediates": str(tmp_path / "kept")}
    compiled({"k.cu": ARITHMETIC}, f'cuda-flags = "{flags}"', targets="gfx942", settings=settings)
    text = (tmp_path / "kept/demo.kernels/k.cu/gfx942.s").read_text()
    code = dict(re.findall(r"(?ms)^(fused|quotient):(.*?)^\.Lfunc_end", text))
    assert bool(re.search(r"v_(fma|mad)", code["fused"])) == fuses
    assert ("float_denorm_mode_32 0" in code["fused"]) == flushes
    assert ("v_div_fixup" in code["quotient"]) == is_exact


SUBNORMALS = """
__global__ void scale(const float* x, float* out, const double* wide, double* wide_out) {
  out[0] = x[0] * x[1];
  out[1] = x[2] * x[3];
  out[2] = x[0] > 0;
  out[3] = x[0];
  *wide_out = *wide * 0.5;
}
"""


@pytest.mark.parametrize(
    ("flags", "flushes"),
    [
        ("", False),
        ("-ftz=true", True),
        ("--use_fast_math", True),
        ("--use_fast_math -ftz=false", False),
    ],
)
def test_subnormals_on_the_cpu(compiled, load, flags, flushes):
    module = compiled({"k.cu": SUBNORMALS}, f'cuda-flags = "{flags}"', targets=own_cpu())
    x = np.array([2**-130, 2**100, -(2**-100), 2**-30], "f")
    out = np.ones(4, "f")
    wide = np.array([2.0**-1030])
    load("demo", folder=module.install()).scale[1, 1](x, out, wide, wide)
    kept = [2**-30, -(2**-130), 1, 2**-130]
    assert out.tolist() == ([0, 0, 0, 2**-130] if flushes else kept)
    assert np.signbit(out[1]) and wide[0] == 2.0**-1031
