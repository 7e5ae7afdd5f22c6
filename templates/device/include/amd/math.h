// What CUDA's math is built from, on AMD: ocml, and the hardware's own approximations.
#pragma once

#include <cuda/keywords.h>

namespace gpu_build_target {

#define GPU_BUILD_PURE __device__ __attribute__((const, nothrow))
#define GPU_BUILD_OCML(name, symbol, PARAMETERS)                               \
  GPU_BUILD_PURE float name PARAMETERS(float) __asm("__ocml_" #symbol "_f32"); \
  GPU_BUILD_PURE double name PARAMETERS(double) __asm("__ocml_" #symbol "_f64");
#define GPU_BUILD_ONE(T) (T)
#define GPU_BUILD_TWO(T) (T, T)
#define GPU_BUILD_THREE(T) (T, T, T)
#define GPU_BUILD_FOUR(T) (T, T, T, T)
#define GPU_BUILD_UNARY(name) GPU_BUILD_OCML(name, name, GPU_BUILD_ONE)
#define GPU_BUILD_BINARY(name) GPU_BUILD_OCML(name, name, GPU_BUILD_TWO)
GPU_BUILD_UNARY(acos) GPU_BUILD_UNARY(acosh) GPU_BUILD_UNARY(asin) GPU_BUILD_UNARY(asinh)
GPU_BUILD_UNARY(atan) GPU_BUILD_UNARY(atanh) GPU_BUILD_UNARY(cbrt) GPU_BUILD_UNARY(cos)
GPU_BUILD_UNARY(cosh) GPU_BUILD_UNARY(cospi) GPU_BUILD_UNARY(erf) GPU_BUILD_UNARY(erfc)
GPU_BUILD_UNARY(erfcinv) GPU_BUILD_UNARY(erfcx) GPU_BUILD_UNARY(erfinv) GPU_BUILD_UNARY(j0)
GPU_BUILD_UNARY(lgamma) GPU_BUILD_UNARY(rcbrt) GPU_BUILD_UNARY(rsqrt) GPU_BUILD_UNARY(sin)
GPU_BUILD_UNARY(sinh) GPU_BUILD_UNARY(sinpi) GPU_BUILD_UNARY(tan) GPU_BUILD_UNARY(y0)
GPU_BUILD_UNARY(y1)
GPU_BUILD_BINARY(atan2) GPU_BUILD_BINARY(fmod) GPU_BUILD_BINARY(hypot) GPU_BUILD_BINARY(pow)
GPU_BUILD_BINARY(remainder) GPU_BUILD_BINARY(rhypot)
GPU_BUILD_OCML(cyl_bessel_i0, i0, GPU_BUILD_ONE)
GPU_BUILD_OCML(normcdf, ncdf, GPU_BUILD_ONE)
GPU_BUILD_OCML(normcdfinv, ncdfinv, GPU_BUILD_ONE)
GPU_BUILD_OCML(norm3d, len3, GPU_BUILD_THREE)
GPU_BUILD_OCML(rnorm3d, rlen3, GPU_BUILD_THREE)
GPU_BUILD_OCML(norm4d, len4, GPU_BUILD_FOUR)
GPU_BUILD_OCML(rnorm4d, rlen4, GPU_BUILD_FOUR)

// These need a special case or two to agree with CUDA.
#define GPU_BUILD_RAW(name) GPU_BUILD_OCML(ocml_##name, name, GPU_BUILD_ONE)
GPU_BUILD_RAW(expm1) GPU_BUILD_RAW(i1) GPU_BUILD_RAW(j1)
GPU_BUILD_RAW(log1p) GPU_BUILD_RAW(tanh) GPU_BUILD_RAW(tgamma)
#undef GPU_BUILD_RAW

template <class T> GPU_BUILD_DEVICE T expm1(T x) { return __builtin_elementwise_copysign(ocml_expm1(x), x); }
template <class T> GPU_BUILD_DEVICE T log1p(T x) { return __builtin_elementwise_copysign(ocml_log1p(x), x); }
template <class T> GPU_BUILD_DEVICE T j1(T x) { return x == 0 ? x * T(0.5) : ocml_j1(x); }
template <class T> GPU_BUILD_DEVICE T cyl_bessel_i1(T x) {
  return __builtin_elementwise_copysign(ocml_i1(__builtin_elementwise_abs(x)), x);
}

// Factorials come out whole. A float goes through double, to stay within CUDA's error.
GPU_BUILD_DEVICE double tgamma(double x) {
  double result = ocml_tgamma(x);
  return x == __builtin_rint(x) ? __builtin_rint(result) : result;
}

template <class T> GPU_BUILD_DEVICE T tanh(T x) {
#ifdef GPU_BUILD_FLUSHES_SUBNORMALS
  if (__builtin_elementwise_abs(x) < T(1e-30f)) return x;  // NVIDIA's instruction keeps a denormal
#endif
  return ocml_tanh(x);
}

// The compiler expands these itself for float.
#define GPU_BUILD_EXPANDED(name)                                          \
  GPU_BUILD_DEVICE float name(float x) { return __builtin_##name##f(x); } \
  GPU_BUILD_PURE double name(double) __asm("__ocml_" #name "_f64");
GPU_BUILD_EXPANDED(exp2) GPU_BUILD_EXPANDED(log2) GPU_BUILD_EXPANDED(sqrt)

GPU_BUILD_DEVICE float fast_exp(float x) { return exp2(x * 1.44269504f); }
GPU_BUILD_DEVICE float fast_exp10(float x) { return exp2(x * 3.32192809f); }
GPU_BUILD_DEVICE float fast_log(float x) { return log2(x) * 0.693147181f; }
GPU_BUILD_DEVICE float fast_log10(float x) { return log2(x) * 0.301029996f; }

#ifdef GPU_BUILD_FAST_MATH
#define GPU_BUILD_HAS_FAST_FORM(name)                             \
  GPU_BUILD_DEVICE float name(float x) { return fast_##name(x); } \
  GPU_BUILD_PURE double name(double) __asm("__ocml_" #name "_f64");
#else
#define GPU_BUILD_HAS_FAST_FORM GPU_BUILD_EXPANDED
#endif
GPU_BUILD_HAS_FAST_FORM(exp) GPU_BUILD_HAS_FAST_FORM(exp10)
GPU_BUILD_HAS_FAST_FORM(log) GPU_BUILD_HAS_FAST_FORM(log10)

// Ocml gives a second result only through a pointer to the thread's own memory.
#define GPU_BUILD_PRIVATE(T) __attribute__((address_space(5))) T*
#define GPU_BUILD_SINE_AND_COSINE(name, T, suffix)                                 \
  __device__ T ocml_##name(T, GPU_BUILD_PRIVATE(T)) __asm("__ocml_" #name suffix); \
  GPU_BUILD_DEVICE void name(T x, T* sine, T* cosine) {                            \
    T second;                                                                      \
    *sine = ocml_##name(x, (GPU_BUILD_PRIVATE(T))&second);                         \
    *cosine = second;                                                              \
  }
#define GPU_BUILD_TWO_RESULTS(T, suffix)                                                \
  GPU_BUILD_SINE_AND_COSINE(sincos, T, suffix)                                          \
  GPU_BUILD_SINE_AND_COSINE(sincospi, T, suffix)                                        \
  __device__ T ocml_remquo(T, T, GPU_BUILD_PRIVATE(int)) __asm("__ocml_remquo" suffix); \
  GPU_BUILD_DEVICE T remainder_and_quotient(T x, T y, int* quotient) {                  \
    int second;                                                                         \
    T rest = ocml_remquo(x, y, (GPU_BUILD_PRIVATE(int))&second);                        \
    *quotient = second;                                                                 \
    return rest;                                                                        \
  }
GPU_BUILD_TWO_RESULTS(float, "_f32")
GPU_BUILD_TWO_RESULTS(double, "_f64")

#undef GPU_BUILD_TWO_RESULTS
#undef GPU_BUILD_SINE_AND_COSINE
#undef GPU_BUILD_PRIVATE
#undef GPU_BUILD_HAS_FAST_FORM
#undef GPU_BUILD_EXPANDED
#undef GPU_BUILD_BINARY
#undef GPU_BUILD_UNARY
#undef GPU_BUILD_FOUR
#undef GPU_BUILD_THREE
#undef GPU_BUILD_TWO
#undef GPU_BUILD_ONE
#undef GPU_BUILD_OCML
#undef GPU_BUILD_PURE

GPU_BUILD_DEVICE double exact_quotient(double x, double y) { return x / y; }
#ifdef GPU_BUILD_FAST_MATH
// Only floats are approximated. A double has so many more digits that rounding twice does no harm.
GPU_BUILD_DEVICE float exact_quotient(float x, float y) { return double(x) / double(y); }
GPU_BUILD_DEVICE float exact_root(float x) { return sqrt(double(x)); }
#else
GPU_BUILD_DEVICE float exact_quotient(float x, float y) { return x / y; }
GPU_BUILD_DEVICE float exact_root(float x) { return sqrt(x); }
#endif
GPU_BUILD_DEVICE double exact_root(double x) { return sqrt(x); }

GPU_BUILD_DEVICE float fast_sin(float x) { return __builtin_amdgcn_sinf(x * 0.15915494f); }  // in turns
GPU_BUILD_DEVICE float fast_cos(float x) { return __builtin_amdgcn_cosf(x * 0.15915494f); }
// Unless denormals are flushed anyway, for a normal divisor with a normal reciprocal.
GPU_BUILD_DEVICE float fast_quotient(float x, float y) { return x * __builtin_amdgcn_rcpf(y); }

// Toward zero and saturating, with 0 for a NaN. backends/amd/passes/arithmetic.py makes a cast do that.
template <class Integer, class Real> GPU_BUILD_DEVICE Integer saturated(Real x, Integer portable) {
  return sizeof(Integer) >= 4 ? Integer(x) : portable;
}

}  // namespace gpu_build_target

#include <amd/math_bessel.h>
