// CUDA's conversions between float, double and the integers: by value in each rounding mode, and by bits.
#pragma once

#include <cuda/math_rounding.h>

#define GPU_BUILD_TO_INTEGER(T, name, Integer, mode)                                                         \
  GPU_BUILD_DEVICE Integer __##T##2##name##_##mode(T x) {                                                    \
    return gpu_build_math::to_integer<Integer>(gpu_build_math::to_whole(gpu_build_math::Rounding::mode, x)); \
  }
#define GPU_BUILD_BOTH_WAYS(T, name, Integer, mode)                            \
  GPU_BUILD_TO_INTEGER(T, name, Integer, mode)                                 \
  GPU_BUILD_DEVICE T __##name##2##T##_##mode(Integer x) {                      \
    return gpu_build_math::from_integer<T>(gpu_build_math::Rounding::mode, x); \
  }
#define GPU_BUILD_CONVERSIONS(mode)                                     \
  GPU_BUILD_BOTH_WAYS(float, int, int, mode)                            \
  GPU_BUILD_BOTH_WAYS(float, uint, unsigned, mode)                      \
  GPU_BUILD_BOTH_WAYS(float, ll, long long, mode)                       \
  GPU_BUILD_BOTH_WAYS(float, ull, unsigned long long, mode)             \
  GPU_BUILD_TO_INTEGER(double, int, int, mode)                          \
  GPU_BUILD_TO_INTEGER(double, uint, unsigned, mode)                    \
  GPU_BUILD_BOTH_WAYS(double, ll, long long, mode)                      \
  GPU_BUILD_BOTH_WAYS(double, ull, unsigned long long, mode)            \
  GPU_BUILD_DEVICE float __double2float_##mode(double x) {              \
    return gpu_build_math::narrowed(gpu_build_math::Rounding::mode, x); \
  }
GPU_BUILD_EACH_ROUNDING(GPU_BUILD_CONVERSIONS)
#undef GPU_BUILD_CONVERSIONS
#undef GPU_BUILD_BOTH_WAYS
#undef GPU_BUILD_TO_INTEGER

GPU_BUILD_DEVICE double __int2double_rn(int x) { return x; }
GPU_BUILD_DEVICE double __uint2double_rn(unsigned x) { return x; }

GPU_BUILD_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
GPU_BUILD_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
GPU_BUILD_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
GPU_BUILD_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
GPU_BUILD_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
GPU_BUILD_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
GPU_BUILD_DEVICE int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
GPU_BUILD_DEVICE int __double2loint(double x) { return int(__double_as_longlong(x)); }
GPU_BUILD_DEVICE double __hiloint2double(int high, int low) {
  return __builtin_bit_cast(double, (unsigned long long)high << 32 | unsigned(low));
}
