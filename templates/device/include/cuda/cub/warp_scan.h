// cub::WarpScan. An aggregate never includes the initial value.
#pragma once

#include <cuda/cub/operators.h>
#include <cuda/cub/teams.h>

namespace cub {

template <class T, int Size = 32, int = 0> class WarpScan {
 public:
  struct TempStorage : Uninitialized<NullType> {};

  GPU_BUILD_DEVICE WarpScan(TempStorage&) {}

  template <class Op> GPU_BUILD_DEVICE void InclusiveScan(const T& input, T& output, Op op) {
    output = lanes_.scan(input, op);
  }
  template <class Op> GPU_BUILD_DEVICE void InclusiveScan(const T& input, T& output, Op op, T& aggregate) {
    output = lanes_.scan(input, op);
    aggregate = lanes_.of_last(output);
  }
  template <class Op> GPU_BUILD_DEVICE void InclusiveScan(const T& input, T& output, T initial, Op op) {
    T own = lanes_.scan(input, op);
    output = op(initial, own);
  }
  template <class Op> GPU_BUILD_DEVICE void InclusiveScan(const T& input, T& output, T initial, Op op, T& aggregate) {
    T own = lanes_.scan(input, op);
    aggregate = lanes_.of_last(own);
    output = op(initial, own);
  }

  // With no initial value, the first lane's output is unspecified.
  template <class Op> GPU_BUILD_DEVICE void ExclusiveScan(const T& input, T& output, Op op) {
    output = lanes_.of_previous(lanes_.scan(input, op));
  }
  template <class Op> GPU_BUILD_DEVICE void ExclusiveScan(const T& input, T& output, Op op, T& aggregate) {
    InclusiveScan(input, output, op, aggregate);
    output = lanes_.of_previous(output);
  }
  template <class Op> GPU_BUILD_DEVICE void ExclusiveScan(const T& input, T& output, T initial, Op op) {
    InclusiveScan(input, output, initial, op);
    output = shifted_in(initial, output);
  }
  template <class Op> GPU_BUILD_DEVICE void ExclusiveScan(const T& input, T& output, T initial, Op op, T& aggregate) {
    InclusiveScan(input, output, initial, op, aggregate);
    output = shifted_in(initial, output);
  }

  template <class Op> GPU_BUILD_DEVICE void Scan(const T& input, T& inclusive, T& exclusive, Op op) {
    InclusiveScan(input, inclusive, op);
    exclusive = lanes_.of_previous(inclusive);
  }
  template <class Op> GPU_BUILD_DEVICE void Scan(const T& input, T& inclusive, T& exclusive, T initial, Op op) {
    InclusiveScan(input, inclusive, initial, op);
    exclusive = shifted_in(initial, inclusive);
  }

  GPU_BUILD_DEVICE void InclusiveSum(const T& input, T& output) { InclusiveScan(input, output, Sum()); }
  GPU_BUILD_DEVICE void InclusiveSum(const T& input, T& output, T& aggregate) {
    InclusiveScan(input, output, Sum(), aggregate);
  }
  GPU_BUILD_DEVICE void ExclusiveSum(const T& input, T& output) { ExclusiveScan(input, output, T{}, Sum()); }
  GPU_BUILD_DEVICE void ExclusiveSum(const T& input, T& output, T& aggregate) {
    ExclusiveScan(input, output, T{}, Sum(), aggregate);
  }

  GPU_BUILD_DEVICE T Broadcast(const T& input, unsigned source) { return lanes_.read(input, source % Size); }

 private:
  GPU_BUILD_DEVICE T shifted_in(const T& initial, const T& inclusive) const {
    const T previous = lanes_.of_previous(inclusive);
    return lanes_.rank() == 0 ? initial : previous;
  }

  gpu_build_cub::Lanes lanes_ = gpu_build_cub::logical_warp<Size>();
};

}  // namespace cub
