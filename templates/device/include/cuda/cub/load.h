// CUB's loads. `bounds` is nothing, the number of valid items, or that and a value for the others.
#pragma once

#include <cuda/cub/exchange.h>

namespace cub {

template <class T, int N, class Source, class... Bounds>
GPU_BUILD_DEVICE void LoadDirectBlocked(int rank, Source source, T (&items)[N], Bounds... bounds) {
  gpu_build_cub::load(gpu_build_cub::blocked(rank, N), source, items, bounds...);
}
template <int Threads, class T, int N, class Source, class... Bounds>
GPU_BUILD_DEVICE void LoadDirectStriped(int rank, Source source, T (&items)[N], Bounds... bounds) {
  gpu_build_cub::load(gpu_build_cub::striped(rank, Threads), source, items, bounds...);
}
template <class T, int N, class Source, class... Bounds>
GPU_BUILD_DEVICE void LoadDirectWarpStriped(int rank, Source source, T (&items)[N], Bounds... bounds) {
  gpu_build_cub::load(gpu_build_cub::warp_striped(rank, N), source, items, bounds...);
}
// The compiler joins neighbouring loads by itself.
template <class T, int N> GPU_BUILD_DEVICE void LoadDirectBlockedVectorized(int rank, const T* source, T (&items)[N]) {
  cub::LoadDirectBlocked(rank, source, items);
}

// All but the striped one leave each thread with neighbouring items.
enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_STRIPED,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED,
};

template <class T, int X, int N, BlockLoadAlgorithm algorithm = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1, int = 0>
class BlockLoad {
  using Block = gpu_build_cub::Block<X, Y, Z>;
  using Exchange = BlockExchange<T, X, N, algorithm == BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED, Y, Z>;
  static constexpr bool by_warps = algorithm >= BLOCK_LOAD_WARP_TRANSPOSE;
  static constexpr bool transposes = algorithm >= BLOCK_LOAD_TRANSPOSE;
  static_assert(!by_warps || Block::threads % 32 == 0, "a load that transposes by warps needs whole warps");

 public:
  using TempStorage = ::std::conditional_t<transposes, typename Exchange::TempStorage, Uninitialized<NullType>>;

  GPU_BUILD_DEVICE BlockLoad() : BlockLoad(gpu_build_cub::private_storage<BlockLoad>()) {}
  GPU_BUILD_DEVICE BlockLoad(TempStorage& storage) : storage_(storage) {}

  template <class Source, class... Bounds> GPU_BUILD_DEVICE void Load(Source source, T (&items)[N], Bounds... bounds) {
    if constexpr (by_warps) {
      cub::LoadDirectWarpStriped(Block::rank(), source, items, bounds...);
      Exchange(storage_).WarpStripedToBlocked(items);
    } else if constexpr (transposes) {
      cub::LoadDirectStriped<Block::threads>(Block::rank(), source, items, bounds...);
      Exchange(storage_).StripedToBlocked(items);
    } else if constexpr (algorithm == BLOCK_LOAD_STRIPED) {
      cub::LoadDirectStriped<Block::threads>(Block::rank(), source, items, bounds...);
    } else {
      cub::LoadDirectBlocked(Block::rank(), source, items, bounds...);
    }
  }

 private:
  TempStorage& storage_;
};

enum WarpLoadAlgorithm { WARP_LOAD_DIRECT, WARP_LOAD_STRIPED, WARP_LOAD_VECTORIZE, WARP_LOAD_TRANSPOSE };

template <class T, int N, WarpLoadAlgorithm algorithm = WARP_LOAD_DIRECT, int Size = 32, int = 0> class WarpLoad {
  using Exchange = WarpExchange<T, N, Size>;
  static constexpr bool transposes = algorithm == WARP_LOAD_TRANSPOSE;

 public:
  using TempStorage = ::std::conditional_t<transposes, typename Exchange::TempStorage, Uninitialized<NullType>>;

  GPU_BUILD_DEVICE WarpLoad() : WarpLoad(gpu_build_cub::private_storage<WarpLoad>()) {}
  GPU_BUILD_DEVICE WarpLoad(TempStorage& storage) : storage_(storage) {}

  template <class Source, class... Bounds> GPU_BUILD_DEVICE void Load(Source source, T (&items)[N], Bounds... bounds) {
    const int rank = gpu_build_cub::logical_warp<Size>().rank();
    if constexpr (transposes || algorithm == WARP_LOAD_STRIPED) cub::LoadDirectStriped<Size>(rank, source, items, bounds...);
    else cub::LoadDirectBlocked(rank, source, items, bounds...);
    if constexpr (transposes) Exchange(storage_).StripedToBlocked(items, items);
  }

 private:
  TempStorage& storage_;
};

}  // namespace cub
