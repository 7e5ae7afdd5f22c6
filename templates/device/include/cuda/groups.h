// The groups of <cooperative_groups.h>, and the ways to partition them.
#pragma once

#include <cuda/threads.h>
#include <cuda/tiles.h>
#include <cuda/warp.h>

namespace cooperative_groups {

struct thread_block {
  static GPU_BUILD_DEVICE void sync() { __syncthreads(); }
  static GPU_BUILD_DEVICE unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  static GPU_BUILD_DEVICE unsigned size() { return num_threads(); }
  static GPU_BUILD_DEVICE unsigned thread_rank() { return gpu_build_tiles::rank_in_block(); }
  static GPU_BUILD_DEVICE dim3 group_index() { return blockIdx; }
  static GPU_BUILD_DEVICE dim3 thread_index() { return threadIdx; }
  static GPU_BUILD_DEVICE dim3 dim_threads() { return blockDim; }
  static GPU_BUILD_DEVICE dim3 group_dim() { return blockDim; }

  // Arriving is only a head start, so the whole barrier may come at the wait.
  struct arrival_token {};
  static GPU_BUILD_DEVICE arrival_token barrier_arrive() { return {}; }
  static GPU_BUILD_DEVICE void barrier_wait(arrival_token&&) { sync(); }
};

struct grid_group {
  using Count = unsigned long long;

  static GPU_BUILD_DEVICE bool is_valid() { return gpu_build_target::is_cooperative(); }
  static GPU_BUILD_DEVICE void sync() { gpu_build_target::sync_grid(); }
  static GPU_BUILD_DEVICE Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
  static GPU_BUILD_DEVICE Count block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + Count(gridDim.y) * blockIdx.z);
  }
  static GPU_BUILD_DEVICE Count num_threads() { return num_blocks() * thread_block::num_threads(); }
  static GPU_BUILD_DEVICE Count size() { return num_threads(); }
  static GPU_BUILD_DEVICE Count thread_rank() {
    return block_rank() * thread_block::num_threads() + thread_block::thread_rank();
  }
  static GPU_BUILD_DEVICE dim3 block_index() { return blockIdx; }
  static GPU_BUILD_DEVICE dim3 dim_blocks() { return gridDim; }
  static GPU_BUILD_DEVICE dim3 group_dim() { return gridDim; }
  static GPU_BUILD_DEVICE dim3 dim_threads() {
    return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
  }
  static GPU_BUILD_DEVICE dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }
};

// Any lanes of one warp. Their ranks follow the order of the lanes.
class coalesced_group {
 public:
  GPU_BUILD_DEVICE explicit coalesced_group(unsigned lanes, unsigned rank_in_parent = 0, unsigned groups_in_parent = 1)
      : lanes_(lanes), rank_in_parent_(rank_in_parent), groups_in_parent_(groups_in_parent) {}

  GPU_BUILD_DEVICE unsigned get_mask() const { return lanes_; }
  GPU_BUILD_DEVICE unsigned num_threads() const { return __builtin_popcount(lanes_); }
  GPU_BUILD_DEVICE unsigned size() const { return num_threads(); }
  GPU_BUILD_DEVICE unsigned thread_rank() const { return gpu_build_warp::count_below(lanes_, gpu_build_target::lane()); }
  GPU_BUILD_DEVICE unsigned meta_group_rank() const { return rank_in_parent_; }
  GPU_BUILD_DEVICE unsigned meta_group_size() const { return groups_in_parent_; }
  GPU_BUILD_DEVICE void sync() const { __syncwarp(lanes_); }

  // By reference, because in a member function clang applies maybe_undef to the wrong parameter.
  template <class T> GPU_BUILD_DEVICE auto shfl(const T& value, unsigned rank) const {
    return gpu_build_warp::read(lanes_, value, gpu_build_warp::lowest(lanes_from(rank % size())));
  }
  template <class T> GPU_BUILD_DEVICE auto shfl_up(const T& value, unsigned by) const {
    const unsigned rank = thread_rank();
    return shfl(value, by <= rank ? rank - by : rank);
  }
  template <class T> GPU_BUILD_DEVICE auto shfl_down(const T& value, unsigned by) const {
    const unsigned rank = thread_rank();
    return shfl(value, by < size() - rank ? rank + by : rank);
  }

  GPU_BUILD_DEVICE int any(int vote) const { return __any_sync(lanes_, vote); }
  GPU_BUILD_DEVICE int all(int vote) const { return __all_sync(lanes_, vote); }
  GPU_BUILD_DEVICE unsigned ballot(int vote) const { return as_ranks(__ballot_sync(lanes_, vote)); }
  template <class T> GPU_BUILD_DEVICE unsigned match_any(T value) const {
    return as_ranks(__match_any_sync(lanes_, value));
  }
  template <class T> GPU_BUILD_DEVICE unsigned match_all(T value, int& all_same) const {
    return as_ranks(__match_all_sync(lanes_, value, &all_same));
  }

  // The lanes whose rank is `rank` or higher.
  GPU_BUILD_DEVICE unsigned lanes_from(unsigned rank) const {
    unsigned rest = lanes_;
    for (; rank != 0; --rank) rest &= rest - 1;
    return rest;
  }

 private:
  // From a bit for each lane to a bit for each rank.
  GPU_BUILD_DEVICE unsigned as_ranks(unsigned lanes) const {
    unsigned ranks = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
      ranks |= 1u << gpu_build_warp::count_below(lanes_, gpu_build_warp::lowest(lanes));
    }
    return ranks;
  }

  unsigned lanes_;
  unsigned rank_in_parent_;
  unsigned groups_in_parent_;
};

template <unsigned Size, class Parent = void> class thread_block_tile : public gpu_build_tiles::Tile<Size> {
  static_assert(Size >= 1 && Size <= 512 && (Size & (Size - 1)) == 0, "a tile's size must be a power of two up to 512");

 public:
  GPU_BUILD_DEVICE thread_block_tile(unsigned rank_in_parent, unsigned tiles_in_parent)
      : rank_in_parent_(rank_in_parent), tiles_in_parent_(tiles_in_parent) {}
  template <class Other> GPU_BUILD_DEVICE thread_block_tile(const thread_block_tile<Size, Other>& tile)
      : thread_block_tile(tile.meta_group_rank(), tile.meta_group_size()) {}

  static GPU_BUILD_DEVICE constexpr unsigned num_threads() { return Size; }
  static GPU_BUILD_DEVICE constexpr unsigned size() { return Size; }
  GPU_BUILD_DEVICE unsigned meta_group_rank() const { return rank_in_parent_; }
  GPU_BUILD_DEVICE unsigned meta_group_size() const { return tiles_in_parent_; }

 private:
  unsigned rank_in_parent_;
  unsigned tiles_in_parent_;
};

// Before sm_80, CUDA's tiles of several warps need this from the kernel. Ours have their own.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

// Any of the above, for functions that are not templates.
class thread_group {
 public:
  using Count = unsigned long long;

  GPU_BUILD_DEVICE thread_group(grid_group) : kind_(Kind::grid) {}
  GPU_BUILD_DEVICE thread_group(thread_block) : kind_(Kind::block) {}
  GPU_BUILD_DEVICE thread_group(coalesced_group group) : kind_(Kind::lanes), lanes_(group) {}
  template <unsigned Size, class Parent> GPU_BUILD_DEVICE thread_group(thread_block_tile<Size, Parent> tile)
      : kind_(Kind::lanes), lanes_(tile.get_mask()) {}

  GPU_BUILD_DEVICE Count thread_rank() const {
    if (kind_ == Kind::grid) return grid_group::thread_rank();
    if (kind_ == Kind::block) return thread_block::thread_rank();
    return lanes_.thread_rank();
  }
  GPU_BUILD_DEVICE Count num_threads() const {
    if (kind_ == Kind::grid) return grid_group::num_threads();
    if (kind_ == Kind::block) return thread_block::num_threads();
    return lanes_.num_threads();
  }
  GPU_BUILD_DEVICE Count size() const { return num_threads(); }
  GPU_BUILD_DEVICE void sync() const {
    if (kind_ == Kind::grid) grid_group::sync();
    else if (kind_ == Kind::block) thread_block::sync();
    else lanes_.sync();
  }

  // The group's threads in this warp.
  GPU_BUILD_DEVICE coalesced_group in_this_warp() const {
    if (kind_ == Kind::lanes) return lanes_;
    const unsigned from_this_warp_on = thread_block::size() - (thread_block::thread_rank() & ~31u);
    return coalesced_group(from_this_warp_on >= 32 ? ~0u : ~(~0u << from_this_warp_on));
  }

 private:
  enum class Kind { grid, block, lanes };
  Kind kind_;
  coalesced_group lanes_{0};
};

GPU_BUILD_DEVICE grid_group this_grid() { return {}; }
GPU_BUILD_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned MaxBlockSize> GPU_BUILD_DEVICE thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) {
  return {};
}
GPU_BUILD_DEVICE thread_block_tile<1> this_thread() { return {0, 1}; }
GPU_BUILD_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <class Group> GPU_BUILD_DEVICE void sync(const Group& group) { group.sync(); }
template <class Group> GPU_BUILD_DEVICE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group> GPU_BUILD_DEVICE auto group_size(const Group& group) -> decltype(group.size()) {
  return group.size();
}

template <unsigned Size, class Parent>
GPU_BUILD_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  static_assert(!__is_same(Parent, coalesced_group), "partition a coalesced_group with tiled_partition(group, size)");
  if constexpr (Size > 32) gpu_build_tiles::Tile<Size>::set_up(parent);
  return {unsigned(parent.thread_rank() / Size), unsigned((parent.size() + Size - 1) / Size)};
}

GPU_BUILD_DEVICE coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  if (size > 32 || __builtin_popcount(size) != 1) __trap();
  if (parent.size() <= size) return parent;
  const unsigned tile = parent.thread_rank() / size;
  const unsigned lanes = parent.lanes_from(tile * size) & ~parent.lanes_from((tile + 1) * size);
  return coalesced_group(lanes, tile, (parent.size() + size - 1) / size);
}
GPU_BUILD_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned size) {
  return tiled_partition(parent.in_this_warp(), size);
}

template <class Group> GPU_BUILD_DEVICE coalesced_group binary_partition(const Group& parent, bool side) {
  const unsigned lanes = parent.get_mask();
  const unsigned yes = __ballot_sync(lanes, side);
  if (yes == 0 || yes == lanes) return coalesced_group(lanes);
  if (side) return coalesced_group(yes, 1, 2);
  return coalesced_group(lanes & ~yes, 0, 2);
}

// The groups are ranked by their first lanes.
template <class Group, class Label> GPU_BUILD_DEVICE coalesced_group labeled_partition(const Group& parent, Label label) {
  const unsigned lanes = __match_any_sync(parent.get_mask(), label);
  const unsigned first = gpu_build_warp::lowest(lanes);
  const unsigned all_firsts = __ballot_sync(parent.get_mask(), gpu_build_target::lane() == first);
  return coalesced_group(lanes, gpu_build_warp::count_below(all_firsts, first), __builtin_popcount(all_firsts));
}
template <class Group> GPU_BUILD_DEVICE coalesced_group labeled_partition(const Group& parent, bool label) {
  return binary_partition(parent, label);
}

}  // namespace cooperative_groups
