// CUB's stores. `bound` is nothing, or the number of valid items. Those that transpose leave the
// caller's items rearranged, as CUB's do.
#pragma once

#include <cuda/cub/exchange.h>

namespace cub {

template <class T, int N, class Target, class... Bound>
GPU_BUILD_DEVICE void StoreDirectBlocked(int rank, Target target, T (&items)[N], Bound... bound) {
  gpu_build_cub::store(gpu_build_cub::blocked(rank, N), target, items, bound...);
}
template <int Threads, class T, int N, class Target, class... Bound>
GPU_BUILD_DEVICE void StoreDirectStriped(int rank, Target target, T (&items)[N], Bound... bound) {
  gpu_build_cub::store(gpu_build_cub::striped(rank, Threads), target, items, bound...);
}
template <class T, int N, class Target, class... Bound>
GPU_BUILD_DEVICE void StoreDirectWarpStriped(int rank, Target target, T (&items)[N], Bound... bound) {
  gpu_build_cub::store(gpu_build_cub::warp_striped(rank, N), target, items, bound...);
}
// The compiler joins neighbouring stores by itself.
template <class T, int N> GPU_BUILD_DEVICE void StoreDirectBlockedVectorized(int rank, T* target, T (&items)[N]) {
  cub::StoreDirectBlocked(rank, target, items);
}

// All but the striped one expect each thread to have neighbouring items.
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_STRIPED,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED,
};

template <class T, int X, int N, BlockStoreAlgorithm algorithm = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1, int = 0>
class BlockStore {
  using Block = gpu_build_cub::Block<X, Y, Z>;
  using Exchange = BlockExchange<T, X, N, algorithm == BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED, Y, Z>;
  static constexpr bool by_warps = algorithm >= BLOCK_STORE_WARP_TRANSPOSE;
  static constexpr bool transposes = algorithm >= BLOCK_STORE_TRANSPOSE;
  static_assert(!by_warps || Block::threads % 32 == 0, "a store that transposes by warps needs whole warps");

 public:
  using TempStorage = ::std::conditional_t<transposes, typename Exchange::TempStorage, Uninitialized<NullType>>;

  GPU_BUILD_DEVICE BlockStore() : BlockStore(gpu_build_cub::private_storage<BlockStore>()) {}
  GPU_BUILD_DEVICE BlockStore(TempStorage& storage) : storage_(storage) {}

  template <class Target, class... Bound> GPU_BUILD_DEVICE void Store(Target target, T (&items)[N], Bound... bound) {
    if constexpr (by_warps) Exchange(storage_).BlockedToWarpStriped(items);
    else if constexpr (transposes) Exchange(storage_).BlockedToStriped(items);

    // CUB has a barrier here, so kernels that reuse the storage without their own work on NVIDIA.
    if constexpr (transposes && sizeof...(Bound) != 0) __syncthreads();

    if constexpr (by_warps) {
      cub::StoreDirectWarpStriped(Block::rank(), target, items, bound...);
    } else if constexpr (transposes || algorithm == BLOCK_STORE_STRIPED) {
      cub::StoreDirectStriped<Block::threads>(Block::rank(), target, items, bound...);
    } else {
      cub::StoreDirectBlocked(Block::rank(), target, items, bound...);
    }
  }

 private:
  TempStorage& storage_;
};

enum WarpStoreAlgorithm { WARP_STORE_DIRECT, WARP_STORE_STRIPED, WARP_STORE_VECTORIZE, WARP_STORE_TRANSPOSE };

template <class T, int N, WarpStoreAlgorithm algorithm = WARP_STORE_DIRECT, int Size = 32, int = 0> class WarpStore {
  using Exchange = WarpExchange<T, N, Size>;
  static constexpr bool transposes = algorithm == WARP_STORE_TRANSPOSE;

 public:
  using TempStorage = ::std::conditional_t<transposes, typename Exchange::TempStorage, Uninitialized<NullType>>;

  GPU_BUILD_DEVICE WarpStore() : WarpStore(gpu_build_cub::private_storage<WarpStore>()) {}
  GPU_BUILD_DEVICE WarpStore(TempStorage& storage) : storage_(storage) {}

  template <class Target, class... Bound> GPU_BUILD_DEVICE void Store(Target target, T (&items)[N], Bound... bound) {
    const int rank = gpu_build_cub::logical_warp<Size>().rank();
    if constexpr (transposes) Exchange(storage_).BlockedToStriped(items, items);
    if constexpr (transposes || algorithm == WARP_STORE_STRIPED) cub::StoreDirectStriped<Size>(rank, target, items, bound...);
    else cub::StoreDirectBlocked(rank, target, items, bound...);
  }

 private:
  TempStorage& storage_;
};

}  // namespace cub
