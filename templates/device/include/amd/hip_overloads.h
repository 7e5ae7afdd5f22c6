// Included after the prelude of a .cu source that uses HIP. AMD's header has these for its own
// vectors and halves, which are not the ones that such a source sees.
#pragma once

struct __half2;

template <class Pair, class = typename __hip_internal::enable_if<__is_same(Pair, __half2)>::type>
GPU_BUILD_DEVICE float amd_mixed_dot(Pair a, Pair b, float sum, bool saturate) {
  return __ockl_fdot2(a.data, b.data, sum, saturate);
}

#define GPU_BUILD_MIXED_DOT(Sum, Vector, Element, count, function)                                  \
  GPU_BUILD_DEVICE Sum amd_mixed_dot(Vector a, Vector b, Sum sum, bool saturate) {                  \
    using Native = Element __attribute__((ext_vector_type(count)));                                 \
    return function(__builtin_bit_cast(Native, a), __builtin_bit_cast(Native, b), sum, saturate);   \
  }
GPU_BUILD_MIXED_DOT(int, short2, short, 2, __ockl_sdot2)
GPU_BUILD_MIXED_DOT(unsigned, ushort2, unsigned short, 2, __ockl_udot2)
GPU_BUILD_MIXED_DOT(int, char4, char, 4, __ockl_sdot4)
GPU_BUILD_MIXED_DOT(unsigned, uchar4, unsigned char, 4, __ockl_udot4)
#undef GPU_BUILD_MIXED_DOT

// Not every version of AMD's header has these.
#ifndef hipThreadIdx_x
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#endif
