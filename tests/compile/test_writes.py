"""The manifest says which pointers each kernel writes, and what else it does."""

import re

import pytest
from support.launches import Foreign
from support.projects import KERNELS
from support.wheels import own_cpu

from gpu_build_backend import report

SOURCE = KERNELS / "writes.cu"
EXPECTED = {
    name: (pointers.split(), effects.split())
    for pointers, effects, name in re.findall(
        r"(?m)^//([^|\n]*)\|?(.*)\n__global__ void (\w+)", SOURCE.read_text()
    )
}


def doings(module):
    kernels = module.kernels.items()
    return {name: (report.written_pointers([each]), each.effects) for name, each in kernels}


def assert_doings(module, expected):
    found = doings(module)
    assert found.keys() == expected.keys()
    for name in expected:
        assert (name, found[name]) == (name, expected[name])


NO_CODE = {"on_some_gpus": ([], [])}
CHECKED_BY_NVIDIA = {"copies_ahead": (["out"], ["stops"])}  # its header asserts in a debug build


@pytest.mark.parametrize(
    ("target", "settings", "differences"),
    [
        ("sm_90", "", {}),
        ("sm_90", 'compiler = "nvcc"\ndebug = true', CHECKED_BY_NVIDIA),
        ("gfx942", "", NO_CODE),
        (own_cpu(), "", NO_CODE),
    ],
    ids=["nvrtc", "nvcc-debug", "amd", "cpu"],
)
def test_each_compiler_gives_the_same_answers(compiled, target, settings, differences):
    assert_doings(compiled({"k.cu": SOURCE}, settings, targets=target), EXPECTED | differences)


def test_all_images_count_and_the_manifest_has_only_what_const_does_not_say(compiled):
    source = """
        __global__ void k(float* read, float* on_hopper, const float* plain, const float* on_cpu) {
        #if __CUDA_ARCH__ >= 900
          *on_hopper = *read + *plain;
        #elif defined(GPU_BUILD_TARGET_CPU)
          *(float*)on_cpu = 1;
        #endif
        }
    """
    module = compiled({"k.cu": source}, targets=f"sm_75 sm_90 {own_cpu()}")
    assert [each.layout.written for each in module.kernels["k"].params] == [False, None, None, True]


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_linked_sources_and_calls_to_the_host(compiled, target):
    first = """
        #include <gpu_build/rpc.h>
        GPU_HOST_FUNCTION(void, swap, gpu::Bytes sent, gpu::Buffer received);
        __device__ void copy(float* to, float* from);
        __device__ int next();
        __device__ void say();
        __global__ void calls(float* in, float* out) { swap({in, 4}, {out, 4}); }
        __global__ void copies(float* in, float* out) { copy(out, in); }
        __global__ void counts(int* out) { *out = next(); say(); }
    """
    second = """
        static __device__ int counter;
        __device__ __noinline__ void copy(float* to, float* from) { *to = *from; }
        __device__ int next() { return counter++; }
        __device__ void say() { printf("."); }
    """
    module = compiled({"a.cu": first, "b.cu": second}, "link = true\nrpc = true", targets=target)
    expected = {
        "calls": (["out"], ["calls_host"]),
        "copies": (["out"], []),
        "counts": (["out"], ["prints", "reads_variables", "writes_variables"]),
    }
    assert_doings(module, expected)


def test_each_variant_has_its_own_answer_and_they_keep_one_outline(compiled):
    source = "template <int N> __global__ void k(int* a, int* b) { *(N % 2 ? a : b) = N; }"
    module = compiled({"k.cu": source}, f"kernels.k.variants.N = {list(range(200))}")
    assert any(image.is_shard for image in module.manifest.images)
    assert {each.outline for each in module.manifest.families["k"].variants} == {0}
    for kernel in module.kernels.values():
        assert report.written_pointers([kernel]) == ["a" if kernel.values["N"] % 2 else "b"]


def test_untyped_parameters_of_ptx_and_a_finished_image(compiled, load, attach):
    source = """
        .version 8.0
        .target sm_75
        .address_size 64
        .global .u32 counter;
        .visible .entry k(.param .u64 in, .param .b64 unused, .param .u64 out) {
          .reg .b64 %rd<2>; .reg .b32 x;
          ld.param.u64 %rd0, [in]; ld.param.u64 %rd1, [out];
          ld.u32 x, [%rd0]; st.u32 [%rd1], x;
        }
    """
    module = compiled({"k.ptx": source})
    assert doings(module) == {"k": (["arg2"], [])}
    kernels = load("demo", folder=module.install())
    kernels.fake = attach(kernels, "sm_90")
    frozen = Foreign(kernels, read_only=True)
    kernels.k[1, 1](frozen, frozen, Foreign(kernels))
    with pytest.raises(ValueError, match="read-only"):
        kernels.k[1, 1](frozen, frozen, frozen)
    finished = compiled({"k.cubin": module.data("sm_90")})
    assert doings(finished) == {
        "k": (["arg0", "arg1", "arg2"], ["reads_variables", "writes_variables"])
    }


RUST = """#![no_std]
use core::slice::{from_raw_parts, from_raw_parts_mut};
static mut COUNTER: u32 = 0;
static WEIGHTS: [f32; 3] = [1.0, 2.0, 5.0];

#[no_mangle]
pub unsafe extern "gpu-kernel" fn indexes(input: *mut f32, out: *mut f32, n: usize, by: usize) {
    let i = gpu::thread_id_x() as usize;
    from_raw_parts_mut(out, n)[i] = from_raw_parts(input, n)[by..][i / by] * WEIGHTS[i];
}
#[no_mangle]
pub unsafe extern "gpu-kernel" fn casts(out: *const f32) { *out.cast_mut() = gpu::f32::sin(*out); }
#[no_mangle]
pub unsafe extern "gpu-kernel" fn asserts(input: *mut f32) { assert!(*input > 0.0); }
#[no_mangle]
pub unsafe extern "gpu-kernel" fn counts(out: *mut u32) { COUNTER += 1; *out = COUNTER; }
"""


@pytest.mark.needs("rustc")
def test_rust(compiled):
    expected = {
        "indexes": (["out"], []),
        "casts": (["out"], []),
        "asserts": ([], ["stops"]),
        "counts": (["out"], ["reads_variables", "writes_variables"]),
    }
    assert_doings(compiled({"k.rs": RUST}, targets=f"sm_90 gfx942 {own_cpu()}"), expected)


TRITON = """
import triton
import triton.language as tl

@triton.jit
def product(a, b, out, total, n, VERBOSE: tl.constexpr):
    square = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    sums = tl.zeros((32, 32), tl.float32)
    for i in range(n):
        sums += tl.dot(tl.load(a + square + i * 1024), tl.load(b + square + i * 1024))
    sums = tl.where(sums > 0, tl.exp(sums * 0.1), tl.where(sums < 0, float("inf"), float("nan")))
    tl.store(out + square, sums, mask=square < n)
    if VERBOSE:
        tl.device_print("n", n)
        tl.atomic_add(total, n)
"""


@pytest.mark.parametrize("target", ["sm_90a", "gfx950"])
def test_triton(compiled, target):
    table = """
        kernels.product.signature = { a = "*fp16", b = "*fp16", out = "*fp32", total = "*i32", n = "i32" }
        kernels.product.variants.VERBOSE = [0, 1]
    """
    module = compiled({"k.py": TRITON}, table, targets=target, sources='"k.py"')
    expected = [(["out"], []), (["out", "total"], ["prints"])]
    assert_doings(
        module, {name: expected[each.values["VERBOSE"]] for name, each in module.kernels.items()}
    )
