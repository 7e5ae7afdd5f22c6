// <cuda_bf16.h> for AMD and the CPU.
#pragma once

#include <cuda/fp16.h>

#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#define GPU_BUILD_NAMED(before, after) before##bfloat16##after
#define GPU_BUILD_HALF __nv_bfloat16
#define GPU_BUILD_PAIR __nv_bfloat162
#define GPU_BUILD_HALF_RAW __nv_bfloat16_raw
#define GPU_BUILD_PAIR_RAW __nv_bfloat162_raw
#define GPU_BUILD_OTHER_HALF __half
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define GPU_BUILD_HALF_CONVERSIONS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define GPU_BUILD_HALF_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define GPU_BUILD_PAIR_OPERATORS
#endif
#ifdef GPU_BUILD_WITH_HIP
#define GPU_BUILD_HIP_BF16_MEMBERS
#include <cuda/halves/amd_members.h>
#endif
#include <cuda/halves/api.h>

GPU_BUILD_HALVES_FUNCTION __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }

#ifndef __CUDA_NO_HALF_CONVERSIONS__
GPU_BUILD_FUNCTION __half::__half(__nv_bfloat16 other) : __half(__bfloat162float(other)) {}
#endif
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
GPU_BUILD_FUNCTION __nv_bfloat16::__nv_bfloat16(__half other) : __nv_bfloat16(__half2float(other)) {}
#endif

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#ifndef CUDA_NO_BFLOAT16
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
#endif

#ifdef GPU_BUILD_WITH_HIP
#include <cuda/halves/amd_bfloat16.h>
#endif
