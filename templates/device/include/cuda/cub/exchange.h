// cub::BlockExchange and cub::WarpExchange, which rearrange a tile through shared memory.
#pragma once

#include <cuda/cub/arrangements.h>

namespace gpu_build_cub {

// N items for each thread. It is as large as CUB's, so a size that was worked out for NVIDIA suffices.
template <class T, int Threads, int N> struct alignas(16) alignas(T) Tile {
  // Without a gap after every 32 items, such strides would keep meeting in one bank.
  static constexpr bool has_gaps = N > 4 && cub::PowerOfTwo<N>::VALUE;

  T items[Threads * N + (has_gaps ? Threads * N / 32 : 0)];

  GPU_BUILD_DEVICE T& operator[](int place) { return items[has_gaps ? place + (place >> 5) : place]; }

  // Both of these deal only with the places from `first` on that the tile has room for.
  template <class Places> GPU_BUILD_DEVICE void put(const T (&input)[N], const Places& places, int first = 0) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (unsigned(places[i] - first) < Threads * N) (*this)[places[i] - first] = input[i];
    }
  }
  template <class Output> GPU_BUILD_DEVICE void take(Output (&output)[N], Arrangement places, int first = 0) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (unsigned(places[i] - first) < Threads * N) output[i] = (*this)[places[i] - first];
    }
  }
};

}  // namespace gpu_build_cub

namespace cub {

// With `TimeSliced`, the storage holds one warp's items, and the tile passes through it in turns.
template <class T, int X, int N, bool TimeSliced = false, int Y = 1, int Z = 1, int = 0> class BlockExchange {
  using Block = gpu_build_cub::Block<X, Y, Z>;
  using Arrangement = gpu_build_cub::Arrangement;
  static constexpr bool takes_turns = TimeSliced && Block::warps > 1;
  using Tile = gpu_build_cub::Tile<T, takes_turns ? 32 : Block::threads, N>;

 public:
  struct TempStorage : Uninitialized<Tile> {};

  GPU_BUILD_DEVICE BlockExchange() : BlockExchange(gpu_build_cub::private_storage<BlockExchange>()) {}
  GPU_BUILD_DEVICE BlockExchange(TempStorage& storage) : tile_(storage.Alias()) {}

  template <class U> GPU_BUILD_DEVICE void StripedToBlocked(const T (&input)[N], U (&output)[N]) {
    across_the_block(input, striped(), output, blocked());
  }
  template <class U> GPU_BUILD_DEVICE void BlockedToStriped(const T (&input)[N], U (&output)[N]) {
    across_the_block(input, blocked(), output, striped());
  }
  template <class U> GPU_BUILD_DEVICE void WarpStripedToBlocked(const T (&input)[N], U (&output)[N]) {
    within_warps(input, warp_striped(), output, blocked());
  }
  template <class U> GPU_BUILD_DEVICE void BlockedToWarpStriped(const T (&input)[N], U (&output)[N]) {
    within_warps(input, blocked(), output, warp_striped());
  }
  template <class U, class Rank> GPU_BUILD_DEVICE void ScatterToBlocked(const T (&input)[N], U (&output)[N], Rank (&ranks)[N]) {
    across_the_block(input, ranks, output, blocked());
  }
  template <class U, class Rank> GPU_BUILD_DEVICE void ScatterToStriped(const T (&input)[N], U (&output)[N], Rank (&ranks)[N]) {
    across_the_block(input, ranks, output, striped());
  }

  GPU_BUILD_DEVICE void StripedToBlocked(T (&items)[N]) { StripedToBlocked(items, items); }
  GPU_BUILD_DEVICE void BlockedToStriped(T (&items)[N]) { BlockedToStriped(items, items); }
  GPU_BUILD_DEVICE void WarpStripedToBlocked(T (&items)[N]) { WarpStripedToBlocked(items, items); }
  GPU_BUILD_DEVICE void BlockedToWarpStriped(T (&items)[N]) { BlockedToWarpStriped(items, items); }
  template <class Rank> GPU_BUILD_DEVICE void ScatterToBlocked(T (&items)[N], Rank (&ranks)[N]) {
    ScatterToBlocked(items, items, ranks);
  }
  template <class Rank> GPU_BUILD_DEVICE void ScatterToStriped(T (&items)[N], Rank (&ranks)[N]) {
    ScatterToStriped(items, items, ranks);
  }

 private:
  static GPU_BUILD_DEVICE Arrangement blocked() { return gpu_build_cub::blocked(Block::rank(), N); }
  static GPU_BUILD_DEVICE Arrangement striped() { return gpu_build_cub::striped(Block::rank(), Block::threads); }
  static GPU_BUILD_DEVICE Arrangement warp_striped() {
    return gpu_build_cub::warp_striped(Block::rank(), N, Block::lanes().count);
  }

  template <class Places, class U>
  GPU_BUILD_DEVICE void across_the_block(const T (&input)[N], const Places& from, U (&output)[N], Arrangement to) {
    Uninitialized<T[N]> gathered;  // since `output` may be `input`, which later turns still need
#pragma unroll
    for (int turn = 0; turn < (takes_turns ? Block::warps : 1); ++turn) {
      if (turn > 0) __syncthreads();
      tile_.put(input, from, turn * 32 * N);
      __syncthreads();
      tile_.take(gathered.Alias(), to, turn * 32 * N);
    }
#pragma unroll
    for (int i = 0; i < N; ++i) output[i] = gathered.Alias()[i];
  }

  template <class U> GPU_BUILD_DEVICE void within_warps(const T (&input)[N], Arrangement from, U (&output)[N], Arrangement to) {
#pragma unroll
    for (int turn = 0; turn < (takes_turns ? Block::warps : 1); ++turn) {
      if (turn > 0) __syncthreads();
      if (takes_turns && turn != Block::warp()) continue;
      tile_.put(input, from, turn * 32 * N);
      Block::lanes().sync();
      tile_.take(output, to, turn * 32 * N);
    }
  }

  Tile& tile_;
};

enum WarpExchangeAlgorithm { WARP_EXCHANGE_SMEM };

template <class T, int N, int Size = 32, int = 0, WarpExchangeAlgorithm = WARP_EXCHANGE_SMEM> class WarpExchange {
  static_assert(PowerOfTwo<Size>::VALUE, "a logical warp that exchanges items must be a power of two");
  using Tile = gpu_build_cub::Tile<T, Size, N>;

 public:
  struct TempStorage : Uninitialized<Tile> {};

  GPU_BUILD_DEVICE explicit WarpExchange(TempStorage& storage) : tile_(storage.Alias()) {}

  template <class U> GPU_BUILD_DEVICE void StripedToBlocked(const T (&input)[N], U (&output)[N]) {
    exchange(input, striped(), output, blocked());
  }
  template <class U> GPU_BUILD_DEVICE void BlockedToStriped(const T (&input)[N], U (&output)[N]) {
    exchange(input, blocked(), output, striped());
  }
  template <class U, class Rank> GPU_BUILD_DEVICE void ScatterToStriped(const T (&input)[N], U (&output)[N], Rank (&ranks)[N]) {
    exchange(input, ranks, output, striped());
  }
  template <class Rank> GPU_BUILD_DEVICE void ScatterToStriped(T (&items)[N], Rank (&ranks)[N]) {
    ScatterToStriped(items, items, ranks);
  }

 private:
  GPU_BUILD_DEVICE gpu_build_cub::Arrangement blocked() const { return gpu_build_cub::blocked(lanes_.rank(), N); }
  GPU_BUILD_DEVICE gpu_build_cub::Arrangement striped() const { return gpu_build_cub::striped(lanes_.rank(), Size); }

  template <class Places, class U>
  GPU_BUILD_DEVICE void exchange(const T (&input)[N], const Places& from, U (&output)[N], gpu_build_cub::Arrangement to) {
    tile_.put(input, from);
    lanes_.sync();
    tile_.take(output, to);
  }

  Tile& tile_;
  gpu_build_cub::Lanes lanes_ = gpu_build_cub::logical_warp<Size>();
};

}  // namespace cub
