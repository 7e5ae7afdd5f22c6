// cub::WarpReduce. Only the first lane of a logical warp, or of a segment, gets the result.
#pragma once

#include <cuda/cub/operators.h>
#include <cuda/cub/teams.h>

namespace cub {

template <class T, int Size = 32, int = 0> class WarpReduce {
 public:
  struct TempStorage : Uninitialized<NullType> {};

  GPU_BUILD_DEVICE WarpReduce(TempStorage&) {}

  template <class Op> GPU_BUILD_DEVICE T Reduce(const T& input, Op op, int valid_items = Size) {
    return lanes_.reduce(input, op, valid_items);
  }
  template <class Op, class Flag> GPU_BUILD_DEVICE T HeadSegmentedReduce(const T& input, Flag is_head, Op op) {
    return up_to_a_tail(input, flagged(is_head) >> 1, op);
  }
  template <class Op, class Flag> GPU_BUILD_DEVICE T TailSegmentedReduce(const T& input, Flag is_tail, Op op) {
    return up_to_a_tail(input, flagged(is_tail), op);
  }

  GPU_BUILD_DEVICE T Sum(const T& input, int valid_items = Size) { return Reduce(input, cub::Sum(), valid_items); }
  template <class Flag> GPU_BUILD_DEVICE T HeadSegmentedSum(const T& input, Flag is_head) {
    return HeadSegmentedReduce(input, is_head, cub::Sum());
  }
  template <class Flag> GPU_BUILD_DEVICE T TailSegmentedSum(const T& input, Flag is_tail) {
    return TailSegmentedReduce(input, is_tail, cub::Sum());
  }

 private:
  // A bit for each rank.
  GPU_BUILD_DEVICE unsigned flagged(bool flag) const { return __ballot_sync(lanes_.mask(), flag) >> lanes_.first; }

  template <class Op> GPU_BUILD_DEVICE T up_to_a_tail(const T& input, unsigned tails, Op& op) const {
    const unsigned from_here_on = tails & ~0u << lanes_.rank();
    const int end = from_here_on == 0 ? Size : gpu_build_warp::lowest(from_here_on) + 1;
    return lanes_.reduce(input, op, end);
  }

  gpu_build_cub::Lanes lanes_ = gpu_build_cub::logical_warp<Size>();
};

}  // namespace cub
