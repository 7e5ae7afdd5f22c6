// CUDA's integer intrinsics. Sums and products wrap, and so are formed without a sign.
#pragma once

#include <cuda/keywords.h>
#include <cuda/types.h>

GPU_BUILD_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
GPU_BUILD_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
GPU_BUILD_DEVICE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
GPU_BUILD_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
GPU_BUILD_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
GPU_BUILD_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
GPU_BUILD_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
GPU_BUILD_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
GPU_BUILD_FUNCTION unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
GPU_BUILD_FUNCTION unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
GPU_BUILD_FUNCTION unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

// The place of the offset-th set bit from `base` on, upward or downward by the offset's sign.
GPU_BUILD_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) {
  const unsigned none = ~0u;
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : none;
  int step = offset > 0 ? 1 : -1;
  for (unsigned place = base; place < 32; place += step) {
    if (mask >> place & 1) offset -= step;
    if (offset == 0) return place;
  }
  return none;
}

namespace gpu_build_math {

GPU_BUILD_DEVICE unsigned long long joined(unsigned low, unsigned high) { return (unsigned long long)high << 32 | low; }
GPU_BUILD_DEVICE int low_24_bits(int x) { return int(unsigned(x) << 8) >> 8; }

// The index-th of the Parts that a word holds, counted from its low end.
template <class Part> GPU_BUILD_DEVICE int part_of(unsigned word, int index) {
  return Part(word >> 8 * sizeof(Part) * index);
}

// The parts of `a` times as many bytes of `b`, added to the sum.
template <class Part, class Byte> GPU_BUILD_DEVICE unsigned dot_product(unsigned a, unsigned b, unsigned sum) {
  for (unsigned i = 0; i < 4 / sizeof(Part); ++i) sum += part_of<Part>(a, i) * part_of<Byte>(b, i);
  return sum;
}

}  // namespace gpu_build_math

GPU_BUILD_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  unsigned long long bytes = gpu_build_math::joined(x, y);
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) {
    unsigned chosen = selector >> 4 * i & 7;
    result |= unsigned(bytes >> 8 * chosen & 255) << 8 * i;
  }
  return result;
}

GPU_BUILD_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return gpu_build_math::joined(low, high) << shift % 32 >> 32;
}
GPU_BUILD_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return gpu_build_math::joined(low, high) >> shift % 32;
}
GPU_BUILD_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
GPU_BUILD_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

GPU_BUILD_DEVICE int __mul24(int x, int y) {
  return unsigned(gpu_build_math::low_24_bits(x)) * unsigned(gpu_build_math::low_24_bits(y));
}
GPU_BUILD_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
GPU_BUILD_DEVICE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
GPU_BUILD_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
GPU_BUILD_DEVICE long long __mul64hi(long long x, long long y) { return (__int128)x * y >> 64; }
GPU_BUILD_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned __int128)x * y >> 64;
}

// Means that cannot overflow, rounded down and up.
GPU_BUILD_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
GPU_BUILD_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
GPU_BUILD_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
GPU_BUILD_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }

GPU_BUILD_DEVICE unsigned __sad(int x, int y, unsigned sum) {
  return sum + (x > y ? unsigned(x) - unsigned(y) : unsigned(y) - unsigned(x));
}
GPU_BUILD_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) { return sum + (x > y ? x - y : y - x); }

// Each takes its operands as words or as vectors. `skipped` is how many low bits of the second go unused.
#define GPU_BUILD_DOT(name, T, Vector, Bytes, skipped)                                                 \
  GPU_BUILD_DEVICE T name(T a, T b, T sum) {                                                           \
    return gpu_build_math::dot_product<decltype(Vector::x), decltype(Bytes::x)>(a, b >> skipped, sum); \
  }                                                                                                    \
  GPU_BUILD_DEVICE T name(Vector a, Bytes b, T sum) {                                                  \
    return name(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), sum);                              \
  }
GPU_BUILD_DOT(__dp4a, int, char4, char4, 0)
GPU_BUILD_DOT(__dp4a, unsigned, uchar4, uchar4, 0)
GPU_BUILD_DOT(__dp2a_lo, int, short2, char4, 0)
GPU_BUILD_DOT(__dp2a_lo, unsigned, ushort2, uchar4, 0)
GPU_BUILD_DOT(__dp2a_hi, int, short2, char4, 16)
GPU_BUILD_DOT(__dp2a_hi, unsigned, ushort2, uchar4, 16)
#undef GPU_BUILD_DOT
