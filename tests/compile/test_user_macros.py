"""A user's macro of any ordinary name leaves our headers alone, and keeps its meaning."""

import re

import pytest

from gpu_build_backend import shim

# Not ordinary: C++'s own words, what the source below uses, and the words that the vendors'
# __global__ and __device__ expand to.
TAKEN = """alignas asm auto bool break case char class const constexpr continue default defined do
double else enum explicit extern false float for friend if inline int long namespace nullptr operator
private public register return short signed sizeof static static_assert static_cast struct switch
template this true typedef typename union unsigned using void volatile while and or not xor decltype
noexcept delete new include main printf fprintf exit stdout stderr std assert global device host launch_bounds""".split()
PROGRAM = """
GPU_HOST_FUNCTION(int, my_function, int);
__global__ void __launch_bounds__(64) my_kernel(int* my_out) { *my_out = MY_SUM; }
__device__ int main() { fprintf(stdout, "%d", my_function(1)); fprintf(stderr, "!"); return 0; }
"""
AMD_HEADERS = ("cuda_fp16.h", "cuda_bf16.h", "cuComplex.h", "cooperative_groups.h")
ROUTES = [
    ("compute_80", ""),
    ("gfx942", ""),
    pytest.param("compute_80", 'compiler = "nvcc"', marks=pytest.mark.needs("nvcc")),
]


def names_in_our_headers():
    text = "\n".join(path.read_text() for path in shim.TEMPLATES.glob("device/include/**/*.h"))
    code = re.sub(r"//.*", "", text)
    names = set(re.findall(r"\b[A-Za-z]\w*", code)) - set(re.findall(r"#\s*define (\w+)", code))
    ours = re.compile(r"(?i:gpu_build|HIP|CUDA)|CU|cu[A-Z]|nvtx|NVTX|omp_")
    return sorted({"N", "T", *(name for name in names if not ours.match(name))} - set(TAKEN))


def project(compiled, target, compiler, source, lines):
    system = 'toolchain = "system"' if compiler else ""
    return compiled({"k.cu": source}, f"{compiler}\n{lines}", system, targets=target)


@pytest.mark.parametrize(("target", "compiler"), ROUTES)
def test_every_name_of_our_headers_may_be_in_defines(compiled, target, compiler):
    names = names_in_our_headers()
    assert {"A", "B", "R", "U", "x", "value", "size", "out", "gpu", "status"} <= set(names)
    defines = ", ".join(f"{name} = 1" for name in names)
    includes = [f"#include <{name}>\n" for name in AMD_HEADERS if target == "gfx942"]
    check = f'static_assert({" + ".join(names)} == {len(names)}, "");\n'
    source = "".join(includes) + check + PROGRAM.replace("MY_SUM", "1")
    module = project(
        compiled, target, compiler, source, f"program = true\ndefines = {{ {defines} }}"
    )
    assert "my_kernel" in module.kernels and list(module.manifest.host_functions) == ["my_function"]


@pytest.mark.parametrize(("target", "compiler"), ROUTES)
def test_macros_of_a_source_and_of_flags(compiled, target, compiler):
    source = """
        #define T 2
        #define size 3
        #include <gpu_build/rpc.h>
        static_assert(T + size + N == 9, "");
        __global__ void k() { gpu::print("%d", T); }
    """
    lines = 'rpc = true\ncuda-flags = "-DN=4"\nhip-flags = ["-D", "N=4"]'
    assert list(project(compiled, target, compiler, source, lines).kernels) == ["k"]


@pytest.mark.parametrize(("target", "compiler"), ROUTES)
def test_a_macro_that_is_meant_for_the_c_library_reaches_it(compiled, target, compiler):
    source = "#include <assert.h>\n__global__ void k(int n) { assert(n > 12345); }"
    for defines, asserts in (("N = 1", True), ("N = 1, NDEBUG = 1", False)):
        module = project(compiled, target, compiler, source, f"defines = {{ {defines} }}")
        assert (b"12345" in module.data(target) or b"12346" in module.data(target)) == asserts


@pytest.mark.parametrize(("target", "compiler"), ROUTES)
def test_a_define_keeps_its_text(compiled, target, compiler):
    source = """
        #ifndef TWICE
        #error
        #endif
        static_assert(sizeof(TEXT) == 7 && TWICE(3) == 6 && LAST == 4, "");
        __global__ void k(T* out) {}
    """
    lines = """defines = { T = "double", TEXT = '"/* a,b"', "TWICE(x)" = "(2 * (x))", LAST = 4 }"""
    (param,) = project(compiled, target, compiler, source, lines).kernels["k"].params
    assert param.type == "double*"
