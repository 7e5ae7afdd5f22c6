// CUDA's warp functions. A 64-lane wavefront is two warps, and each sees only its own half.
#pragma once

static constexpr int warpSize = 32;

namespace gpu_build_warp {

GPU_BUILD_DEVICE unsigned lane() { return __hip_own___lane_id() & 31; }
GPU_BUILD_DEVICE unsigned first_lane() { return __hip_own___lane_id() & 32; }

template <class T> GPU_BUILD_DEVICE T read(T value, unsigned source) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute((first_lane() | source) * 4, word);
  __builtin_memcpy((void*)&value, words, sizeof(T));
  return value;
}

GPU_BUILD_DEVICE unsigned ballot(bool vote) { return __hip_own___ballot(vote) >> first_lane(); }

// Folds the values of the running lanes in `mask`, in lane order.
template <class R, class T, class Step>
GPU_BUILD_DEVICE R fold(unsigned mask, T value, R result, Step step) {
  mask &= ballot(true);
  for (unsigned source = 0; source < 32; ++source) {
    T other = read(value, source);
    if (mask >> source & 1) result = step(result, other, source);
  }
  return result;
}

}  // namespace gpu_build_warp

// Sources often pass a variable that only some lanes have set.
#define GPU_BUILD_SHUFFLE(name, Offset, source)                                               \
  template <class T> GPU_BUILD_DEVICE T name##_sync(                                          \
      unsigned, __attribute__((maybe_undef)) T value, Offset offset, int width = 32) {        \
    const int self = gpu_build_warp::lane(), step = offset & 31;                              \
    const int first = self & -width, last = first + width - 1;                                \
    (void)last;                                                                               \
    return gpu_build_warp::read(value, source);                                               \
  }                                                                                           \
  template <class T> GPU_BUILD_DEVICE T name(                                                 \
      __attribute__((maybe_undef)) T value, Offset offset, int width = 32) {                  \
    return name##_sync(~0u, value, offset, width);                                            \
  }
GPU_BUILD_SHUFFLE(__shfl, int, first | (step & (width - 1)))
GPU_BUILD_SHUFFLE(__shfl_up, unsigned, self - step < first ? self : self - step)
GPU_BUILD_SHUFFLE(__shfl_down, unsigned, self + step > last ? self : self + step)
GPU_BUILD_SHUFFLE(__shfl_xor, int, (self ^ step) > last ? self : self ^ step)

GPU_BUILD_DEVICE unsigned __activemask() { return gpu_build_warp::ballot(true); }
GPU_BUILD_DEVICE unsigned __ballot_sync(unsigned mask, int vote) {
  return gpu_build_warp::ballot(vote) & mask;
}
GPU_BUILD_DEVICE int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
GPU_BUILD_DEVICE int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }
GPU_BUILD_DEVICE int __uni_sync(unsigned mask, int vote) {
  return __all_sync(mask, vote) | !__any_sync(mask, vote);
}
GPU_BUILD_DEVICE unsigned __ballot(int vote) { return __ballot_sync(~0u, vote); }
GPU_BUILD_DEVICE int __any(int vote) { return __any_sync(~0u, vote); }
GPU_BUILD_DEVICE int __all(int vote) { return __all_sync(~0u, vote); }

GPU_BUILD_DEVICE void __syncwarp(unsigned = ~0u) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

template <class T> GPU_BUILD_DEVICE unsigned __match_any_sync(unsigned mask, T value) {
  static_assert(sizeof(T) <= 8, "__match_any_sync compares at most eight bytes");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return gpu_build_warp::fold(mask, bits, 0u, [=](unsigned same, auto other, unsigned source) {
    return same | unsigned(other == bits) << source;
  });
}
template <class T> GPU_BUILD_DEVICE unsigned __match_all_sync(unsigned mask, T value, int* same) {
  *same = __match_any_sync(mask, value) == (mask & __activemask());
  return *same ? mask : 0;
}

#define GPU_BUILD_REDUCE(name, T, start, combined)                                            \
  GPU_BUILD_DEVICE T __reduce_##name##_sync(unsigned mask, T value) {                         \
    return gpu_build_warp::fold(mask, value, T(start), [](T a, T b, unsigned) { return T(combined); }); \
  }
GPU_BUILD_REDUCE(add, int, 0, unsigned(a) + unsigned(b))
GPU_BUILD_REDUCE(min, int, value, min(a, b))
GPU_BUILD_REDUCE(max, int, value, max(a, b))
GPU_BUILD_REDUCE(add, unsigned, 0, a + b)
GPU_BUILD_REDUCE(min, unsigned, value, min(a, b))
GPU_BUILD_REDUCE(max, unsigned, value, max(a, b))
GPU_BUILD_REDUCE(and, unsigned, value, a & b)
GPU_BUILD_REDUCE(or, unsigned, value, a | b)
GPU_BUILD_REDUCE(xor, unsigned, 0, a ^ b)
