// The math functions whose results are exact, and so the same on every target. With the target's
// own, they make gpu_build_math the whole library, overloaded for float and double.
#pragma once

#include <cuda/keywords.h>
#include <cuda/math_pairs.h>

#if defined(GPU_BUILD_TARGET_AMD)
#include <amd/math.h>
#else
#include <cpu/math.h>
#endif

namespace gpu_build_math {

using namespace gpu_build_target;

#define GPU_BUILD_BUILTINS(T, f)                                                          \
  GPU_BUILD_DEVICE T ceil(T x) { return __builtin_ceil##f(x); }                           \
  GPU_BUILD_DEVICE T floor(T x) { return __builtin_floor##f(x); }                         \
  GPU_BUILD_DEVICE T trunc(T x) { return __builtin_trunc##f(x); }                         \
  GPU_BUILD_DEVICE T round(T x) { return __builtin_round##f(x); }                         \
  GPU_BUILD_DEVICE T rint(T x) { return __builtin_rint##f(x); }                           \
  GPU_BUILD_DEVICE T fabs(T x) { return __builtin_fabs##f(x); }                           \
  GPU_BUILD_DEVICE T copysign(T x, T y) { return __builtin_copysign##f(x, y); }           \
  GPU_BUILD_DEVICE T fmin(T x, T y) { return __builtin_fminimum_num##f(x, y); }           \
  GPU_BUILD_DEVICE T fmax(T x, T y) { return __builtin_fmaximum_num##f(x, y); }           \
  GPU_BUILD_DEVICE T fma(T x, T y, T z) { return __builtin_fma##f(x, y, z); }             \
  GPU_BUILD_DEVICE T ldexp(T x, int exponent) { return __builtin_ldexp##f(x, exponent); } \
  GPU_BUILD_DEVICE T fraction_of(T x, int* exponent) { return __builtin_frexp##f(x, exponent); }
GPU_BUILD_BUILTINS(float, f)
GPU_BUILD_BUILTINS(double, )
#undef GPU_BUILD_BUILTINS

GPU_BUILD_DEVICE int bits_of(float x) { return __builtin_bit_cast(int, x); }
GPU_BUILD_DEVICE long long bits_of(double x) { return __builtin_bit_cast(long long, x); }

template <class T> GPU_BUILD_DEVICE bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> GPU_BUILD_DEVICE bool isinf(T x) { return __builtin_isinf(x); }
template <class T> GPU_BUILD_DEVICE bool isnan(T x) { return __builtin_isnan(x); }
template <class T> GPU_BUILD_DEVICE bool signbit(T x) { return bits_of(x) < 0; }

template <class Integer> struct Range {
  static constexpr bool is_signed = Integer(-1) < 0;
  static constexpr Integer top_bit = Integer(1ULL << (8 * sizeof(Integer) - 1));
  static constexpr Integer lowest = is_signed ? top_bit : 0;
  static constexpr Integer highest = ~lowest;
  static constexpr double past_highest = 2.0 * (highest / 2 + 1);
};

// Toward zero and saturating, as NVIDIA's hardware converts. There a NaN gives 0 if both types
// have 32 bits, and otherwise the top bit alone.
template <class Integer, class T> GPU_BUILD_DEVICE Integer to_integer(T x) {
  Integer portable = 0;
  if (x >= T(Range<Integer>::past_highest)) portable = Range<Integer>::highest;
  else if (x > T(Range<Integer>::lowest)) portable = Integer(x);
  else if (!isnan(x)) portable = Range<Integer>::lowest;
  Integer result = saturated(x, portable);
  if (isnan(x) && (sizeof(T) == 8 || sizeof(Integer) == 8)) return Range<Integer>::top_bit;
  return result;
}

template <class T> GPU_BUILD_DEVICE T nearbyint(T x) { return rint(x); }
template <class T> GPU_BUILD_DEVICE long lrint(T x) { return to_integer<long>(rint(x)); }
template <class T> GPU_BUILD_DEVICE long lround(T x) { return to_integer<long>(round(x)); }
template <class T> GPU_BUILD_DEVICE long long llrint(T x) { return lrint(x); }
template <class T> GPU_BUILD_DEVICE long long llround(T x) { return lround(x); }

template <class T> GPU_BUILD_DEVICE T fdim(T x, T y) {
#pragma clang fp contract(off)
  return x <= y ? 0 : x - y;
}

template <class T> GPU_BUILD_DEVICE T modf(T x, T* whole) {
  T integer = trunc(x);
  *whole = integer;
  return copysign(isinf(x) ? 0 : x - integer, x);
}

template <class T> GPU_BUILD_DEVICE T frexp(T x, int* exponent) {
  int found;
  T fraction = fraction_of(x, &found);
  *exponent = isfinite(x) ? found : 0;
  return fraction;
}

template <class T> GPU_BUILD_DEVICE T scalbn(T x, int exponent) { return ldexp(x, exponent); }
template <class T> GPU_BUILD_DEVICE T scalbln(T x, long exponent) {
  const long beyond_any = 10000;
  return ldexp(x, int(__builtin_elementwise_max(-beyond_any, __builtin_elementwise_min(exponent, beyond_any))));
}

template <class T> GPU_BUILD_DEVICE int ilogb(T x) {
  if (x == 0 || isnan(x)) return Range<int>::lowest;
  if (isinf(x)) return Range<int>::highest;
  int exponent;
  fraction_of(x, &exponent);
  return exponent - 1;
}

template <class T> GPU_BUILD_DEVICE T logb(T x) {
  if (x == 0) return -__builtin_inff();
  return isfinite(x) ? T(ilogb(x)) : fabs(x);
}

GPU_BUILD_DEVICE float flushed(float x) { return flushes_denormals() ? __builtin_canonicalizef(x) : x; }
GPU_BUILD_DEVICE double flushed(double x) { return x; }

// The neighbour of a number. An infinity has one only toward zero.
template <class T> GPU_BUILD_DEVICE T next_up(T x) {
  decltype(bits_of(x)) bits = 1;
  if (x > 0) bits = bits_of(x) + 1;
  if (x < 0) bits = bits_of(x) - 1;
  return __builtin_bit_cast(T, bits);
}
template <class T> GPU_BUILD_DEVICE T next_down(T x) { return -next_up(-x); }

template <class T> GPU_BUILD_DEVICE T nextafter(T x, T toward) {
  if (isnan(x) || isnan(toward)) return x + toward;
  if (x == toward) return flushed(toward);
  if (x == 0 && sizeof(T) == 4 && flushes_denormals()) return copysign(T(__FLT_MIN__), toward);
  return x < toward ? next_up(x) : next_down(x);
}

// CUDA gives the quotient's sign and its three lowest bits.
template <class T> GPU_BUILD_DEVICE T remquo(T x, T y, int* quotient) {
  int low_bits = 0;
  T rest = remainder_and_quotient(x, y, &low_bits);
  *quotient = isnan(rest) ? 0 : low_bits % 8;
  return rest;
}

// The targets' libraries differ from CUDA in the signs of these zeros.
template <class T> GPU_BUILD_DEVICE T with_zero_signed_as(T sign, T x) { return x == 0 ? copysign(x, sign) : x; }
template <class T> GPU_BUILD_DEVICE T sinpi(T x) { return with_zero_signed_as<T>(x, gpu_build_target::sinpi(x)); }
template <class T> GPU_BUILD_DEVICE T cospi(T x) { return with_zero_signed_as<T>(1, gpu_build_target::cospi(x)); }
template <class T> GPU_BUILD_DEVICE T normcdfinv(T x) { return with_zero_signed_as<T>(1, gpu_build_target::normcdfinv(x)); }
template <class T> GPU_BUILD_DEVICE void sincospi(T x, T* sine, T* cosine) {
  T sine_found;
  T cosine_found;
  gpu_build_target::sincospi(x, &sine_found, &cosine_found);
  *sine = with_zero_signed_as<T>(x, sine_found);
  *cosine = with_zero_signed_as<T>(1, cosine_found);
}

// x to the n, by repeated squaring.
GPU_BUILD_DEVICE double multiplied_out(double x, int n) {
#pragma clang fp contract(off)
  double power = 1;
  for (unsigned bits = n < 0 ? -unsigned(n) : n; bits != 0; bits >>= 1) {
    if (bits & 1) power *= x;
    x *= x;
  }
  return n < 0 ? 1 / power : power;
}

// CUDA has no negative orders.
template <class T> GPU_BUILD_DEVICE T jn(int order, T x) { return order < 0 ? __builtin_nan("") : bessel_j(order, x); }
template <class T> GPU_BUILD_DEVICE T yn(int order, T x) { return order < 0 ? __builtin_nan("") : bessel_y(order, x); }

GPU_BUILD_DEVICE unsigned digit_value(char letter) {
  if (letter >= '0' && letter <= '9') return letter - '0';
  if (letter >= 'a' && letter <= 'f') return letter - 'a' + 10;
  if (letter >= 'A' && letter <= 'F') return letter - 'A' + 10;
  return 16;
}

// What the tag of a NaN says, read as an integer literal of C. Anything else says 0.
GPU_BUILD_DEVICE unsigned long long payload_of(const char* tag) {
  if (!tag) return 0;
  unsigned base = tag[0] == '0' ? 8 : 10;
  if (base == 8 && (tag[1] == 'x' || tag[1] == 'X')) {
    base = 16;
    tag += 2;
  }
  unsigned long long payload = 0;
  for (; *tag; ++tag) {
    if (digit_value(*tag) >= base) return 0;
    payload = payload * base + digit_value(*tag);
  }
  return payload;
}

}  // namespace gpu_build_math
