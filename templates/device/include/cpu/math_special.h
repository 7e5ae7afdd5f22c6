// CUDA's math functions that the C library lacks, or has with a larger error. Part of cpu/math.h.
// All are in double, which also serves float.
#pragma once

#include <cuda/math_pairs.h>

#define GPU_BUILD_LONG __device__ inline __attribute__((nodebug))

namespace gpu_build_target {

using gpu_build_math::Pair;

GPU_BUILD_DEVICE bool is_finite_and_not_zero(double x) { return __builtin_isfinite(x) && x != 0; }

GPU_BUILD_DEVICE double rsqrt(double x) { return 1 / sqrt(x); }

// The library's root and one step of Newton's method.
GPU_BUILD_LONG Pair cube_root(double x) {
  double scale = __builtin_fabs(x) < 1 ? 1073741824.0 : 1 / 1073741824.0;  // keeps the cube in range
  double scaled = x * (scale * scale * scale);
  double root = rough_cbrt(scaled);
  Pair square = gpu_build_math::exact_product(root, root);
  double excess = __builtin_fma(square.high, root, -scaled) + square.low * root;
  return gpu_build_math::exact_sum(root / scale, -excess / (3 * square.high) / scale);
}

GPU_BUILD_DEVICE double cbrt(double x) { return is_finite_and_not_zero(x) ? cube_root(x).high : x; }
GPU_BUILD_DEVICE double rcbrt(double x) {
  return is_finite_and_not_zero(x) ? gpu_build_math::reciprocal(cube_root(x)) : 1 / x;
}

GPU_BUILD_LONG double log10(double x) {
  if (!(x > 0) || __builtin_isinf(x)) return rough_log10(x);
  const Pair log10_of_two = {0.3010299956639812, -2.8037281277851704e-18};
  const Pair twice_log10_of_e = {0.8685889638065036, 2.19663930043353e-17};
  int exponent;
  double fraction = __builtin_frexp(x, &exponent);
  if (fraction < 0.7) {
    fraction *= 2;
    exponent -= 1;
  }
  // The fraction's natural logarithm is 2 * (s + s^3 / 3 + s^5 / 5 + ...).
  Pair divisor = gpu_build_math::exact_sum(fraction, 1);
  Pair s = gpu_build_math::quotient({fraction - 1, 0}, divisor.high);
  s.low -= s.high * divisor.low / divisor.high;
  double tail = 0;
  for (int power = 23; power > 1; power -= 2) tail = (tail + 1.0 / power) * (s.high * s.high);
  Pair of_fraction = gpu_build_math::product(twice_log10_of_e, s.high);
  of_fraction.low += twice_log10_of_e.high * (s.low + s.high * tail);
  return gpu_build_math::sum(gpu_build_math::product(log10_of_two, exponent), of_fraction).high;
}

GPU_BUILD_LONG double tanh(double x) {
  double size = __builtin_fabs(x);
  if (size > 0.7) return __builtin_copysign(1 - 2 / (exp(2 * size) + 1), x);
  // Lambert's continued fraction, as a correction to x.
  double tail = 0;
  for (int odd = 19; odd > 1; odd -= 2) tail = x * x / (odd + tail);
  return __builtin_copysign(size - size * tail / (1 + tail), x);
}

// The sine of pi * (x + quarters / 2), for an x of at most a quarter.
GPU_BUILD_DEVICE double sine_in_quadrant(double x, int quarters) {
  const Pair pi = {3.141592653589793, 1.2246467991473532e-16};
  double angle = __builtin_fma(x, pi.high, x * pi.low);
  double size = quarters & 1 ? cos(angle) : sin(angle);
  return quarters & 2 ? -size : size;
}

GPU_BUILD_LONG double shifted_sinpi(double x, int quarters) {
  if (!__builtin_isfinite(x)) return __builtin_nan("");
  double within_turn = x - 2 * __builtin_trunc(x * 0.5);
  double nearest = __builtin_rint(2 * within_turn);
  return sine_in_quadrant(within_turn - nearest * 0.5, int(nearest) + quarters);
}

GPU_BUILD_DEVICE double sinpi(double x) { return shifted_sinpi(x, 0); }
GPU_BUILD_DEVICE double cospi(double x) { return shifted_sinpi(x, 1); }
template <class T> GPU_BUILD_DEVICE void sincospi(T x, T* sine, T* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}

template <class... T> GPU_BUILD_DEVICE double length_of(T... parts) {
  const double vector[] = {parts...};
  return gpu_build_math::norm(sizeof...(parts), vector);
}
template <class... T> GPU_BUILD_DEVICE double inverse_length_of(T... parts) {
  const double vector[] = {parts...};
  return gpu_build_math::rnorm(sizeof...(parts), vector);
}
GPU_BUILD_DEVICE double rhypot(double x, double y) { return inverse_length_of(x, y); }
GPU_BUILD_DEVICE double norm3d(double x, double y, double z) { return length_of(x, y, z); }
GPU_BUILD_DEVICE double rnorm3d(double x, double y, double z) { return inverse_length_of(x, y, z); }
GPU_BUILD_DEVICE double norm4d(double x, double y, double z, double w) { return length_of(x, y, z, w); }
GPU_BUILD_DEVICE double rnorm4d(double x, double y, double z, double w) { return inverse_length_of(x, y, z, w); }

GPU_BUILD_DEVICE constexpr double root_of_pi() { return 1.772453850905516; }
GPU_BUILD_DEVICE constexpr Pair root_of_half() { return {0.7071067811865476, -4.833646656726457e-17}; }

GPU_BUILD_LONG double erfcx(double x) {
  if (x < -27) return __builtin_inf();
  if (x > 2) {
    // Laplace's continued fraction, from the depth at which its tail no longer shows.
    double denominator = x;
    for (int k = 8 + int(260 / (x * x)); k > 0; --k) denominator = x + 0.5 * k / denominator;
    return 0.5641895835477563 / denominator;
  }
  Pair square = gpu_build_math::exact_product(x, x);
  double complement = erfc(x);
  return exp(square.high) * __builtin_fma(complement, square.low, complement);
}

GPU_BUILD_LONG double normcdf(double x) {
  if (__builtin_fabs(x) > 40) return x < 0 ? 0 : 1;
  // The tail magnifies the rounding of the argument, which its slope makes good.
  Pair argument = gpu_build_math::product(root_of_half(), -x);
  double slope = exp(-argument.high * argument.high) / root_of_pi();
  return 0.5 * erfc(argument.high) - slope * argument.low;
}

// For an argument of at most a half: two terms of the series, then Halley's method.
GPU_BUILD_LONG double central_erfinv(double y) {
  double linear = y * (root_of_pi() / 2);
  if (__builtin_fabs(y) < 1e-9) return linear;
  double x = linear * (1 + linear * linear / 3);
  for (int step = 0; step < 2; ++step) {
    double change = (erf(x) - y) * exp(x * x) * (root_of_pi() / 2);
    x -= change / (1 + x * change);
  }
  return x;
}

// For an argument of at most a half. Newton's method on the logarithm, which never underflows.
GPU_BUILD_LONG double tail_erfcinv(double y) {
  if (y == 0) return __builtin_inf();
  double logarithm = log(y);
  double x = sqrt(-logarithm - 0.5 * log(1 - 2 * logarithm));
  for (int step = 0; step < 4; ++step) {
    double scaled = erfcx(x);
    double excess = x < 2 ? log1p((erfc(x) - y) / y) : log(scaled) - __builtin_fma(x, x, logarithm);
    x += excess * scaled * (root_of_pi() / 2);
  }
  return x;
}

GPU_BUILD_DEVICE double erfinv(double y) {
  double size = __builtin_fabs(y);
  return size <= 0.5 ? central_erfinv(y) : __builtin_copysign(tail_erfcinv(1 - size), y);
}

GPU_BUILD_DEVICE double erfcinv(double y) {
  if (y < 0.5) return tail_erfcinv(y);
  if (y > 1.5) return -tail_erfcinv(2 - y);
  return central_erfinv(1 - y);
}

GPU_BUILD_DEVICE double normcdfinv(double p) { return -1.4142135623730951 * erfcinv(2 * p); }

// The power series of I0, or of I1 without its factor x / 2. Pairs keep its many roundings harmless.
GPU_BUILD_DEVICE double bessel_i_series(int order, double x) {
  Pair term = {1, 0};
  Pair sum = term;
  for (int k = 1; term.high > 1e-18 * sum.high; ++k) {
    term = gpu_build_math::product(gpu_build_math::product(term, x), x);
    term = gpu_build_math::quotient(term, 4 * k * (k + order));
    sum = gpu_build_math::sum(sum, term);
  }
  return sum.high;
}

// The expansion for large x, summed from its small end.
GPU_BUILD_DEVICE double bessel_i_asymptotic(int order, double x) {
  if (x > 720) return __builtin_inf();
  double sum = 1;
  for (int k = 30; k > 0; --k) sum = 1 + sum * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
  double factor = sum / sqrt(6.283185307179586 * x);
  if (x < 709) return exp(x) * factor;
  double half = exp(0.5 * x);  // the whole would overflow before the result does
  return half * factor * half;
}

GPU_BUILD_LONG double cyl_bessel_i0(double x) {
  double size = __builtin_fabs(x);
  return size < 20 ? bessel_i_series(0, size) : bessel_i_asymptotic(0, size);
}

GPU_BUILD_LONG double cyl_bessel_i1(double x) {
  double size = __builtin_fabs(x);
  if (size < 20) return 0.5 * x * bessel_i_series(1, size);
  return __builtin_copysign(bessel_i_asymptotic(1, size), x);
}

}  // namespace gpu_build_target

#undef GPU_BUILD_LONG
