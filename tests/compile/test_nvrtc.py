"""Device code that nvcc takes builds under NVRTC too."""

import re

import pytest

NVRTC = 'compiler = "nvrtc"'


def test_int64_is_long_beside_the_toolkits_own_typedefs(compiled):
    source = """
        #include <algorithm>
        #include <cuda/std/cstdint>
        #include <cuda_pipeline.h>
        typedef long int64_t;
        __device__ int pick(int64_t) { return 41; }
        __device__ int pick(long long) { return 42; }
        __global__ void k(int64_t* out, size_t n, uint64_t m) {
          long* same = out;
          same[0] = std::max(out[1], 0L) + std::min(n, m) + std::min(out[2], INT64_MAX);
          same[3] = pick(1L);
        }
        template <class T> __global__ void fill(T*) {}
        template __global__ void fill(int64_t*);
        template __global__ void fill(long long*);
    """
    module = compiled({"k.cu": source}, NVRTC, targets="compute_80")
    assert b", 41;" in module.data("compute_80")
    assert list(module.kernels) == ["fill_long", "fill_long_long", "k"]


def test_a_source_that_needs_int64_to_be_long_long(compiled, refused):
    files = {
        "a.cu": "typedef long long int64_t; __global__ void a(int64_t* o) { *o = 1; }",
        "b.cu": "__global__ void b(uint64_t* o) { atomicAdd(o, 1); }",
    }
    assert list(compiled(files, NVRTC).kernels) == ["a", "b"]
    assert "1 error" in refused({"a.cu": files["a.cu"] + "oops x;"}, NVRTC)


def test_what_nvcc_includes_unasked(compiled):
    source = """
        struct Pair { int a, b; };
        static_assert(offsetof(Pair, b) == 4 && !std::is_same<int, u_int>::value);
        __global__ void k(float* o, int n) {
          auto pair = std::make_pair(n, 2);
          std::swap(pair.first, pair.second);
          int* placed = new (o + 2) int(std::min(n, 3));
          o[0] = std::numeric_limits<float>::max() * M_PIf + *placed + std::isnormal(o[1]);
        }
    """
    own = "namespace std { template <class T> struct numeric_limits {}; } __global__ void own() {}"
    assert list(compiled({"k.cu": source, "own.cu": own}, NVRTC).kernels) == ["k", "own"]


def test_names_that_ptx_reserves(compiled):
    source = """
        __device__ int WARP_SZ = 7, A7, _, inlined_at;
        extern "C" __global__ void function_name(int* o) {
          o[0] = WARP_SZ + A7 + _ + inlined_at;
          o[1] = warpSize;
        }
    """
    module = compiled({"k.cu": source}, f"{NVRTC}\nlineinfo = true", targets="sm_80 compute_80")
    assert list(module.kernels) == ["function_name"]
    assert sorted(module.manifest.globals["k.cu"]) == ["A7", "WARP_SZ", "_", "inlined_at"]
    text = module.data("compute_80").decode()
    assert re.search(r"mov\.u32\s+%r\d+, WARP_SZ;", text) and "[_Z7WARP_SZ]" in text


def test_thrusts_complex_numbers(compiled):
    source = """
        #include <thrust/complex.h>
        template <class Z> __device__ Z all(Z z) {
          return thrust::exp(z) + thrust::log(z) + thrust::sqrt(z) + thrust::pow(z, z) +
                 thrust::tanh(z) + thrust::asin(z) + thrust::polar(thrust::abs(z), thrust::arg(z));
        }
        __global__ void k(thrust::complex<float>* a, thrust::complex<double>* b) {
          *a = all(*a);
          *b = all(*b) / *a;
        }
    """
    module = compiled({"k.cu": source}, NVRTC, "", "compute_80")
    assert "complex64" in module.kernels["k"].params[0].layout.dtypes
    assert not module.manifest.globals


@pytest.mark.parametrize(
    "call", ["fmax(x, y, 1.0f)", "log(x, 2)", "round(x, 2)", "atan(y, x)", "hypot(x, y, x, y)"]
)
def test_a_surplus_argument_is_refused_and_not_dropped(refused, call):
    source = f"__global__ void k(float* out, float x, float y) {{ *out = {call}; }}"
    message = refused({"k.cu": source}, NVRTC)
    assert f'no instance of overloaded function "{call.partition("(")[0]}"' in message


def test_hypot_of_three_reads_them_all(compiled):
    source = """
        #include <cmath>
        #include <cuda/std/cmath>
        static_assert(sizeof(std::hypot(1.0f, 1.0f, 1.0f)) == 4 && sizeof(hypot(1.0f, 1, 1)) == 8);
        extern "C" __global__ void k(float* out, float x, float y, float z) {
          *out = cuda::std::hypot(x, y, z);
        }
    """
    own = """
        template <class T> __device__ T hypot(T, T, T) { return 77; }
        __global__ void own(int* out) { *out = hypot(1, 2, 3); }
    """
    text = compiled({"k.cu": source}, NVRTC, targets="compute_80").data("compute_80").decode()
    assert re.findall(r"ld\.param\.f32.*\[k_param_(\d)\]", text) == ["1", "2", "3"]
    assert "f64" not in text
    assert b", 77;" in compiled({"k.cu": own}, NVRTC, targets="compute_80").data("compute_80")
