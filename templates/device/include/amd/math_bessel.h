// The Bessel functions of any order from 0 up, which ocml lacks. Part of amd/math.h.
#pragma once

namespace gpu_build_target {

// Both kinds obey f(k + 1) = 2k / x * f(k) - f(k - 1).
GPU_BUILD_DEVICE double bessel_upward(int order, double x, double previous, double current) {
  if (order == 0) return previous;
  for (int k = 1; k < order && !__builtin_isinf(current); ++k) {
    double next = __builtin_fma(2.0 * k / x, current, -previous);
    previous = current;
    current = next;
  }
  return current;
}

// Where the order exceeds x, the first kind is stable only downward. Ratios cannot overflow.
GPU_BUILD_DEVICE double bessel_downward(int order, double x) {
  int last_stable = int(x);
  double ratio = 0;  // of J(k) to J(k - 1)
  double product = 1;
  for (long k = order + 20L + long(8 * cbrt(double(order))); k > last_stable; --k) {
    ratio = x / __builtin_fma(-x, ratio, 2.0 * k);
    if (k <= order) product *= ratio;
  }
  return product * bessel_upward(last_stable, x, j0(x), j1(x));
}

__device__ inline __attribute__((nodebug)) double bessel_j(int order, double x) {
  double size = __builtin_fabs(x);
  double result = size < order ? bessel_downward(order, size) : bessel_upward(order, size, j0(size), j1(size));
  return order % 2 == 1 && __builtin_signbit(x) ? -result : result;
}

__device__ inline __attribute__((nodebug)) double bessel_y(int order, double x) {
  return bessel_upward(order, x, y0(x), y1(x));
}

}  // namespace gpu_build_target
