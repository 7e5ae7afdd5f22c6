// The ways in which threads hold a tile's items. Each maps a thread's i-th item to its place in the tile.
#pragma once

#include <cuda/cub/teams.h>

namespace gpu_build_cub {

struct Arrangement {
  int start;
  int stride;
  GPU_BUILD_DEVICE int operator[](int item) const { return start + item * stride; }
};

GPU_BUILD_DEVICE Arrangement blocked(int rank, int items) { return {rank * items, 1}; }
GPU_BUILD_DEVICE Arrangement striped(int rank, int threads) { return {rank, threads}; }
// `lanes` is less than 32 where a block's last warp is not full.
GPU_BUILD_DEVICE Arrangement warp_striped(int rank, int items, int lanes = 32) {
  return {(rank & ~31) * items + (rank & 31), lanes};
}

template <class Source, class T, int N> GPU_BUILD_DEVICE void load(Arrangement places, Source source, T (&items)[N]) {
#pragma unroll
  for (int i = 0; i < N; ++i) items[i] = source[places[i]];
}
// Items beyond the valid ones keep their values.
template <class Source, class T, int N>
GPU_BUILD_DEVICE void load(Arrangement places, Source source, T (&items)[N], int valid_items) {
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (places[i] < valid_items) items[i] = source[places[i]];
    else items[i] = gpu_build_cub::settled(items[i]);
  }
}
template <class Source, class T, int N, class Default>
GPU_BUILD_DEVICE void load(Arrangement places, Source source, T (&items)[N], int valid_items, Default beyond) {
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (places[i] < valid_items) items[i] = source[places[i]];
    else items[i] = beyond;
  }
}

template <class Target, class T, int N> GPU_BUILD_DEVICE void store(Arrangement places, Target target, T (&items)[N]) {
#pragma unroll
  for (int i = 0; i < N; ++i) target[places[i]] = items[i];
}
template <class Target, class T, int N>
GPU_BUILD_DEVICE void store(Arrangement places, Target target, T (&items)[N], int valid_items) {
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (places[i] < valid_items) target[places[i]] = items[i];
  }
}

}  // namespace gpu_build_cub
