// cub::BlockScan. An aggregate never includes the initial value.
#pragma once

#include <cuda/cub/operators.h>
#include <cuda/cub/teams.h>

namespace cub {

// All combine in the order of the last.
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1, int = 0> class BlockScan {
  using Block = gpu_build_cub::Block<X, Y, Z>;

  // Sources put vectors right behind it in dynamic shared memory, which CUB's sizes allow.
  struct alignas(16) alignas(T) Shared {
    T of_warps[Block::warps];
    T prefix;
  };

 public:
  struct TempStorage : Uninitialized<Shared> {};

  GPU_BUILD_DEVICE BlockScan() : BlockScan(gpu_build_cub::private_storage<BlockScan>()) {}
  GPU_BUILD_DEVICE BlockScan(TempStorage& storage) : shared_(storage.Alias()) {}

  // One item for each thread. With no initial value, the first exclusive output is unspecified.

  template <class Op> GPU_BUILD_DEVICE void InclusiveScan(const T& input, T& output, Op op) {
    output = scan(input, op).inclusive;
  }
  template <class Op> GPU_BUILD_DEVICE void InclusiveScan(const T& input, T& output, Op op, T& aggregate) {
    const Scanned own = scan(input, op);
    output = own.inclusive;
    aggregate = own.aggregate;
  }
  template <class Op, class Callback>
  GPU_BUILD_DEVICE void InclusiveScan(const T& input, T& output, Op op, Callback& callback) {
    Scanned own = scan(input, op);
    T prefix = ask(callback, own.aggregate);
    output = op(prefix, own.inclusive);
  }

  template <class Op> GPU_BUILD_DEVICE void ExclusiveScan(const T& input, T& output, Op op) {
    output = scan(input, op).exclusive;
  }
  template <class Op> GPU_BUILD_DEVICE void ExclusiveScan(const T& input, T& output, Op op, T& aggregate) {
    const Scanned own = scan(input, op);
    output = own.exclusive;
    aggregate = own.aggregate;
  }
  template <class Op> GPU_BUILD_DEVICE void ExclusiveScan(const T& input, T& output, T initial, Op op) {
    output = after(initial, scan(input, op), op);
  }
  template <class Op> GPU_BUILD_DEVICE void ExclusiveScan(const T& input, T& output, T initial, Op op, T& aggregate) {
    const Scanned own = scan(input, op);
    output = after(initial, own, op);
    aggregate = own.aggregate;
  }
  template <class Op, class Callback>
  GPU_BUILD_DEVICE void ExclusiveScan(const T& input, T& output, Op op, Callback& callback) {
    const Scanned own = scan(input, op);
    output = after(ask(callback, own.aggregate), own, op);
  }

  // Several neighbouring items for each thread.

  template <int N, class Op> GPU_BUILD_DEVICE void InclusiveScan(T (&input)[N], T (&output)[N], Op op) {
    internal::ThreadScanInclusive(input, output, op, scan_totals(input, op).exclusive, Block::rank() != 0);
  }
  template <int N, class Op> GPU_BUILD_DEVICE void InclusiveScan(T (&input)[N], T (&output)[N], Op op, T& aggregate) {
    const Scanned own = scan_totals(input, op);
    internal::ThreadScanInclusive(input, output, op, own.exclusive, Block::rank() != 0);
    aggregate = own.aggregate;
  }
  template <int N, class Op> GPU_BUILD_DEVICE void InclusiveScan(T (&input)[N], T (&output)[N], T initial, Op op) {
    internal::ThreadScanInclusive(input, output, op, after(initial, scan_totals(input, op), op));
  }
  template <int N, class Op>
  GPU_BUILD_DEVICE void InclusiveScan(T (&input)[N], T (&output)[N], T initial, Op op, T& aggregate) {
    const Scanned own = scan_totals(input, op);
    internal::ThreadScanInclusive(input, output, op, after(initial, own, op));
    aggregate = own.aggregate;
  }
  template <int N, class Op, class Callback>
  GPU_BUILD_DEVICE void InclusiveScan(T (&input)[N], T (&output)[N], Op op, Callback& callback) {
    const Scanned own = scan_totals(input, op);
    internal::ThreadScanInclusive(input, output, op, after(ask(callback, own.aggregate), own, op));
  }

  template <int N, class Op> GPU_BUILD_DEVICE void ExclusiveScan(T (&input)[N], T (&output)[N], Op op) {
    internal::ThreadScanExclusive(input, output, op, scan_totals(input, op).exclusive, Block::rank() != 0);
  }
  template <int N, class Op> GPU_BUILD_DEVICE void ExclusiveScan(T (&input)[N], T (&output)[N], Op op, T& aggregate) {
    const Scanned own = scan_totals(input, op);
    internal::ThreadScanExclusive(input, output, op, own.exclusive, Block::rank() != 0);
    aggregate = own.aggregate;
  }
  template <int N, class Op> GPU_BUILD_DEVICE void ExclusiveScan(T (&input)[N], T (&output)[N], T initial, Op op) {
    internal::ThreadScanExclusive(input, output, op, after(initial, scan_totals(input, op), op));
  }
  template <int N, class Op>
  GPU_BUILD_DEVICE void ExclusiveScan(T (&input)[N], T (&output)[N], T initial, Op op, T& aggregate) {
    const Scanned own = scan_totals(input, op);
    internal::ThreadScanExclusive(input, output, op, after(initial, own, op));
    aggregate = own.aggregate;
  }
  template <int N, class Op, class Callback>
  GPU_BUILD_DEVICE void ExclusiveScan(T (&input)[N], T (&output)[N], Op op, Callback& callback) {
    const Scanned own = scan_totals(input, op);
    internal::ThreadScanExclusive(input, output, op, after(ask(callback, own.aggregate), own, op));
  }

  // Sums of one item or of several. `more` is an aggregate, a callback or nothing.

  template <class... More> GPU_BUILD_DEVICE void InclusiveSum(const T& input, T& output, More&... more) {
    InclusiveScan(input, output, Sum(), more...);
  }
  template <int N, class... More> GPU_BUILD_DEVICE void InclusiveSum(T (&input)[N], T (&output)[N], More&... more) {
    InclusiveScan(input, output, Sum(), more...);
  }
  GPU_BUILD_DEVICE void ExclusiveSum(const T& input, T& output) { ExclusiveScan(input, output, T{}, Sum()); }
  GPU_BUILD_DEVICE void ExclusiveSum(const T& input, T& output, T& aggregate) {
    ExclusiveScan(input, output, T{}, Sum(), aggregate);
  }
  template <class Callback> GPU_BUILD_DEVICE void ExclusiveSum(const T& input, T& output, Callback& callback) {
    ExclusiveScan(input, output, Sum(), callback);
  }
  template <int N> GPU_BUILD_DEVICE void ExclusiveSum(T (&input)[N], T (&output)[N]) {
    ExclusiveScan(input, output, T{}, Sum());
  }
  template <int N> GPU_BUILD_DEVICE void ExclusiveSum(T (&input)[N], T (&output)[N], T& aggregate) {
    ExclusiveScan(input, output, T{}, Sum(), aggregate);
  }
  template <int N, class Callback> GPU_BUILD_DEVICE void ExclusiveSum(T (&input)[N], T (&output)[N], Callback& callback) {
    ExclusiveScan(input, output, Sum(), callback);
  }

 private:
  struct Scanned {
    T inclusive;
    T exclusive;  // means nothing in the first thread
    T aggregate;
  };

  template <class Op> GPU_BUILD_DEVICE Scanned scan(const T& input, Op& op) {
    const gpu_build_cub::Lanes lanes = Block::lanes();
    T inclusive = lanes.scan(input, op);
    T exclusive = lanes.of_previous(inclusive);
    if (Block::warps == 1) {
      lanes.sync();
      return {inclusive, exclusive, lanes.of_last(inclusive)};
    }

    if (lanes.rank() == lanes.count - 1) shared_.of_warps[Block::warp()] = inclusive;
    __syncthreads();
    T aggregate = shared_.of_warps[0];
    T earlier_warps = aggregate;
#pragma unroll
    for (int warp = 1; warp < Block::warps; ++warp) {
      if (warp == Block::warp()) earlier_warps = aggregate;
      aggregate = op(aggregate, shared_.of_warps[warp]);
    }
    if (Block::warp() == 0) return {inclusive, exclusive, aggregate};

    inclusive = op(earlier_warps, inclusive);
    if (lanes.rank() == 0) return {inclusive, earlier_warps, aggregate};
    exclusive = op(earlier_warps, exclusive);
    return {inclusive, exclusive, aggregate};
  }

  template <int N, class Op> GPU_BUILD_DEVICE Scanned scan_totals(T (&input)[N], Op& op) {
    return scan(T(cub::ThreadReduce(input, op)), op);
  }

  // The exclusive result, where `prefix` comes before the first thread's item.
  template <class Op> static GPU_BUILD_DEVICE T after(T prefix, Scanned own, Op& op) {
    if (Block::rank() == 0) return prefix;
    return op(prefix, own.exclusive);
  }

  // The whole first warp calls, and its first lane's answer counts.
  template <class Callback> GPU_BUILD_DEVICE T ask(Callback& callback, T aggregate) {
    if (Block::warps == 1) return Block::lanes().read(T(callback(aggregate)), 0);
    if (Block::warp() == 0) {
      const T prefix = callback(aggregate);
      if (Block::rank() == 0) shared_.prefix = prefix;
    }
    __syncthreads();
    return shared_.prefix;
  }

  Shared& shared_;
};

}  // namespace cub
