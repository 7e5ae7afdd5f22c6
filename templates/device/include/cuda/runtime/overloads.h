// The C++ functions of CUDA's runtime. A template has a body, which never runs, because it
// could not take a local type without one.
#pragma once

#include <cuda/runtime/functions.h>

template <class T> __host__ cudaChannelFormatDesc cudaCreateChannelDesc() { return {}; }
__host__ cudaChannelFormatDesc cudaCreateChannelDescHalf();
__host__ cudaChannelFormatDesc cudaCreateChannelDescHalf1();
__host__ cudaChannelFormatDesc cudaCreateChannelDescHalf2();
__host__ cudaChannelFormatDesc cudaCreateChannelDescHalf4();
__host__ cudaChannelFormatDesc cudaCreateChannelDescNV12();
template <cudaChannelFormatKind> __host__ cudaChannelFormatDesc cudaCreateChannelDesc() { return {}; }
__host__ cudaPitchedPtr make_cudaPitchedPtr(void*, size_t, size_t, size_t);
__host__ cudaPos make_cudaPos(size_t, size_t, size_t);
__host__ cudaExtent make_cudaExtent(size_t, size_t, size_t);
template <class T> __host__ cudaError_t cudaLaunchKernel(T*, dim3, dim3, void**, size_t = 0,
    cudaStream_t = 0) { return {}; }
template <class... Parameters, class... Arguments> __host__ cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t*,
    void (*)(Parameters...), Arguments&&...) { return {}; }
template <class... Arguments> __host__ cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t*, const cudaKernel_t,
    Arguments&&...) { return {}; }
template <class T> __host__ cudaError_t cudaLaunchCooperativeKernel(T*, dim3, dim3, void**, size_t = 0,
    cudaStream_t = 0) { return {}; }
__host__ cudaError_t cudaEventCreate(cudaEvent_t*, unsigned);
__host__ cudaError_t cudaGraphInstantiate(cudaGraphExec_t*, cudaGraph_t, cudaGraphNode_t*, char*, size_t);
__host__ cudaError_t cudaMallocHost(void**, size_t, unsigned);
template <class T> __host__ cudaError_t cudaHostAlloc(T**, size_t, unsigned) { return {}; }
template <class T> __host__ cudaError_t cudaHostGetDevicePointer(T**, void*, unsigned) { return {}; }
template <class T> __host__ cudaError_t cudaMallocManaged(T**, size_t, unsigned = 1) { return {}; }
template <class T> __host__ cudaError_t cudaMemAdvise(T*, size_t, cudaMemoryAdvise, cudaMemLocation) { return {}; }
template <class T> __host__ cudaError_t cudaMemPrefetchAsync(T*, size_t, cudaMemLocation, unsigned,
    cudaStream_t = 0) { return {}; }
template <class T> __host__ cudaError_t cudaStreamAttachMemAsync(cudaStream_t, T*, size_t = 0,
    unsigned = 4) { return {}; }
template <class T> __host__ cudaError_t cudaMalloc(T**, size_t) { return {}; }
template <class T> __host__ cudaError_t cudaMallocHost(T**, size_t, unsigned = 0) { return {}; }
template <class T> __host__ cudaError_t cudaMallocPitch(T**, size_t*, size_t, size_t) { return {}; }
__host__ cudaError_t cudaMallocAsync(void**, size_t, cudaMemPool_t, cudaStream_t);
template <class T> __host__ cudaError_t cudaMallocAsync(T**, size_t, cudaMemPool_t, cudaStream_t) { return {}; }
template <class T> __host__ cudaError_t cudaMallocAsync(T**, size_t, cudaStream_t) { return {}; }
template <class T> __host__ cudaError_t cudaMallocFromPoolAsync(T**, size_t, cudaMemPool_t, cudaStream_t) { return {}; }
template <class T, class U> __host__ cudaError_t cudaMemcpyBatchAsync(T**, U**, size_t*, size_t, cudaMemcpyAttributes*,
    size_t*, size_t, size_t*, cudaStream_t) { return {}; }
template <class T, class U> __host__ cudaError_t cudaMemcpyBatchAsync(T**, U**, size_t*, size_t, cudaMemcpyAttributes,
    size_t*, cudaStream_t) { return {}; }
template <class T> __host__ cudaError_t cudaMemcpyToSymbol(const T&, const void*, size_t, size_t = 0,
    cudaMemcpyKind = cudaMemcpyHostToDevice) { return {}; }
template <class T> __host__ cudaError_t cudaMemcpyToSymbolAsync(const T&, const void*, size_t, size_t = 0,
    cudaMemcpyKind = cudaMemcpyHostToDevice, cudaStream_t = 0) { return {}; }
template <class T> __host__ cudaError_t cudaMemcpyFromSymbol(void*, const T&, size_t, size_t = 0,
    cudaMemcpyKind = cudaMemcpyDeviceToHost) { return {}; }
template <class T> __host__ cudaError_t cudaMemcpyFromSymbolAsync(void*, const T&, size_t, size_t = 0,
    cudaMemcpyKind = cudaMemcpyDeviceToHost, cudaStream_t = 0) { return {}; }
template <class T> __host__ cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t*, cudaGraph_t,
    const cudaGraphNode_t*, size_t, const T&, const void*, size_t, size_t, cudaMemcpyKind) { return {}; }
template <class T> __host__ cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t*, cudaGraph_t,
    const cudaGraphNode_t*, size_t, void*, const T&, size_t, size_t, cudaMemcpyKind) { return {}; }
template <class T> __host__ cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t, const T&, const void*,
    size_t, size_t, cudaMemcpyKind) { return {}; }
template <class T> __host__ cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t, void*, const T&, size_t,
    size_t, cudaMemcpyKind) { return {}; }
template <class T> __host__ cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t, cudaGraphNode_t,
    const T&, const void*, size_t, size_t, cudaMemcpyKind) { return {}; }
template <class T> __host__ cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t, cudaGraphNode_t,
    void*, const T&, size_t, size_t, cudaMemcpyKind) { return {}; }
__host__ cudaError_t cudaGraphExecUpdate(cudaGraphExec_t, cudaGraph_t, cudaGraphNode_t*, cudaGraphExecUpdateResult*);
template <class T> __host__ cudaError_t cudaUserObjectCreate(cudaUserObject_t*, T*, unsigned, unsigned) { return {}; }
template <class T> __host__ cudaError_t cudaUserObjectCreate(cudaUserObject_t*, T*, unsigned,
    cudaUserObjectFlags) { return {}; }
template <class T> __host__ cudaError_t cudaGetSymbolAddress(void**, const T&) { return {}; }
template <class T> __host__ cudaError_t cudaGetSymbolSize(size_t*, const T&) { return {}; }
template <class T> __host__ cudaError_t cudaFuncSetCacheConfig(T*, cudaFuncCache) { return {}; }
template <class T> __host__ cudaError_t cudaFuncSetSharedMemConfig(T*, cudaSharedMemConfig) { return {}; }
template <class T> __host__ cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int*, T, int,
    size_t) { return {}; }
template <class T> __host__ cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int*, T, int, size_t,
    unsigned) { return {}; }
template <class F, class T> __host__ cudaError_t
    cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int*, int*, T, F, int = 0,
    unsigned = 0) { return {}; }
template <class F, class T> __host__ cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int*, int*,
    T, F, int = 0) { return {}; }
template <class T> __host__ cudaError_t cudaOccupancyMaxPotentialBlockSize(int*, int*, T, size_t = 0,
    int = 0) { return {}; }
template <class T> __host__ cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t*, T*, int, int) { return {}; }
template <class T> __host__ cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int*, int*, T, size_t = 0, int = 0,
    unsigned = 0) { return {}; }
template <class T> __host__ cudaError_t cudaOccupancyMaxPotentialClusterSize(int*, T*,
    const cudaLaunchConfig_t*) { return {}; }
template <class T> __host__ cudaError_t cudaOccupancyMaxActiveClusters(int*, T*,
    const cudaLaunchConfig_t*) { return {}; }
template <class T> __host__ cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, T*) { return {}; }
template <class T> __host__ cudaError_t cudaFuncSetAttribute(T*, cudaFuncAttribute, int) { return {}; }
template <class T> __host__ cudaError_t cudaFuncGetName(const char**, T*) { return {}; }
template <class T> __host__ cudaError_t cudaGetKernel(cudaKernel_t*, T*) { return {}; }
template <class T> __host__ cudaError_t cudaLibraryGetGlobal(T**, size_t*, cudaLibrary_t, const char*) { return {}; }
template <class T> __host__ cudaError_t cudaLibraryGetManaged(T**, size_t*, cudaLibrary_t, const char*) { return {}; }
template <class T> __host__ cudaError_t cudaLibraryGetUnifiedFunction(T**, cudaLibrary_t, const char*) { return {}; }
template <class T> __host__ cudaError_t cudaMemPrefetchBatchAsync(T**, size_t*, size_t, cudaMemLocation*, size_t*,
    size_t, unsigned long long, cudaStream_t) { return {}; }
template <class T> __host__ cudaError_t cudaMemPrefetchBatchAsync(T**, size_t*, size_t, cudaMemLocation,
    unsigned long long, cudaStream_t) { return {}; }
template <class T> __host__ cudaError_t cudaMemDiscardAndPrefetchBatchAsync(T**, size_t*, size_t, cudaMemLocation*,
    size_t*, size_t, unsigned long long, cudaStream_t) { return {}; }
template <class T> __host__ cudaError_t cudaMemDiscardAndPrefetchBatchAsync(T**, size_t*, size_t, cudaMemLocation,
    unsigned long long, cudaStream_t) { return {}; }
template <class T, class U> __host__ cudaError_t cudaMemcpyBatchAsync(T* const*, U* const*, const size_t*, size_t,
    cudaMemcpyAttributes*, size_t*, size_t, cudaStream_t) { return {}; }
template <class T, class U> __host__ cudaError_t cudaMemcpyBatchAsync(T* const*, U* const*, const size_t*, size_t,
    cudaMemcpyAttributes, cudaStream_t) { return {}; }
