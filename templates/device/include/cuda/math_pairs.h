// Arithmetic with twice a double's digits, and the vector lengths that need it.
#pragma once

#include <cuda/keywords.h>

namespace gpu_build_math {

// The number high + low, where low is what rounding it to a double loses.
struct Pair {
  double high;
  double low;
};

GPU_BUILD_DEVICE Pair exact_sum(double a, double b) {
#pragma clang fp contract(off) reassociate(off)
  bool ordered = __builtin_fabs(a) >= __builtin_fabs(b);
  double larger = ordered ? a : b;
  double smaller = ordered ? b : a;
  double high = larger + smaller;
  return {high, smaller - (high - larger)};
}

// Exact unless the low part underflows.
GPU_BUILD_DEVICE Pair exact_product(double a, double b) {
#pragma clang fp contract(off) reassociate(off)
  double high = a * b;
  return {high, __builtin_fma(a, b, -high)};
}

GPU_BUILD_DEVICE Pair sum(Pair a, Pair b) {
  Pair highs = exact_sum(a.high, b.high);
  return exact_sum(highs.high, highs.low + (a.low + b.low));
}

GPU_BUILD_DEVICE Pair product(Pair a, double b) {
  Pair highs = exact_product(a.high, b);
  return {highs.high, __builtin_fma(a.low, b, highs.low)};
}

GPU_BUILD_DEVICE Pair quotient(Pair a, double b) {
  double high = a.high / b;
  return {high, (__builtin_fma(-high, b, a.high) + a.low) / b};
}

GPU_BUILD_DEVICE double reciprocal(Pair a) {
  double estimate = 1 / a.high;
  double lack = __builtin_fma(-estimate, a.high, 1.0) - estimate * a.low;
  return __builtin_fma(estimate, lack, estimate);
}

GPU_BUILD_DEVICE Pair root(Pair a) {
  double high = __builtin_sqrt(a.high);
  return exact_sum(high, (__builtin_fma(-high, high, a.high) + a.low) / (2 * high));
}

// The largest size among the parts. An infinity outranks a NaN, and a NaN any number.
template <class T> GPU_BUILD_DEVICE double largest_part(int count, const T* parts) {
  double largest = 0;
  for (int i = 0; i < count; ++i) {
    double size = __builtin_fabs(parts[i]);
    if (__builtin_isinf(size)) return size;
    if (size > largest || __builtin_isnan(size)) largest = size;
  }
  return largest;
}

// The length over two to the exponent, which the caller picks so that no square leaves the range.
template <class T> GPU_BUILD_DEVICE Pair scaled_length(int count, const T* parts, int exponent) {
  Pair squares = {0, 0};
  for (int i = 0; i < count; ++i) {
    double part = __builtin_ldexp(parts[i], -exponent);
    squares = sum(squares, exact_product(part, part));
  }
  return root(squares);
}

template <class T> GPU_BUILD_DEVICE T norm(int count, const T* parts) {
  double largest = largest_part(count, parts);
  if (largest == 0 || !__builtin_isfinite(largest)) return largest;
  int exponent;
  __builtin_frexp(largest, &exponent);
  return __builtin_ldexp(scaled_length(count, parts, exponent).high, exponent);
}

template <class T> GPU_BUILD_DEVICE T rnorm(int count, const T* parts) {
  double largest = largest_part(count, parts);
  if (largest == 0) return __builtin_inf();
  if (__builtin_isinf(largest)) return 0;
  if (__builtin_isnan(largest)) return largest;
  int exponent;
  __builtin_frexp(largest, &exponent);
  return __builtin_ldexp(reciprocal(scaled_length(count, parts, exponent)), -exponent);
}

}  // namespace gpu_build_math
