// <cuda/std/cmath> and <cuda/cmath>. The prelude has put CUDA's math into std.
#pragma once

#include <cmath>
#include <limits>

#include <cuda/libcu/type_traits.h>
#include <cuda/math.h>

namespace cuda::std {

// CUDA's own give int.
#define GPU_BUILD_CLASS(name) \
  template <class T> GPU_BUILD_FUNCTION bool name(T x) { return ::name(conditional_t<(sizeof(T) > 4), double, float>(x)); }
GPU_BUILD_CLASS(isfinite)
GPU_BUILD_CLASS(isinf)
GPU_BUILD_CLASS(isnan)
GPU_BUILD_CLASS(signbit)
#undef GPU_BUILD_CLASS

template <class T> GPU_BUILD_FUNCTION int fpclassify(T x) {
  const conditional_t<(sizeof(T) > 4), double, float> wide = x;
  // A half's subnormals are normal as floats.
  if (wide != 0 && !is_integral<T>::value && ::fabs(wide) < decltype(wide)(numeric_limits<T>::min())) return FP_SUBNORMAL;
  return __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, wide);
}
template <class T> GPU_BUILD_FUNCTION bool isnormal(T x) { return std::fpclassify(x) == FP_NORMAL; }

template <class A, class B> GPU_BUILD_FUNCTION bool isunordered(A a, B b) { return std::isnan(a) || std::isnan(b); }
#define GPU_BUILD_ORDER(name) template <class A, class B> GPU_BUILD_FUNCTION bool name(A a, B b) { return __builtin_##name(double(a), double(b)); }
GPU_BUILD_ORDER(isgreater)
GPU_BUILD_ORDER(isgreaterequal)
GPU_BUILD_ORDER(isless)
GPU_BUILD_ORDER(islessequal)
GPU_BUILD_ORDER(islessgreater)
#undef GPU_BUILD_ORDER

using ::std::hypot;
GPU_BUILD_DEVICE float hypot(float x, float y, float z) { return ::norm3df(x, y, z); }
GPU_BUILD_DEVICE double hypot(double x, double y, double z) { return ::norm3d(x, y, z); }

#if __cplusplus < 202002L
// Exact at both ends, and monotonic.
template <class T, enable_if_t<is_floating_point<T>::value, int> = 0> constexpr T lerp(T a, T b, T t) noexcept {
  const bool spans_zero = (a <= 0 && b >= 0) || (a >= 0 && b <= 0);
  if (spans_zero) return t * b + (1 - t) * a;
  if (t == 1) return b;
  const T result = a + t * (b - a);
  const bool belongs_above_b = (t > 1) == (b > a);
  const bool is_on_its_side = belongs_above_b ? result > b : result < b;
  return is_on_its_side ? result : b;
}
#endif

}  // namespace cuda::std

namespace cuda {

template <class A, class B> constexpr A ceil_div(A dividend, B divisor) noexcept {
  return A(dividend / divisor + (dividend % divisor != 0));
}

}  // namespace cuda
