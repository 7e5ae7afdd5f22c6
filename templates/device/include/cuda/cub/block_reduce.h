// cub::BlockReduce. Only the first thread gets the result.
#pragma once

#include <cuda/cub/operators.h>
#include <cuda/cub/teams.h>

namespace cub {

// All combine in the order of the last, which is CUB's default and suits any operator.
enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1, int = 0>
class BlockReduce {
  using Block = gpu_build_cub::Block<X, Y, Z>;

 public:
  struct TempStorage : Uninitialized<T[Block::warps]> {};

  GPU_BUILD_DEVICE BlockReduce() : BlockReduce(gpu_build_cub::private_storage<BlockReduce>()) {}
  GPU_BUILD_DEVICE BlockReduce(TempStorage& storage) : of_warps_(storage.Alias()) {}

  // Sources also use `valid_threads` to launch fewer threads than the type says.
  template <class Op> GPU_BUILD_DEVICE T Reduce(const T& input, Op op, int valid_threads = Block::threads) {
    const gpu_build_cub::Lanes lanes = Block::lanes();
    T result = lanes.reduce(input, op, valid_threads - 32 * Block::warp());
    if (Block::warps == 1) {
      lanes.sync();
      return result;
    }
    if (lanes.rank() == 0) of_warps_[Block::warp()] = result;
    __syncthreads();
    if (Block::rank() != 0) return result;
#pragma unroll
    for (int warp = 1; warp < Block::warps; ++warp) {
      if (32 * warp < valid_threads) result = op(result, of_warps_[warp]);
    }
    return result;
  }
  template <int N, class Op> GPU_BUILD_DEVICE T Reduce(T (&inputs)[N], Op op) {
    return Reduce(T(cub::ThreadReduce(inputs, op)), op);
  }

  GPU_BUILD_DEVICE T Sum(const T& input, int valid_threads = Block::threads) {
    return Reduce(input, cub::Sum(), valid_threads);
  }
  template <int N> GPU_BUILD_DEVICE T Sum(T (&inputs)[N]) { return Reduce(inputs, cub::Sum()); }

 private:
  T* of_warps_;
};

}  // namespace cub
