// Reductions and scans over cooperative groups. They combine values in the order that CUDA's do,
// so floats round alike.
#pragma once

#include <cuda/groups.h>

namespace cooperative_groups {

#define GPU_BUILD_GROUP_OPERATOR(name, result) \
  template <class T> struct name { GPU_BUILD_DEVICE T operator()(T a, T b) const { return result; } };
GPU_BUILD_GROUP_OPERATOR(plus, a + b)
GPU_BUILD_GROUP_OPERATOR(less, b < a ? b : a)
GPU_BUILD_GROUP_OPERATOR(greater, a < b ? b : a)
GPU_BUILD_GROUP_OPERATOR(bit_and, a & b)
GPU_BUILD_GROUP_OPERATOR(bit_or, a | b)
GPU_BUILD_GROUP_OPERATOR(bit_xor, a ^ b)
#undef GPU_BUILD_GROUP_OPERATOR

template <class Group, class T, class Op = plus<T>>
GPU_BUILD_DEVICE T inclusive_scan(const Group& group, T value, Op op = {}) {
  for (unsigned step = 1; step < group.size(); step *= 2) {
    const T earlier = group.shfl_up(value, step);
    if (group.thread_rank() >= step) value = op(value, earlier);
  }
  return value;
}

template <class Group, class T, class Op = plus<T>>
GPU_BUILD_DEVICE T exclusive_scan(const Group& group, T value, Op op = {}) {
  const T earlier = group.shfl_up(cooperative_groups::inclusive_scan(group, value, op), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

// These two are for tiles of several warps, which alone have `warps`.
template <unsigned Size, class Parent, class T, class Op = plus<T>, unsigned warps = gpu_build_tiles::Tile<Size>::warps>
GPU_BUILD_DEVICE T inclusive_scan(const thread_block_tile<Size, Parent>& tile, T value, Op op = {}) {
  const unsigned warp = tile.thread_rank() / 32;
  value = cooperative_groups::inclusive_scan(thread_block_tile<32>(0, 1), value, op);
  const thread_block_tile<warps> lanes(0, 1);
  const T up_to_warps = cooperative_groups::inclusive_scan(lanes, tile.of_each_warp(value), op);
  const T earlier_warps = lanes.shfl(up_to_warps, warp - 1);
  return warp == 0 ? value : op(value, earlier_warps);
}

template <unsigned Size, class Parent, class T, class Op = plus<T>, unsigned warps = gpu_build_tiles::Tile<Size>::warps>
GPU_BUILD_DEVICE T exclusive_scan(const thread_block_tile<Size, Parent>& tile, T value, Op op = {}) {
  const T inclusive = cooperative_groups::inclusive_scan(tile, value, op);
  const T of_previous_lane = thread_block_tile<32>::shfl_up(inclusive, 1);
  const T of_previous_warp = tile.of_warp(inclusive, (tile.thread_rank() / 32 - 1) % warps);
  if (tile.thread_rank() == 0) return T{};
  return tile.thread_rank() % 32 == 0 ? of_previous_warp : of_previous_lane;
}

template <unsigned Size, class Parent, class T, class Op>
GPU_BUILD_DEVICE T reduce(const thread_block_tile<Size, Parent>& tile, T value, Op op) {
  if constexpr (Size > 32) {
    value = cooperative_groups::reduce(thread_block_tile<32>(0, 1), value, op);
    return cooperative_groups::reduce(thread_block_tile<Size / 32>(0, 1), tile.of_each_warp(value), op);
  } else {
    for (unsigned bit = Size / 2; bit != 0; bit /= 2) value = op(value, tile.shfl_xor(value, bit));
    return value;
  }
}

template <class T, class Op> GPU_BUILD_DEVICE T reduce(const coalesced_group& group, T value, Op op) {
  if (group.size() == 32) return cooperative_groups::reduce(thread_block_tile<32>(0, 1), value, op);
  return group.shfl(cooperative_groups::inclusive_scan(group, value, op), group.size() - 1);
}

}  // namespace cooperative_groups
