// CUB's function objects, and what one thread does with them over its own items.
#pragma once

#include <cuda/cub/types.h>
#include <cuda/libcu/operators.h>

namespace cub {

using Sum = ::std::plus<>;
using Difference = ::std::minus<>;
using Division = ::std::divides<>;
using Equality = ::std::equal_to<>;
using Inequality = ::std::not_equal_to<>;
using Max = ::cuda::maximum<>;
using Min = ::cuda::minimum<>;

// Of equal values, these two take the one with the lower key.
struct ArgMax {
  template <class V, class K>
  GPU_BUILD_FUNCTION KeyValuePair<K, V> operator()(const KeyValuePair<K, V>& a, const KeyValuePair<K, V>& b) const {
    const bool second_wins = a.value == b.value ? b.key < a.key : b.value > a.value;
    return second_wins ? b : a;
  }
};
struct ArgMin {
  template <class V, class K>
  GPU_BUILD_FUNCTION KeyValuePair<K, V> operator()(const KeyValuePair<K, V>& a, const KeyValuePair<K, V>& b) const {
    const bool second_wins = a.value == b.value ? b.key < a.key : b.value < a.value;
    return second_wins ? b : a;
  }
};

template <class To> struct CastOp {
  template <class From> GPU_BUILD_FUNCTION To operator()(From&& value) const { return (To)value; }
};

template <class Op> struct InequalityWrapper {
  Op op;
  GPU_BUILD_FUNCTION InequalityWrapper(Op op) : op(op) {}
  template <class A, class B> GPU_BUILD_FUNCTION bool operator()(A&& a, B&& b) { return !op(a, b); }
};

template <class Op> struct SwizzleScanOp {
  Op op;
  GPU_BUILD_FUNCTION SwizzleScanOp(Op op) : op(op) {}
  template <class T> GPU_BUILD_FUNCTION T operator()(T a, T b) { return op(b, a); }
};

// A key counts the segments that start in its range.
template <class Op> struct ReduceBySegmentOp {
  Op op;
  GPU_BUILD_FUNCTION ReduceBySegmentOp() {}
  GPU_BUILD_FUNCTION ReduceBySegmentOp(Op op) : op(op) {}
  template <class Pair> GPU_BUILD_FUNCTION Pair operator()(const Pair& a, const Pair& b) {
    Pair result = b;
    result.key = a.key + b.key;
    if (!b.key) result.value = op(a.value, b.value);
    return result;
  }
};

template <class Op> struct ReduceByKeyOp {
  Op op;
  GPU_BUILD_FUNCTION ReduceByKeyOp() {}
  GPU_BUILD_FUNCTION ReduceByKeyOp(Op op) : op(op) {}
  template <class Pair> GPU_BUILD_FUNCTION Pair operator()(const Pair& a, const Pair& b) {
    Pair result = b;
    if (a.key == b.key) result.value = op(a.value, b.value);
    return result;
  }
};

// The running result has the type that `op` gives, so small integers are added as int.
template <class T, int N, class Op> GPU_BUILD_DEVICE auto ThreadReduce(T (&items)[N], Op op) {
  ::std::decay_t<decltype(op(items[0], items[0]))> result = items[0];
#pragma unroll
  for (int i = 1; i < N; ++i) result = op(result, items[i]);
  return result;
}
template <class T, int N, class Op, class Prefix> GPU_BUILD_DEVICE auto ThreadReduce(T (&items)[N], Op op, Prefix prefix) {
  ::std::decay_t<decltype(op(prefix, items[0]))> result = prefix;
#pragma unroll
  for (int i = 0; i < N; ++i) result = op(result, items[i]);
  return result;
}

namespace internal {

using cub::ThreadReduce;

// In both scans, `output` may be `input`, and the result is the total.
template <int N, class T, class Op>
GPU_BUILD_DEVICE T ThreadScanInclusive(T (&input)[N], T (&output)[N], Op op, T prefix, bool has_prefix = true) {
  T total = input[0];
  if (has_prefix) total = op(prefix, total);
  output[0] = total;
#pragma unroll
  for (int i = 1; i < N; ++i) {
    total = op(total, input[i]);
    output[i] = total;
  }
  return total;
}

template <int N, class T, class Op>
GPU_BUILD_DEVICE T ThreadScanExclusive(T (&input)[N], T (&output)[N], Op op, T prefix, bool has_prefix = true) {
  T total = input[0];
  if (has_prefix) total = op(prefix, total);
  output[0] = prefix;
#pragma unroll
  for (int i = 1; i < N; ++i) {
    const T before = total;
    total = op(total, input[i]);
    output[i] = before;
  }
  return total;
}

}  // namespace internal
}  // namespace cub
