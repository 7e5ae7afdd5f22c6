"""On AMD and the CPU, a function with no annotation serves device code, and host code is dropped."""

import re

import numpy as np
import pytest
from support import projects, wheels
from support.projects import KERNELS

FILES = {"k.cu": KERNELS / "helpers.cu", "helpers.cuh": KERNELS / "helpers.cuh"}
HELPER = "int twice(int x) { return 2 * x; }\n"
WORSE = "__device__ int twice(float) { return -1; }"


def first_error(message):
    return re.search(r".*error: .*", message)[0]


def test_helpers_of_every_shape_give_their_values(compiled, load):
    built = compiled(FILES, targets="gfx942 cpu")
    kernels = load("demo", folder=built.install())
    out = np.zeros(19, np.int32)
    kernels.all_shapes[1, 1](out)
    assert out.tolist() == [6, 10, 8, 9, 101, 1001, 0, 12, 8, 0, 1, 2, 5, 5, -5, 6, 11, 41, 3]
    assert len(built.images["gfx942"].kernels) == len(built.kernels) == 3


def test_a_function_may_be_defined_once_for_each_side(compiled, load):
    source = """
        __device__ int twice(int*) { return 1; }
        __host__ int twice(int*) { return 2; }
        __global__ void f(int* p) { *p = twice(10) + twice(p); }
    """
    kernels = load("demo", folder=compiled({"k.cu": HELPER + source}, targets="cpu").install())
    out = np.zeros(1, np.int32)
    kernels.f[1, 1](out)
    assert out == 21


@pytest.mark.parametrize(
    ("rivals", "call"),
    [
        (HELPER + "__device__ int twice(float) { return -1; }", "twice(10)"),
        (
            "#define ON_GPU __device__\n#define TWICE(T) T twice(T x) { return 2 * x; }\n"
            "ON_GPU int twice(double) { return -1; }\nTWICE(int)",
            "twice(10)",
        ),
        (
            "template <class T> T twice(T x) { return 2 * x; } __device__ int twice(long) { return -1; }",
            "twice(10)",
        ),
        (
            "#if 0\n#define HELPER __device__\n#else\n#define HELPER\n#endif\n"
            "HELPER int twice(int x) { return 2 * x; } __device__ int twice(float) { return -1; }",
            "twice(10)",
        ),
        (
            "#define BEGIN {\nint twice(int x) BEGIN return 2 * x; }\n"
            "__device__ int twice(float) { return -1; }",
            "twice(10)",
        ),
        ('#line 1 "generated.cu"\n' + HELPER + WORSE, "twice(10)"),
        ("int (twice)(int x) { return 2 * x; }" + WORSE, "twice(10)"),
        ("decltype(int{}) twice [[maybe_unused]] (int x) { return 2 * x; }" + WORSE, "twice(10)"),
        (
            HELPER + "__device__ constexpr int twice(float) { return -1; }",
            "[] { const int folded = twice(10); return folded; }()",
        ),
        (
            "struct S { int v; S() = default; template <class T> S(T&) : v(20) {} };",
            "[] { S first{}; return S(first).v; }()",
        ),
        ("int __popc(short x) { return 2 * x; }", "__popc(short(10))"),
        ("enum E { ten = 10 }; int operator+(E a, E b) { return 20; }", "ten + E(0)"),
        ("struct S { int v; S(int x) : v(2 * x) {} __device__ S(float) : v(-1) {} };", "S(10).v"),
    ],
)
def test_the_best_overload_wins_though_another_would_build(compiled, load, rivals, call):
    source = f"{rivals}\n__global__ void f(int* p) {{ *p = {call}; }}"
    built = compiled({"k.cu": source}, targets=wheels.own_cpu())
    out = np.zeros(1, np.int32)
    load("demo", folder=built.install()).f[1, 1](out)
    assert out == 20


def test_an_unused_member_of_a_template_ends_with_its_body(compiled):
    source = """
        template <class T> struct Box {
          void unused() {
        #if 0
            never;
        #endif
          }
        };
        static_assert(sizeof(Box<int>) == 1);
        #include <cassert>
        __global__ void f(Box<int> box, int* p) { assert(twice(*p)); }
    """
    assert list(compiled({"k.cu": HELPER + source}, targets="gfx942").kernels) == ["f"]


def test_they_are_listed_once_for_all_of_a_vendors_targets(compiled, tmp_path):
    source = HELPER + "__global__ void f(int* p) { *p = twice(*p); }"
    # Clang appends a line to this file in each run, and only the listing has -ast-dump.
    log = tmp_path / "runs"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC_PRINT_OPTIONS", "1")
        patch.setenv("CC_PRINT_OPTIONS_FILE", str(log))
        compiled(
            {"k.cu": source}, targets="gfx90a gfx942 gfx1100", settings={"gpu-build.cache": "off"}
        )
    assert log.read_text().count("-ast-dump=json") == 1


def test_a_hip_source_has_them_too(compiled):
    source = "#include <cassert>\n" + HELPER + "__global__ void f(int* p) { assert(twice(*p)); }"
    assert list(compiled({"k.hip": source}, targets="gfx942").kernels) == ["f"]


def test_a_helper_may_be_in_another_linked_source(compiled, load):
    files = {
        "a.cu": "int lane();\n__global__ void f(int* p) { p[lane()] = 1; }",
        "b.cu": "int index();\nint lane() { return index(); }\nvoid for_host() { throw 1; }",
        "c.cu": "int index() { return threadIdx.x; }",
    }
    kernels = load("demo", folder=compiled(files, "link = true", targets="cpu").install())
    out = np.zeros(3, np.int32)
    kernels.f[1, 2](out)
    assert out.tolist() == [1, 1, 0]


def test_the_best_overload_wins_though_another_linked_source_defines_it(compiled, load):
    files = {
        "a.cu": f"int twice(int); {WORSE} __global__ void f(int* p) {{ *p = twice(10); }}",
        "b.cu": HELPER,
    }
    built = compiled(files, "link = true", targets=wheels.own_cpu())
    out = np.zeros(1, np.int32)
    load("demo", folder=built.install()).f[1, 1](out)
    assert out == 20


def test_a_header_outside_the_project_is_read_and_left_as_it_is(compiled, tmp_path):
    folder = projects.write(tmp_path / "a;b", {"twice.h": HELPER})
    source = "#include <twice.h>\n__global__ void f(int* p) { *p = twice(*p); }"
    built = compiled({"k.cu": source}, f'hip-flags = ["-I{folder}"]', targets="gfx942")
    assert list(built.kernels) == ["f"]
    assert (folder / "twice.h").read_text() == HELPER


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "__global__ void f(int* p) {\n*p = twice(1);\n*p = misspelt;\n}",
            r"k\.cu:4:6: error: .*'misspelt'",
        ),
        (
            "void fail() {\nthrow 1;\n}\n__global__ void f(int* p) { *p = twice(1); fail(); }",
            r"k\.cu:3:1: error: cannot use 'throw'",
        ),
        (
            "int elsewhere();\n__global__ void f(int* p) { *p = twice(1) + elsewhere(); }",
            r"k\.cu:3:\d+: error: .*'elsewhere'",
        ),
    ],
)
def test_the_first_error_is_the_true_one(refused, source, expected):
    assert re.match(expected, first_error(refused({"k.cu": HELPER + source}, targets="cpu")))
