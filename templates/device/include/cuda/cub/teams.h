// The threads that take part in one of CUB's collectives, and what a warp's lanes do by shuffles.
#pragma once

#include <cuda/cub/types.h>
#include <cuda/threads.h>
#include <cuda/warp.h>

namespace gpu_build_cub {

// CUB lets threads beyond a partial tile pass variables that they never set. If those were passed
// by value, clang would conclude that no thread is beyond it. So the collectives take references,
// and copy through this.
template <class T> GPU_BUILD_DEVICE T settled(__attribute__((maybe_undef)) T value) { return value; }

GPU_BUILD_DEVICE int rank_in_block(int x, int y, int z) {
  int rank = threadIdx.x;
  if (y > 1) rank += threadIdx.y * x;
  if (z > 1) rank += threadIdx.z * x * y;
  return rank;
}

// Neighbouring lanes of one warp. An operator always gets the earlier value first.
struct Lanes {
  int first;
  int count;

  GPU_BUILD_DEVICE int rank() const { return gpu_build_target::lane() - first; }
  GPU_BUILD_DEVICE unsigned mask() const { return ~0u >> (32 - count) << first; }
  GPU_BUILD_DEVICE void sync() const { __syncwarp(mask()); }

  template <class T> GPU_BUILD_DEVICE T read(const T& value, int source) const {
    return gpu_build_warp::read(mask(), value, first + source);
  }
  template <class T> GPU_BUILD_DEVICE T of_last(const T& value) const { return read(value, count - 1); }
  // The first lane keeps its own.
  template <class T> GPU_BUILD_DEVICE T of_previous(const T& value) const {
    return read(value, rank() == 0 ? 0 : rank() - 1);
  }

  // Combines the values from this lane up to the rank `end`, which is left out.
  template <class T, class Op> GPU_BUILD_DEVICE T reduce(const T& input, Op& op, int end) const {
    T value = gpu_build_cub::settled(input);
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
      if (step >= count) break;
      const bool has_later = rank() + step < end && rank() + step < count;
      T later = read(value, has_later ? rank() + step : rank());
      if (has_later) value = op(value, later);
    }
    return value;
  }

  // Combines the values from the first lane to this one.
  template <class T, class Op> GPU_BUILD_DEVICE T scan(const T& input, Op& op) const {
    T value = gpu_build_cub::settled(input);
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
      if (step >= count) break;
      const bool has_earlier = rank() >= step;
      T earlier = read(value, has_earlier ? rank() - step : rank());
      if (has_earlier) value = op(earlier, value);
    }
    return value;
  }
};

template <int Size> GPU_BUILD_DEVICE Lanes logical_warp() {
  static_assert(Size >= 1 && Size <= 32, "a logical warp has from 1 to 32 threads");
  const int first = gpu_build_target::lane() / Size * Size;
  const bool is_cut_short = 32 % Size != 0 && first + Size > 32;
  return {first, is_cut_short ? 32 - first : Size};
}

template <int X, int Y, int Z> struct Block {
  static constexpr int threads = X * Y * Z;
  static constexpr int warps = (threads + 31) / 32;

  static GPU_BUILD_DEVICE int rank() { return rank_in_block(X, Y, Z); }
  static GPU_BUILD_DEVICE int warp() { return warps == 1 ? 0 : unsigned(rank()) / 32; }
  static GPU_BUILD_DEVICE Lanes lanes() {
    const bool is_cut_short = threads % 32 != 0 && warp() == warps - 1;
    return {0, is_cut_short ? threads % 32 : 32};
  }
};

// For a collective that is given no storage. Each type of collective has its own.
template <class Collective> GPU_BUILD_DEVICE typename Collective::TempStorage& private_storage() {
  __shared__ typename Collective::TempStorage storage;
  return storage;
}

}  // namespace gpu_build_cub
