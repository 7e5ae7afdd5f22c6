// <cuda/std/bit>, which libcu++ has before C++20.
#pragma once

#include <bit>

#include <cuda/libcu/type_traits.h>

#if __cplusplus < 202002L
namespace cuda::std {

enum class endian { little = __ORDER_LITTLE_ENDIAN__, big = __ORDER_BIG_ENDIAN__, native = little };

template <class To, class From> constexpr To bit_cast(const From& from) noexcept { return __builtin_bit_cast(To, from); }

#define GPU_BUILD_OF_UNSIGNED(Result) template <class T> constexpr enable_if_t<is_unsigned<T>::value, Result>
GPU_BUILD_OF_UNSIGNED(int) popcount(T x) noexcept { return __builtin_popcountg(x); }
GPU_BUILD_OF_UNSIGNED(int) countl_zero(T x) noexcept { return __builtin_clzg(x, int(8 * sizeof(T))); }
GPU_BUILD_OF_UNSIGNED(int) countr_zero(T x) noexcept { return __builtin_ctzg(x, int(8 * sizeof(T))); }
GPU_BUILD_OF_UNSIGNED(int) countl_one(T x) noexcept { return countl_zero(T(~x)); }
GPU_BUILD_OF_UNSIGNED(int) countr_one(T x) noexcept { return countr_zero(T(~x)); }
GPU_BUILD_OF_UNSIGNED(bool) has_single_bit(T x) noexcept { return popcount(x) == 1; }
GPU_BUILD_OF_UNSIGNED(int) bit_width(T x) noexcept { return 8 * sizeof(T) - countl_zero(x); }
GPU_BUILD_OF_UNSIGNED(T) bit_floor(T x) noexcept { return x == 0 ? 0 : T(1) << (bit_width(x) - 1); }
GPU_BUILD_OF_UNSIGNED(T) bit_ceil(T x) noexcept { return x <= 1 ? 1 : T(1) << bit_width(T(x - 1)); }
GPU_BUILD_OF_UNSIGNED(T) rotl(T x, unsigned by) noexcept {
  const unsigned bits = 8 * sizeof(T);
  return x << by % bits | x >> -by % bits;
}
GPU_BUILD_OF_UNSIGNED(T) rotr(T x, unsigned by) noexcept { return rotl(x, -by); }
#undef GPU_BUILD_OF_UNSIGNED

}  // namespace cuda::std
#endif

#if __cplusplus < 202302L
namespace cuda::std {

template <class T> constexpr enable_if_t<is_integral<T>::value, T> byteswap(T x) noexcept {
  static_assert(sizeof(T) <= 8, "on AMD and on the CPU, byteswap takes at most eight bytes");
  return T(__builtin_bswap64(x) >> (64 - 8 * sizeof(T)));
}

}  // namespace cuda::std
#endif
