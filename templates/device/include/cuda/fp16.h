// <cuda_fp16.h> for AMD and the CPU.
#pragma once

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#define GPU_BUILD_NAMED(before, after) before##half##after
#define GPU_BUILD_HALF __half
#define GPU_BUILD_PAIR __half2
#define GPU_BUILD_HALF_RAW __half_raw
#define GPU_BUILD_PAIR_RAW __half2_raw
#define GPU_BUILD_OTHER_HALF __nv_bfloat16
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define GPU_BUILD_HALF_CONVERSIONS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define GPU_BUILD_HALF_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define GPU_BUILD_PAIR_OPERATORS
#endif
#ifdef GPU_BUILD_WITH_HIP
#define GPU_BUILD_HIP_FP16_MEMBERS
#include <cuda/halves/amd_members.h>
#endif
#include <cuda/halves/api.h>

GPU_BUILD_HALVES_FUNCTION __half2 __half2half2(__half x) { return {x, x}; }

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#ifndef CUDA_NO_HALF
using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
using __nv_half_raw = __half_raw;
using __nv_half2_raw = __half2_raw;
#endif

#ifdef GPU_BUILD_WITH_HIP
// HIP has this, and CUDA does not. An infinity of either sign gives -1.
GPU_BUILD_HALVES_FUNCTION __half2 __hisinf2(__half2 a) {
  return __floats2half2_rn(__hisinf(a.x) ? -1 : 0, __hisinf(a.y) ? -1 : 0);
}
#endif
