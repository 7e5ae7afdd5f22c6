// <cuda/std/utility>, with what libcu++ has ahead of its standard.
#pragma once

#include <limits>
#include <utility>

#include <cuda/libcu/concepts.h>

namespace cuda::std {

#if __cplusplus < 202002L
// These compare integers by their values, whatever their signs.
template <class A, class B> constexpr bool cmp_less(A a, B b) noexcept {
  if ((a < 0) != (b < 0)) return a < 0;
  return a < b;
}
template <class A, class B> constexpr bool cmp_equal(A a, B b) noexcept { return (a < 0) == (b < 0) && a == b; }
template <class A, class B> constexpr bool cmp_not_equal(A a, B b) noexcept { return !cmp_equal(a, b); }
template <class A, class B> constexpr bool cmp_greater(A a, B b) noexcept { return cmp_less(b, a); }
template <class A, class B> constexpr bool cmp_less_equal(A a, B b) noexcept { return !cmp_less(b, a); }
template <class A, class B> constexpr bool cmp_greater_equal(A a, B b) noexcept { return !cmp_less(a, b); }
template <class Range, class T> constexpr bool in_range(T value) noexcept {
  return cmp_greater_equal(value, numeric_limits<Range>::min()) && cmp_less_equal(value, numeric_limits<Range>::max());
}
#endif

#if __cplusplus < 202302L
template <class Enum> constexpr underlying_type_t<Enum> to_underlying(Enum value) noexcept {
  return static_cast<underlying_type_t<Enum>>(value);
}
#endif

[[noreturn]] GPU_BUILD_FUNCTION void unreachable() { __builtin_unreachable(); }

}  // namespace cuda::std
