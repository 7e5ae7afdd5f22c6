// CUDA's min and max. Mixed signs compare as unsigned, and floats ignore a NaN.
#pragma once

#include <cuda/math_basics.h>

// They are templates, so that a source's own function of the same types is no redefinition.
#define GPU_BUILD_INTEGERS(R, A, B)                                                          \
  template <class = void> GPU_BUILD_FUNCTION R min(A a, B b) { return (R)a < (R)b ? a : b; } \
  template <class = void> GPU_BUILD_FUNCTION R max(A a, B b) { return (R)a > (R)b ? a : b; }
#define GPU_BUILD_SIGNS(T, Unsigned)               \
  GPU_BUILD_INTEGERS(T, T, T)                      \
  GPU_BUILD_INTEGERS(Unsigned, Unsigned, Unsigned) \
  GPU_BUILD_INTEGERS(Unsigned, T, Unsigned)        \
  GPU_BUILD_INTEGERS(Unsigned, Unsigned, T)
#define GPU_BUILD_FLOATS(R, A, B)                                                                         \
  template <class = void> GPU_BUILD_FUNCTION R min(A a, B b) { return gpu_build_math::fmin(R(a), R(b)); } \
  template <class = void> GPU_BUILD_FUNCTION R max(A a, B b) { return gpu_build_math::fmax(R(a), R(b)); }
#define GPU_BUILD_NAMED(prefix, T)                                 \
  GPU_BUILD_FUNCTION T prefix##min(T a, T b) { return min(a, b); } \
  GPU_BUILD_FUNCTION T prefix##max(T a, T b) { return max(a, b); }

GPU_BUILD_SIGNS(int, unsigned)
GPU_BUILD_SIGNS(long, unsigned long)
GPU_BUILD_SIGNS(long long, unsigned long long)
GPU_BUILD_FLOATS(float, float, float)
GPU_BUILD_FLOATS(double, double, double)
GPU_BUILD_FLOATS(double, float, double)
GPU_BUILD_FLOATS(double, double, float)
GPU_BUILD_NAMED(u, unsigned)
GPU_BUILD_NAMED(ll, long long)
GPU_BUILD_NAMED(ull, unsigned long long)

#undef GPU_BUILD_NAMED
#undef GPU_BUILD_FLOATS
#undef GPU_BUILD_SIGNS
#undef GPU_BUILD_INTEGERS
