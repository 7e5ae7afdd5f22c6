// <cuda/std/numeric>, with what libcu++ has ahead of its standard.
#pragma once

#include <numeric>

#include <cuda/libcu/operators.h>
#include <cuda/libcu/utility.h>

#if __cplusplus < 202002L
namespace cuda::std {

// It never overflows, and rounds an integer towards `a`.
template <class T, enable_if_t<is_arithmetic<T>::value, int> = 0> constexpr T midpoint(T a, T b) noexcept {
  if constexpr (is_integral<T>::value) {
    using Unsigned = make_unsigned_t<T>;
    if (a <= b) return a + T(Unsigned(Unsigned(b) - Unsigned(a)) / 2);
    return a - T(Unsigned(Unsigned(a) - Unsigned(b)) / 2);
  } else {
    const T half = numeric_limits<T>::max() / 2;
    const bool sum_fits = -half <= a && a <= half && -half <= b && b <= half;
    return sum_fits ? (a + b) / 2 : a / 2 + b / 2;
  }
}
template <class T> constexpr T* midpoint(T* a, T* b) noexcept { return a + (b - a) / 2; }

}  // namespace cuda::std
#endif
