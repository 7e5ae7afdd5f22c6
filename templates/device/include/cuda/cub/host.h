// CUB's device-wide algorithms, for the host code that calls them, which is parsed and dropped.
#pragma once

#include <cuda/host.h>

#define CubDebug(error) ::cub::Debug(cudaError_t(error), __FILE__, __LINE__)
#define CubDebugExit(error) CubDebug(error)

namespace cub {

__host__ cudaError_t Debug(cudaError_t error, const char* file, int line);

struct CachingDeviceAllocator {
  __host__ CachingDeviceAllocator(bool skip_cleanup = false, bool debug = false);
  __host__ CachingDeviceAllocator(unsigned growth, unsigned first_bin = 1, unsigned last_bin = -1, size_t most_bytes = -1,
                                  bool skip_cleanup = false, bool debug = false);
  __host__ cudaError_t DeviceAllocate(void** memory, size_t bytes, cudaStream_t = nullptr);
  __host__ cudaError_t DeviceAllocate(int device, void** memory, size_t bytes, cudaStream_t = nullptr);
  __host__ cudaError_t DeviceFree(void* memory);
  __host__ cudaError_t DeviceFree(int device, void* memory);
  __host__ cudaError_t SetMaxCachedBytes(size_t bytes);
  __host__ cudaError_t FreeAllCached();
};

// A template cannot take a lambda unless it has a body. Callers may spell out types, or numbers of channels.
#define GPU_BUILD_CALL(name)                                                                                      \
  template <class... Named, class... Any> static __host__ cudaError_t name(Any&&...) { __builtin_unreachable(); } \
  template <int first, int... more, class... Any> static __host__ cudaError_t name(Any&&...) { __builtin_unreachable(); }
#define GPU_BUILD_SORTS(prefix)                                      \
  GPU_BUILD_CALL(prefix##Keys) GPU_BUILD_CALL(prefix##KeysDescending) \
  GPU_BUILD_CALL(prefix##Pairs) GPU_BUILD_CALL(prefix##PairsDescending)

struct DeviceAdjacentDifference {
  GPU_BUILD_CALL(SubtractLeft) GPU_BUILD_CALL(SubtractLeftCopy) GPU_BUILD_CALL(SubtractRight) GPU_BUILD_CALL(SubtractRightCopy)
};
struct DeviceCopy { GPU_BUILD_CALL(Batched) };
struct DeviceFor {
  GPU_BUILD_CALL(Bulk) GPU_BUILD_CALL(ForEach) GPU_BUILD_CALL(ForEachN) GPU_BUILD_CALL(ForEachCopy)
  GPU_BUILD_CALL(ForEachCopyN) GPU_BUILD_CALL(ForEachInExtents)
};
struct DeviceHistogram {
  GPU_BUILD_CALL(HistogramEven) GPU_BUILD_CALL(HistogramRange) GPU_BUILD_CALL(MultiHistogramEven) GPU_BUILD_CALL(MultiHistogramRange)
};
struct DeviceMemcpy { GPU_BUILD_CALL(Batched) };
struct DeviceMerge { GPU_BUILD_CALL(MergeKeys) GPU_BUILD_CALL(MergePairs) };
struct DeviceMergeSort {
  GPU_BUILD_CALL(SortKeys) GPU_BUILD_CALL(SortKeysCopy) GPU_BUILD_CALL(SortPairs) GPU_BUILD_CALL(SortPairsCopy)
  GPU_BUILD_CALL(StableSortKeys) GPU_BUILD_CALL(StableSortKeysCopy) GPU_BUILD_CALL(StableSortPairs)
};
struct DevicePartition { GPU_BUILD_CALL(Flagged) GPU_BUILD_CALL(If) };
struct DeviceRadixSort { GPU_BUILD_SORTS(Sort) };
struct DeviceRunLengthEncode { GPU_BUILD_CALL(Encode) GPU_BUILD_CALL(NonTrivialRuns) };
struct DeviceScan {
  GPU_BUILD_CALL(ExclusiveScan) GPU_BUILD_CALL(ExclusiveScanByKey) GPU_BUILD_CALL(ExclusiveSum) GPU_BUILD_CALL(ExclusiveSumByKey)
  GPU_BUILD_CALL(InclusiveScan) GPU_BUILD_CALL(InclusiveScanByKey) GPU_BUILD_CALL(InclusiveSum) GPU_BUILD_CALL(InclusiveSumByKey)
  GPU_BUILD_CALL(InclusiveScanInit)
};
struct DeviceSegmentedRadixSort { GPU_BUILD_SORTS(Sort) };
struct DeviceSegmentedReduce {
  GPU_BUILD_CALL(ArgMax) GPU_BUILD_CALL(ArgMin) GPU_BUILD_CALL(Max) GPU_BUILD_CALL(Min) GPU_BUILD_CALL(Reduce) GPU_BUILD_CALL(Sum)
};
struct DeviceReduce : DeviceSegmentedReduce { GPU_BUILD_CALL(ReduceByKey) GPU_BUILD_CALL(TransformReduce) };
struct DeviceSegmentedSort { GPU_BUILD_SORTS(Sort) GPU_BUILD_SORTS(StableSort) };
struct DeviceSelect {
  GPU_BUILD_CALL(Flagged) GPU_BUILD_CALL(FlaggedIf) GPU_BUILD_CALL(If) GPU_BUILD_CALL(Unique) GPU_BUILD_CALL(UniqueByKey)
};
struct DeviceTransform { GPU_BUILD_CALL(Transform) GPU_BUILD_CALL(TransformStableArgumentAddresses) };

#undef GPU_BUILD_SORTS
#undef GPU_BUILD_CALL

}  // namespace cub
