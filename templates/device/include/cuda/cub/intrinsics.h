// CUB's wrappers of single instructions.
#pragma once

#include <cuda/cub/teams.h>
#include <cuda/memory.h>

namespace cub {

GPU_BUILD_DEVICE unsigned LaneId() { return gpu_build_target::lane(); }
GPU_BUILD_DEVICE unsigned LaneMaskLt() { return ~(~0u << LaneId()); }
GPU_BUILD_DEVICE unsigned LaneMaskLe() { return ~(~1u << LaneId()); }
GPU_BUILD_DEVICE unsigned LaneMaskGt() { return ~1u << LaneId(); }
GPU_BUILD_DEVICE unsigned LaneMaskGe() { return ~0u << LaneId(); }

GPU_BUILD_DEVICE int RowMajorTid(int x, int y, int z) { return gpu_build_cub::rank_in_block(x, y, z); }

template <int Lanes, int = 0> GPU_BUILD_FUNCTION unsigned WarpMask(unsigned logical_warp) {
  const unsigned first = ~0u >> (32 - Lanes);
  const bool shares_a_warp = PowerOfTwo<Lanes>::VALUE && Lanes < 32;
  return shares_a_warp ? first << logical_warp * Lanes : first;
}

GPU_BUILD_DEVICE void CTA_SYNC() { __syncthreads(); }
GPU_BUILD_DEVICE int CTA_SYNC_AND(int vote) { return __syncthreads_and(vote); }
GPU_BUILD_DEVICE int CTA_SYNC_OR(int vote) { return __syncthreads_or(vote); }
GPU_BUILD_DEVICE void WARP_SYNC(unsigned mask) { __syncwarp(mask); }
GPU_BUILD_DEVICE int WARP_ANY(int vote, unsigned mask) { return __any_sync(mask, vote); }
GPU_BUILD_DEVICE int WARP_ALL(int vote, unsigned mask) { return __all_sync(mask, vote); }
GPU_BUILD_DEVICE int WARP_BALLOT(int vote, unsigned mask) { return __ballot_sync(mask, vote); }
GPU_BUILD_DEVICE void ThreadTrap() { __trap(); }

// A lane keeps its own value where the source would lie beyond `first` or `last` of its logical warp.
template <int Lanes, class T> GPU_BUILD_DEVICE T ShuffleUp(const T& value, int by, int first, unsigned mask) {
  const int lane = LaneId();
  return gpu_build_warp::read(mask, value, lane % Lanes - by < first ? lane : lane - by);
}
template <int Lanes, class T> GPU_BUILD_DEVICE T ShuffleDown(const T& value, int by, int last, unsigned mask) {
  const int lane = LaneId();
  return gpu_build_warp::read(mask, value, lane % Lanes + by > last ? lane : lane + by);
}
template <int Lanes, class T> GPU_BUILD_DEVICE T ShuffleIndex(const T& value, int source, unsigned mask) {
  return gpu_build_warp::read(mask, value, gpu_build_warp::indexed(source, Lanes));
}

enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };

template <CacheLoadModifier modifier, class Iterator> GPU_BUILD_DEVICE auto ThreadLoad(Iterator source) {
  if constexpr (!::std::is_pointer<Iterator>::value) return *source;  // CUB ignores the modifier
  else if constexpr (modifier == LOAD_CG) return __ldcg(source);
  else if constexpr (modifier == LOAD_CV) return __ldcv(source);
  else if constexpr (modifier == LOAD_VOLATILE) return *static_cast<volatile ::std::remove_pointer_t<Iterator>*>(source);
  else return *source;
}
template <CacheStoreModifier modifier, class Iterator, class T> GPU_BUILD_DEVICE void ThreadStore(Iterator target, T value) {
  if constexpr (!::std::is_pointer<Iterator>::value) *target = value;
  else if constexpr (modifier == STORE_CG) __stcg(target, value);
  else if constexpr (modifier == STORE_WT) __stwt(target, value);
  else if constexpr (modifier == STORE_VOLATILE) *static_cast<volatile ::std::remove_pointer_t<Iterator>*>(target) = value;
  else *target = value;
}

}  // namespace cub
