// <cooperative_groups.h> on AMD, over the 32-lane warps of warp.h.
#pragma once

namespace cooperative_groups {

// What every group derives from its rank and its size.
template <class Group> struct sized {
  __device__ auto size() const { return static_cast<const Group*>(this)->num_threads(); }
};

struct thread_block : sized<thread_block> {
  __device__ static void sync() { __syncthreads(); }
  __device__ static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  __device__ static unsigned thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  __device__ static dim3 group_index() { return blockIdx; }
  __device__ static dim3 thread_index() { return threadIdx; }
  __device__ static dim3 dim_threads() { return blockDim; }
  __device__ static dim3 group_dim() { return blockDim; }
};

struct grid_group : sized<grid_group> {
  using count = unsigned long long;
  __device__ static bool is_valid() { return __ockl_grid_is_valid(); }
  __device__ static void sync() { __ockl_grid_sync(); }
  __device__ static count num_blocks() { return count(gridDim.x) * gridDim.y * gridDim.z; }
  __device__ static count block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + count(gridDim.y) * blockIdx.z);
  }
  __device__ static count num_threads() { return num_blocks() * thread_block::num_threads(); }
  __device__ static count thread_rank() {
    return block_rank() * thread_block::num_threads() + thread_block::thread_rank();
  }
  __device__ static dim3 block_index() { return blockIdx; }
  __device__ static dim3 dim_blocks() { return gridDim; }
};

template <unsigned Size, class Parent = void> struct thread_block_tile {
  static_assert(Size <= 32 && (Size & (Size - 1)) == 0, "on AMD a tile has at most 32 threads");
  unsigned rank_in_parent, tiles_in_parent;

  __device__ static constexpr unsigned num_threads() { return Size; }
  __device__ static constexpr unsigned size() { return Size; }
  __device__ static unsigned thread_rank() { return gpu_build_warp::lane() % Size; }
  __device__ static unsigned first() { return gpu_build_warp::lane() - thread_rank(); }
  __device__ static unsigned mask() { return ~0u >> (32 - Size) << first(); }
  __device__ unsigned meta_group_rank() const { return rank_in_parent; }
  __device__ unsigned meta_group_size() const { return tiles_in_parent; }
  __device__ static void sync() { __syncwarp(); }
  __device__ static int any(int vote) { return __any_sync(mask(), vote); }
  __device__ static int all(int vote) { return __all_sync(mask(), vote); }
  __device__ static unsigned ballot(int vote) { return __ballot_sync(mask(), vote) >> first(); }
  template <class T> __device__ static T shfl(T v, int rank) { return __shfl_sync(0, v, rank, Size); }
  template <class T> __device__ static T shfl_up(T v, unsigned by) { return __shfl_up_sync(0, v, by, Size); }
  template <class T> __device__ static T shfl_down(T v, unsigned by) { return __shfl_down_sync(0, v, by, Size); }
  template <class T> __device__ static T shfl_xor(T v, unsigned by) { return __shfl_xor_sync(0, v, by, Size); }
  template <class T> __device__ static unsigned match_any(T v) { return __match_any_sync(mask(), v) >> first(); }
  template <class Other> __device__ operator thread_block_tile<Size, Other>() const {
    return {rank_in_parent, tiles_in_parent};
  }
};

struct coalesced_group : sized<coalesced_group> {
  unsigned members;

  __device__ unsigned num_threads() const { return __popc(members); }
  __device__ unsigned thread_rank() const { return __popc(members & ~(~0u << gpu_build_warp::lane())); }
  __device__ void sync() const { __syncwarp(); }
  __device__ int any(int vote) const { return __any_sync(members, vote); }
  __device__ int all(int vote) const { return __all_sync(members, vote); }
  template <class T> __device__ T shfl(T value, unsigned rank) const {
    unsigned rest = members;
    for (rank %= num_threads(); rank; --rank) rest &= rest - 1;
    return gpu_build_warp::read(value, __ffs(rest) - 1);
  }
};

// Any of the above but the grid, for functions that are not templates.
struct thread_group : sized<thread_group> {
  unsigned rank, count;
  bool whole_block;

  __device__ thread_group(thread_block b) : rank(b.thread_rank()), count(b.size()), whole_block(true) {}
  __device__ thread_group(coalesced_group g) : rank(g.thread_rank()), count(g.size()), whole_block(false) {}
  template <unsigned Size, class Parent> __device__ thread_group(thread_block_tile<Size, Parent> tile)
      : rank(tile.thread_rank()), count(Size), whole_block(false) {}
  __device__ unsigned thread_rank() const { return rank; }
  __device__ unsigned num_threads() const { return count; }
  __device__ void sync() const { whole_block ? __syncthreads() : __syncwarp(); }
};

GPU_BUILD_DEVICE thread_block this_thread_block() { return {}; }
GPU_BUILD_DEVICE grid_group this_grid() { return {}; }
GPU_BUILD_DEVICE coalesced_group coalesced_threads() { return {{}, __activemask()}; }
template <class Group> GPU_BUILD_DEVICE void sync(const Group& group) { group.sync(); }
template <unsigned Size, class Parent>
GPU_BUILD_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return {unsigned(parent.thread_rank() / Size), unsigned((parent.size() + Size - 1) / Size)};
}

#define GPU_BUILD_GROUP_OPERATOR(name, result) \
  template <class T> struct name { __device__ T operator()(T a, T b) const { return result; } };
GPU_BUILD_GROUP_OPERATOR(plus, a + b)
GPU_BUILD_GROUP_OPERATOR(less, b < a ? b : a)
GPU_BUILD_GROUP_OPERATOR(greater, a < b ? b : a)
GPU_BUILD_GROUP_OPERATOR(bit_and, a & b)
GPU_BUILD_GROUP_OPERATOR(bit_or, a | b)
GPU_BUILD_GROUP_OPERATOR(bit_xor, a ^ b)

template <class Group, class T, class Op = plus<T>>
GPU_BUILD_DEVICE T inclusive_scan(const Group& group, T value, Op op = {}) {
  const unsigned rank = group.thread_rank();
  for (unsigned step = 1; step < group.size(); step *= 2) {
    T earlier = group.shfl(value, rank < step ? rank : rank - step);
    if (rank >= step) value = op(earlier, value);
  }
  return value;
}
template <class Group, class T, class Op = plus<T>>
GPU_BUILD_DEVICE T exclusive_scan(const Group& group, T value, Op op = {}) {
  const unsigned rank = group.thread_rank();
  T earlier = group.shfl(inclusive_scan(group, value, op), rank ? rank - 1 : 0);
  return rank ? earlier : T{};
}
template <class Group, class T, class Op>
GPU_BUILD_DEVICE T reduce(const Group& group, T value, Op op) {
  return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}

}  // namespace cooperative_groups
