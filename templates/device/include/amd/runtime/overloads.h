// The C++ functions of HIP's runtime. A template has a body, which never runs, because it
// could not take a local type without one.
#pragma once

#include <amd/runtime/functions.h>

__host__ hipPitchedPtr make_hipPitchedPtr(void*, size_t, size_t, size_t);
__host__ hipPos make_hipPos(size_t, size_t, size_t);
__host__ hipExtent make_hipExtent(size_t, size_t, size_t);
template <class T> __host__ hipError_t hipOccupancyMaxPotentialBlockSize(int*, int*, T, size_t = 0,
    int = 0) { return {}; }
template <class T> __host__ hipError_t hipOccupancyMaxPotentialBlockSizeWithFlags(int*, int*, T, size_t = 0, int = 0,
    unsigned = 0) { return {}; }
template <class T> __host__ hipError_t hipGetSymbolAddress(void**, const T&) { return {}; }
template <class T> __host__ hipError_t hipGetSymbolSize(size_t*, const T&) { return {}; }
template <class T> __host__ hipError_t hipMemcpyToSymbol(const T&, const void*, size_t, size_t = 0,
    hipMemcpyKind = hipMemcpyHostToDevice) { return {}; }
template <class T> __host__ hipError_t hipMemcpyToSymbolAsync(const T&, const void*, size_t, size_t, hipMemcpyKind,
    hipStream_t = 0) { return {}; }
template <class T> __host__ hipError_t hipMemcpyFromSymbol(void*, const T&, size_t, size_t = 0,
    hipMemcpyKind = hipMemcpyDeviceToHost) { return {}; }
template <class T> __host__ hipError_t hipMemcpyFromSymbolAsync(void*, const T&, size_t, size_t, hipMemcpyKind,
    hipStream_t = 0) { return {}; }
template <class T> __host__ hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int*, T, int, size_t) { return {}; }
template <class T> __host__ hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int*, T, int, size_t,
    unsigned) { return {}; }
template <class F, class T> __host__ hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int*,
    int*, T, F, int = 0, unsigned = 0) { return {}; }
template <class F, class T> __host__ hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMem(int*, int*, T,
    F, int = 0) { return {}; }
template <class F> __host__ hipError_t hipOccupancyMaxPotentialBlockSize(int*, int*, F, size_t, uint32_t) { return {}; }
template <class T> __host__ hipError_t hipLaunchCooperativeKernel(T, dim3, dim3, void**, unsigned,
    hipStream_t) { return {}; }
template <class T> __host__ hipError_t hipLaunchCooperativeKernelMultiDevice(hipLaunchParams*, unsigned,
    unsigned = 0) { return {}; }
template <class T> __host__ hipError_t hipExtLaunchMultiKernelMultiDevice(hipLaunchParams*, unsigned,
    unsigned = 0) { return {}; }
__host__ hipError_t hipMallocAsync(void**, size_t, hipMemPool_t, hipStream_t);
template <class T> __host__ hipError_t hipMallocAsync(T**, size_t, hipMemPool_t, hipStream_t) { return {}; }
template <class T> __host__ hipError_t hipMallocAsync(T**, size_t, hipStream_t) { return {}; }
template <class T> __host__ hipError_t hipMallocFromPoolAsync(T**, size_t, hipMemPool_t, hipStream_t) { return {}; }
template <class... Parameters, class... Arguments> __host__ hipError_t hipLaunchKernelEx(const hipLaunchConfig_t*,
    void (*)(Parameters...), Arguments&&...) { return {}; }
template <class T> __host__ hipError_t hipMalloc(T**, size_t) { return {}; }
template <class T> __host__ hipError_t hipMallocPitch(T**, size_t*, size_t, size_t) { return {}; }
template <class T> __host__ hipError_t hipHostMalloc(T**, size_t, unsigned = 0) { return {}; }
template <class T> __host__ hipError_t hipHostAlloc(T**, size_t, unsigned = 0) { return {}; }
template <class T> __host__ hipError_t hipMallocManaged(T**, size_t, unsigned = 1) { return {}; }

// Beside CUDA, the name texture is left to the source.
#ifndef GPU_BUILD_TARGET_AMD
template <class T, int dim, hipTextureReadMode readMode> __host__ hipError_t hipBindTexture(size_t*,
    const texture<T, dim, readMode>&, const void*, size_t = 2147483647) { return {}; }
template <class T, int dim, hipTextureReadMode readMode> __host__ hipError_t hipBindTexture(size_t*,
    const texture<T, dim, readMode>&, const void*, const hipChannelFormatDesc&, size_t = 2147483647) { return {}; }
template <class T, int dim, hipTextureReadMode readMode> __host__ hipError_t hipBindTexture2D(size_t*,
    const texture<T, dim, readMode>&, const void*, size_t, size_t, size_t) { return {}; }
template <class T, int dim, hipTextureReadMode readMode> __host__ hipError_t hipBindTexture2D(size_t*,
    const texture<T, dim, readMode>&, const void*, const hipChannelFormatDesc&, size_t, size_t, size_t) { return {}; }
template <class T, int dim, hipTextureReadMode readMode> __host__ hipError_t
    hipBindTextureToArray(const texture<T, dim, readMode>&, hipArray_const_t) { return {}; }
template <class T, int dim, hipTextureReadMode readMode> __host__ hipError_t
    hipBindTextureToArray(const texture<T, dim, readMode>&, hipArray_const_t,
    const hipChannelFormatDesc&) { return {}; }
template <class T, int dim, hipTextureReadMode readMode> __host__ hipError_t
    hipBindTextureToMipmappedArray(const texture<T, dim, readMode>&, hipMipmappedArray_const_t) { return {}; }
template <class T, int dim, hipTextureReadMode readMode> __host__ hipError_t
    hipBindTextureToMipmappedArray(const texture<T, dim, readMode>&, hipMipmappedArray_const_t,
    const hipChannelFormatDesc&) { return {}; }
template <class T, int dim, hipTextureReadMode readMode> __host__ hipError_t
    hipUnbindTexture(const texture<T, dim, readMode>&) { return {}; }
#endif
