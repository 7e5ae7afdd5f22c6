// CUDA's SIMD intrinsics, which take a word as two halfwords or as four bytes.
#pragma once

#include <cuda/intrinsics_integer.h>

namespace gpu_build_math {

// What is done to one part of each operand. An int holds any result, which is then cut to a Part.
enum class Lanewise {
  sum, difference, distance, least, greatest, mean, mean_down,
  saturated_sum, saturated_difference,
  eq, ne, lt, le, gt, ge
};

template <class Part> GPU_BUILD_DEVICE int clamped_to(int x) {
  const int span = 1 << 8 * sizeof(Part);
  const int lowest = Part(-1) < 0 ? -span / 2 : 0;
  return __builtin_elementwise_min(__builtin_elementwise_max(x, lowest), lowest + span - 1);
}

template <class Part> GPU_BUILD_DEVICE int in_one_lane(Lanewise operation, int a, int b) {
  switch (operation) {
    case Lanewise::sum: return a + b;
    case Lanewise::difference: return a - b;
    case Lanewise::distance: return __builtin_abs(a - b);
    case Lanewise::least: return a < b ? a : b;
    case Lanewise::greatest: return a > b ? a : b;
    case Lanewise::mean: return (a + b < 0 ? a + b : a + b + 1) >> 1;  // a half goes away from zero
    case Lanewise::mean_down: return (a + b) >> 1;
    case Lanewise::saturated_sum: return clamped_to<Part>(a + b);
    case Lanewise::saturated_difference: return clamped_to<Part>(a - b);
    case Lanewise::eq: return a == b ? -1 : 0;
    case Lanewise::ne: return a != b ? -1 : 0;
    case Lanewise::lt: return a < b ? -1 : 0;
    case Lanewise::le: return a <= b ? -1 : 0;
    case Lanewise::gt: return a > b ? -1 : 0;
    case Lanewise::ge: return a >= b ? -1 : 0;
  }
}

template <class Part> GPU_BUILD_DEVICE unsigned in_each_lane(Lanewise operation, unsigned a, unsigned b) {
  const int width = 8 * sizeof(Part);
  unsigned word = 0;
  for (int i = 0; i < 32 / width; ++i) {
    unsigned result = in_one_lane<Part>(operation, part_of<Part>(a, i), part_of<Part>(b, i));
    word |= result % (1 << width) << width * i;
  }
  return word;
}

template <class Part> GPU_BUILD_DEVICE unsigned sum_of_distances(unsigned a, unsigned b) {
  unsigned total = 0;
  for (unsigned i = 0; i < 4 / sizeof(Part); ++i) total += __builtin_abs(part_of<Part>(a, i) - part_of<Part>(b, i));
  return total;
}

}  // namespace gpu_build_math

#define GPU_BUILD_LANES(name, Part, operation)                                            \
  GPU_BUILD_DEVICE unsigned __v##name(unsigned a, unsigned b) {                           \
    return gpu_build_math::in_each_lane<Part>(gpu_build_math::Lanewise::operation, a, b); \
  }
// Where it holds, __vcmp sets all of a part's bits, and __vset the lowest.
#define GPU_BUILD_COMPARISON(relation, suffix, Part, lowest_bits) \
  GPU_BUILD_LANES(cmp##relation##suffix, Part, relation)          \
  GPU_BUILD_DEVICE unsigned __vset##relation##suffix(unsigned a, unsigned b) { return __vcmp##relation##suffix(a, b) & lowest_bits; }
#define GPU_BUILD_OF_ONE_SIGN(sign, count, Part, lowest_bits)      \
  GPU_BUILD_LANES(add##sign##s##count, Part, saturated_sum)        \
  GPU_BUILD_LANES(sub##sign##s##count, Part, saturated_difference) \
  GPU_BUILD_LANES(absdiff##sign##count, Part, distance)            \
  GPU_BUILD_LANES(avg##sign##count, Part, mean)                    \
  GPU_BUILD_LANES(min##sign##count, Part, least)                   \
  GPU_BUILD_LANES(max##sign##count, Part, greatest)                \
  GPU_BUILD_COMPARISON(lt, sign##count, Part, lowest_bits)         \
  GPU_BUILD_COMPARISON(le, sign##count, Part, lowest_bits)         \
  GPU_BUILD_COMPARISON(gt, sign##count, Part, lowest_bits)         \
  GPU_BUILD_COMPARISON(ge, sign##count, Part, lowest_bits)         \
  GPU_BUILD_DEVICE unsigned __vsad##sign##count(unsigned a, unsigned b) { return gpu_build_math::sum_of_distances<Part>(a, b); }
#define GPU_BUILD_SIMD(count, Part, lowest_bits)                                           \
  GPU_BUILD_OF_ONE_SIGN(s, count, signed Part, lowest_bits)                                \
  GPU_BUILD_OF_ONE_SIGN(u, count, unsigned Part, lowest_bits)                              \
  GPU_BUILD_LANES(add##count, unsigned Part, sum)                                          \
  GPU_BUILD_LANES(sub##count, unsigned Part, difference)                                   \
  GPU_BUILD_LANES(haddu##count, unsigned Part, mean_down)                                  \
  GPU_BUILD_COMPARISON(eq, count, unsigned Part, lowest_bits)                              \
  GPU_BUILD_COMPARISON(ne, count, unsigned Part, lowest_bits)                              \
  GPU_BUILD_DEVICE unsigned __vneg##count(unsigned a) { return __vsub##count(0, a); }      \
  GPU_BUILD_DEVICE unsigned __vnegss##count(unsigned a) { return __vsubss##count(0, a); }  \
  GPU_BUILD_DEVICE unsigned __vabs##count(unsigned a) { return __vabsdiffs##count(a, 0); } \
  GPU_BUILD_DEVICE unsigned __vabsss##count(unsigned a) { return __vmaxs##count(a, __vnegss##count(a)); }
GPU_BUILD_SIMD(2, short, 0x00010001)
GPU_BUILD_SIMD(4, char, 0x01010101)
#undef GPU_BUILD_SIMD
#undef GPU_BUILD_OF_ONE_SIGN
#undef GPU_BUILD_COMPARISON
#undef GPU_BUILD_LANES
