// Arithmetic and conversions in IEEE's four rounding modes, without touching the hardware's mode.
// Each takes the nearest result, finds on which side of it the exact one lies, and steps there if
// the mode says so. Constants therefore fold to what run time gives.
#pragma once

#include <cuda/math_basics.h>

namespace gpu_build_math {

// By the suffixes of CUDA's names: to nearest, toward zero, up and down.
enum class Rounding { rn, rz, ru, rd };

// `rest` has the sign of the exact result less the nearest. It is 0 or a NaN if they are the same.
template <class T> GPU_BUILD_DEVICE T directed(Rounding mode, T nearest, double rest) {
  bool upward = mode == Rounding::ru || (mode == Rounding::rz && nearest < 0);
  bool downward = mode == Rounding::rd || (mode == Rounding::rz && nearest > 0);
  if (upward && rest > 0) return flushed(next_up(nearest));
  if (downward && rest < 0) return flushed(next_down(nearest));
  return nearest;
}

// To float, from a double that may itself have been rounded and have left a `rest`.
GPU_BUILD_DEVICE float narrowed(Rounding mode, double wide, double rest = 0) {
  float nearest = float(wide);
  return directed(mode, nearest, wide == nearest ? rest : wide - nearest);
}

template <class T> GPU_BUILD_DEVICE T to_whole(Rounding mode, T x) {
  if (mode == Rounding::rn) return rint(x);
  if (mode == Rounding::ru) return ceil(x);
  if (mode == Rounding::rd) return floor(x);
  return x;  // to_integer truncates
}

template <class T, class Integer> GPU_BUILD_DEVICE T from_integer(Rounding mode, Integer x) {
  T nearest = T(x);
  if (nearest >= T(Range<Integer>::past_highest)) return directed(mode, nearest, -1);
  Integer back = Integer(nearest);
  if (x == back) return nearest;
  return directed(mode, nearest, x > back ? 1 : -1);
}

template <class T> GPU_BUILD_DEVICE T unfused_sum(T a, T b) {
#pragma clang fp contract(off) reassociate(off)
  return a + b;
}

template <class T> GPU_BUILD_DEVICE T unfused_product(T a, T b) {
#pragma clang fp contract(off) reassociate(off)
  return a * b;
}

// Terms that cancel give -0 when rounding down, and +0 otherwise.
GPU_BUILD_DEVICE Pair sum_with_signed_zero(Rounding mode, double a, double b) {
  Pair total = exact_sum(a, b);
  if (mode == Rounding::rd && total.high == 0 && signbit(a) != signbit(b)) return {-0.0, 0};
  return total;
}

// A double holds the product of two floats exactly. Their quotient or root, rounded to a double,
// lands on a float only if it is one.

GPU_BUILD_DEVICE float rounded_sum(Rounding mode, float a, float b) {
  if (mode == Rounding::rn) return unfused_sum(a, b);
  Pair total = sum_with_signed_zero(mode, a, b);
  return narrowed(mode, total.high, total.low);
}

GPU_BUILD_DEVICE float rounded_product(Rounding mode, float a, float b) {
  if (mode == Rounding::rn) return unfused_product(a, b);
  return narrowed(mode, unfused_product<double>(a, b));
}

GPU_BUILD_DEVICE float rounded_quotient(Rounding mode, float a, float b) {
  if (mode == Rounding::rn) return exact_quotient(a, b);
  return narrowed(mode, exact_quotient(double(a), double(b)));
}

GPU_BUILD_DEVICE float rounded_root(Rounding mode, float x) {
  if (mode == Rounding::rn) return exact_root(x);
  return narrowed(mode, exact_root(double(x)));
}

GPU_BUILD_DEVICE float rounded_fma(Rounding mode, float a, float b, float c) {
  if (mode == Rounding::rn) return fma(a, b, c);
  Pair total = sum_with_signed_zero(mode, unfused_product<double>(a, b), c);
  return narrowed(mode, total.high, total.low);
}

// Nothing is wider than a double. Its rest is found with the exponents taken off, where it cannot underflow.

struct Split {
  double fraction;
  int exponent;
};

GPU_BUILD_DEVICE Split split(double x) {
  Split parts;
  parts.fraction = frexp(x, &parts.exponent);
  return parts;
}

GPU_BUILD_DEVICE double rounded_sum(Rounding mode, double a, double b) {
  Pair total = sum_with_signed_zero(mode, a, b);
  return mode == Rounding::rn ? unfused_sum(a, b) : directed(mode, total.high, total.low);
}

GPU_BUILD_DEVICE double rounded_product(Rounding mode, double a, double b) {
  double nearest = unfused_product(a, b);
  Split left = split(a);
  Split right = split(b);
  double scaled = ldexp(nearest, -left.exponent - right.exponent);
  return directed(mode, nearest, fma(left.fraction, right.fraction, -scaled));
}

GPU_BUILD_DEVICE double rounded_quotient(Rounding mode, double a, double b) {
  double nearest = exact_quotient(a, b);
  Split dividend = split(a);
  Split divisor = split(b);
  double scaled = ldexp(nearest, divisor.exponent - dividend.exponent);
  double rest = fma(-scaled, divisor.fraction, dividend.fraction);
  return directed(mode, nearest, b < 0 ? -rest : rest);
}

GPU_BUILD_DEVICE double rounded_root(Rounding mode, double x) {
  double nearest = exact_root(x);
  Split parts = split(nearest);
  return directed(mode, nearest, fma(-parts.fraction, parts.fraction, ldexp(x, -2 * parts.exponent)));
}

// A number with the sign of an exact sum. The terms become ones whose bits do not overlap, smallest first.
template <int count> GPU_BUILD_DEVICE double sign_of_sum(double (&terms)[count]) {
  for (int next = 1; next < count; ++next) {
    for (int i = 0; i < next; ++i) {
      Pair total = exact_sum(terms[i], terms[next]);
      terms[i] = total.low;
      terms[next] = total.high;
    }
  }
  double leading = 0;
  for (double term : terms) {
    if (term != 0) leading = term;
  }
  return leading;
}

GPU_BUILD_DEVICE double rest_of_fma(double a, double b, double c, double nearest) {
  if (!isfinite(a) || !isfinite(b) || !isfinite(c) || a == 0 || b == 0) return 0;
  if (isinf(nearest)) return -nearest;
  Split left = split(a);
  Split right = split(b);
  Split addend = split(c);
  Pair multiple = exact_product(left.fraction, right.fraction);
  int exponent = left.exponent + right.exponent;
  int gap = addend.exponent - exponent;
  const int far_apart = 200;  // then only the smaller one's sign counts
  if (c != 0 && gap > far_apart) return multiple.high;
  double scaled_addend = ldexp(addend.fraction, gap < -far_apart ? -far_apart : gap);
  double terms[] = {multiple.low, multiple.high, scaled_addend, -ldexp(nearest, -exponent)};
  return sign_of_sum(terms);
}

GPU_BUILD_DEVICE double rounded_fma(Rounding mode, double a, double b, double c) {
  double nearest = fma(a, b, c);
  if (mode == Rounding::rn) return nearest;
  double rest = rest_of_fma(a, b, c, nearest);
  bool opposite_signs = (signbit(a) != signbit(b)) != signbit(c);
  if (mode == Rounding::rd && nearest == 0 && rest == 0 && opposite_signs) return -0.0;
  return directed(mode, nearest, rest);
}

}  // namespace gpu_build_math

// Each mode by its suffix, for the tables of CUDA's names.
#define GPU_BUILD_EACH_ROUNDING(X) X(rn) X(rz) X(ru) X(rd)
