// What CUDA's math is built from, on the CPU: the C library, and cpu/math_special.h for the rest.
#pragma once

#include <cuda/keywords.h>

namespace gpu_build_target {

#define GPU_BUILD_PURE __device__ __attribute__((const, nothrow))

// The same number, hidden from the optimiser. That would work out a call on constants with its own
// library, whose last digit may differ from the one at run time.
GPU_BUILD_PURE float opaque(float) __asm("llvm.arithmetic.fence.f32");
GPU_BUILD_PURE double opaque(double) __asm("llvm.arithmetic.fence.f64");

#define GPU_BUILD_OF_ONE(T, name, symbol)        \
  GPU_BUILD_PURE T libm_##name(T) __asm(symbol); \
  GPU_BUILD_DEVICE T name(T x) { return libm_##name(opaque(x)); }
#define GPU_BUILD_OF_TWO(T, name, symbol)           \
  GPU_BUILD_PURE T libm_##name(T, T) __asm(symbol); \
  GPU_BUILD_DEVICE T name(T x, T y) { return libm_##name(opaque(x), opaque(y)); }

#define GPU_BUILD_BOTH(name) GPU_BUILD_OF_ONE(float, name, #name "f") GPU_BUILD_OF_ONE(double, name, #name)
GPU_BUILD_BOTH(cos) GPU_BUILD_BOTH(exp) GPU_BUILD_BOTH(exp2)
GPU_BUILD_BOTH(log) GPU_BUILD_BOTH(log2) GPU_BUILD_BOTH(sin)
GPU_BUILD_OF_TWO(float, any_power, "powf")
GPU_BUILD_OF_TWO(double, any_power, "pow")

// A float goes through double here, because glibc's own error can exceed CUDA's.
#define GPU_BUILD_UNARY(name) GPU_BUILD_OF_ONE(double, name, #name)
#define GPU_BUILD_BINARY(name) GPU_BUILD_OF_TWO(double, name, #name)
GPU_BUILD_UNARY(acos) GPU_BUILD_UNARY(acosh) GPU_BUILD_UNARY(asin) GPU_BUILD_UNARY(asinh)
GPU_BUILD_UNARY(atan) GPU_BUILD_UNARY(atanh) GPU_BUILD_UNARY(cosh) GPU_BUILD_UNARY(erf)
GPU_BUILD_UNARY(erfc) GPU_BUILD_UNARY(expm1) GPU_BUILD_UNARY(j0) GPU_BUILD_UNARY(j1)
GPU_BUILD_UNARY(log1p) GPU_BUILD_UNARY(sinh) GPU_BUILD_UNARY(tan) GPU_BUILD_UNARY(tgamma)
GPU_BUILD_UNARY(y0) GPU_BUILD_UNARY(y1)
GPU_BUILD_BINARY(atan2) GPU_BUILD_BINARY(fmod) GPU_BUILD_BINARY(hypot) GPU_BUILD_BINARY(remainder)

// These are good enough for float only.
GPU_BUILD_OF_ONE(float, exp10, "exp10f")
GPU_BUILD_OF_ONE(double, rough_cbrt, "cbrt")
GPU_BUILD_OF_ONE(double, rough_log10, "log10")
GPU_BUILD_OF_ONE(double, rough_tanh, "tanh")

GPU_BUILD_PURE double bessel_j(int order, double) __asm("jn");
GPU_BUILD_PURE double bessel_y(int order, double) __asm("yn");
__device__ double libm_lgamma(double, int* sign) __asm("lgamma_r");
__device__ double remainder_and_quotient(double, double, int* quotient) __asm("remquo");
#undef GPU_BUILD_BINARY
#undef GPU_BUILD_UNARY
#undef GPU_BUILD_BOTH
#undef GPU_BUILD_OF_TWO
#undef GPU_BUILD_OF_ONE
#undef GPU_BUILD_PURE

template <class T> GPU_BUILD_DEVICE T pow(T x, T y) { return y == 2 ? x * x : any_power(x, y); }

GPU_BUILD_DEVICE double exp10(double x) { return any_power(10.0, x); }
GPU_BUILD_DEVICE float log10(float x) { return rough_log10(x); }
#ifdef GPU_BUILD_FAST_MATH
// The GPU's instruction does not flush.
GPU_BUILD_DEVICE float tanh(float x) { return __builtin_fabsf(x) < __FLT_MIN__ ? x : float(rough_tanh(x)); }
GPU_BUILD_DEVICE bool is_subnormal(float x) { return __builtin_fabsf(x) < __FLT_MIN__ && __builtin_bit_cast(unsigned, x) << 1; }
// The GPU goes through the logarithm, which knows no special case of a flushed operand.
GPU_BUILD_DEVICE float pow(float x, float y) {
  return (is_subnormal(x) && y != 0) || is_subnormal(y) ? exp2(y * log2(x)) : pow<float>(x, y);
}
#else
GPU_BUILD_DEVICE float tanh(float x) { return rough_tanh(x); }
#endif

GPU_BUILD_DEVICE double lgamma(double x) {
  int sign;
  return libm_lgamma(x, &sign);
}

// The stores are ours and not the library's, so that cpu-checked sees them.
template <class T> GPU_BUILD_DEVICE void sincos(T x, T* sine, T* cosine) {
  *sine = sin(x);
  *cosine = cos(x);
}

template <class T> GPU_BUILD_DEVICE T exact_quotient(T x, T y) { return x / y; }
GPU_BUILD_DEVICE float sqrt(float x) { return __builtin_sqrtf(x); }
GPU_BUILD_DEVICE double sqrt(double x) { return __builtin_sqrt(x); }
template <class T> GPU_BUILD_DEVICE T exact_root(T x) { return sqrt(x); }

GPU_BUILD_DEVICE float fast_sin(float x) { return sin(x); }
GPU_BUILD_DEVICE float fast_cos(float x) { return cos(x); }
// A GPU multiplies by the reciprocal, and takes a subnormal one for zero.
GPU_BUILD_DEVICE float fast_quotient(float x, float y) {
  return __builtin_fabsf(y) > 1 / __FLT_MIN__ ? x * __builtin_copysignf(0, y) : x / y;
}
GPU_BUILD_DEVICE float fast_exp(float x) { return exp(x); }
GPU_BUILD_DEVICE float fast_exp10(float x) { return exp10(x); }
GPU_BUILD_DEVICE float fast_log(float x) { return log(x); }
GPU_BUILD_DEVICE float fast_log10(float x) { return log10(x); }

// No instruction does better than the portable conversion.
template <class Integer, class Real> GPU_BUILD_DEVICE Integer saturated(Real, Integer portable) { return portable; }

}  // namespace gpu_build_target

#include <cpu/math_special.h>
