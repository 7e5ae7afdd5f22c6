// CUDA's DPX intrinsics, the fused minima and maxima of dynamic programming. `relu` raises a negative result to 0.
#pragma once

#include <cuda/math_extremes.h>
#include <cuda/simd.h>

// `pick` is min or max, `best` is its function for the type, and `add` wraps.
#define GPU_BUILD_PLAIN(pick, type, T, best, add)                                          \
  GPU_BUILD_FUNCTION T __vi##pick##3_##type(T a, T b, T c) { return best(best(a, b), c); } \
  GPU_BUILD_FUNCTION T __viadd##pick##_##type(T a, T b, T c) { return best(T(add(a, b)), c); }
#define GPU_BUILD_RELU(pick, type, T, best, larger)                                                                    \
  GPU_BUILD_FUNCTION T __vi##pick##_##type##_relu(T a, T b) { return larger(best(a, b), 0); }                          \
  GPU_BUILD_FUNCTION T __vi##pick##3_##type##_relu(T a, T b, T c) { return larger(__vi##pick##3_##type(a, b, c), 0); } \
  GPU_BUILD_FUNCTION T __viadd##pick##_##type##_relu(T a, T b, T c) { return larger(__viadd##pick##_##type(a, b, c), 0); }
// These also tell whether the first operand was the one picked.
#define GPU_BUILD_TELLING(pick, type, T)                                \
  GPU_BUILD_FUNCTION T __vib##pick##_##type(T a, T b, bool* is_first) { \
    T best = pick(a, b);                                                \
    *is_first = best == a;                                              \
    return best;                                                        \
  }
#define GPU_BUILD_TELLING_HALVES(pick, sign)                                                                                \
  GPU_BUILD_FUNCTION unsigned __vib##pick##_##sign##16x2(unsigned a, unsigned b, bool* high_is_first, bool* low_is_first) { \
    unsigned best = __v##pick##sign##2(a, b);                                                                               \
    *high_is_first = best >> 16 == a >> 16;                                                                                 \
    *low_is_first = (best & 0xffff) == (a & 0xffff);                                                                        \
    return best;                                                                                                            \
  }
#define GPU_BUILD_WRAPPING_SUM(a, b) unsigned(a) + unsigned(b)
#define GPU_BUILD_DPX(pick)                                          \
  GPU_BUILD_PLAIN(pick, s32, int, pick, GPU_BUILD_WRAPPING_SUM)      \
  GPU_BUILD_PLAIN(pick, u32, unsigned, pick, GPU_BUILD_WRAPPING_SUM) \
  GPU_BUILD_PLAIN(pick, s16x2, unsigned, __v##pick##s2, __vadd2)     \
  GPU_BUILD_PLAIN(pick, u16x2, unsigned, __v##pick##u2, __vadd2)     \
  GPU_BUILD_RELU(pick, s32, int, pick, max)                          \
  GPU_BUILD_RELU(pick, s16x2, unsigned, __v##pick##s2, __vmaxs2)     \
  GPU_BUILD_TELLING(pick, s32, int)                                  \
  GPU_BUILD_TELLING(pick, u32, unsigned)                             \
  GPU_BUILD_TELLING_HALVES(pick, s)                                  \
  GPU_BUILD_TELLING_HALVES(pick, u)
GPU_BUILD_DPX(min)
GPU_BUILD_DPX(max)
#undef GPU_BUILD_DPX
#undef GPU_BUILD_WRAPPING_SUM
#undef GPU_BUILD_TELLING_HALVES
#undef GPU_BUILD_TELLING
#undef GPU_BUILD_RELU
#undef GPU_BUILD_PLAIN
