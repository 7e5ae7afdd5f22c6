// The older forms of CUDA's double intrinsics, which take the rounding mode as an argument.
#pragma once

#include <cuda/conversions.h>
#include <cuda/intrinsics_float.h>
#include <cuda/runtime/constants.h>

#define GPU_BUILD_BY_MODE(name, ...)                                \
  {                                                                 \
    if (mode == cudaRoundZero) return __##name##_rz(__VA_ARGS__);   \
    if (mode == cudaRoundPosInf) return __##name##_ru(__VA_ARGS__); \
    if (mode == cudaRoundMinInf) return __##name##_rd(__VA_ARGS__); \
    return __##name##_rn(__VA_ARGS__);                              \
  }
#define GPU_BUILD_OPERATION(name) \
  GPU_BUILD_DEVICE double name(double x, double y, cudaRoundMode mode = cudaRoundNearest) GPU_BUILD_BY_MODE(name, x, y)
#define GPU_BUILD_CONVERSION(To, name, From, usual) \
  GPU_BUILD_DEVICE To name(From x, cudaRoundMode mode = usual) GPU_BUILD_BY_MODE(name, x)

GPU_BUILD_DEVICE double fma(double x, double y, double z, cudaRoundMode mode) GPU_BUILD_BY_MODE(fma, x, y, z)
GPU_BUILD_OPERATION(dadd)
GPU_BUILD_OPERATION(dsub)
GPU_BUILD_OPERATION(dmul)
GPU_BUILD_CONVERSION(int, double2int, double, cudaRoundZero)
GPU_BUILD_CONVERSION(unsigned, double2uint, double, cudaRoundZero)
GPU_BUILD_CONVERSION(long long, double2ll, double, cudaRoundZero)
GPU_BUILD_CONVERSION(unsigned long long, double2ull, double, cudaRoundZero)
GPU_BUILD_CONVERSION(double, ll2double, long long, cudaRoundNearest)
GPU_BUILD_CONVERSION(double, ull2double, unsigned long long, cudaRoundNearest)
GPU_BUILD_DEVICE double int2double(int x, cudaRoundMode = cudaRoundNearest) { return x; }
GPU_BUILD_DEVICE double uint2double(unsigned x, cudaRoundMode = cudaRoundNearest) { return x; }
GPU_BUILD_DEVICE double float2double(float x, cudaRoundMode = cudaRoundNearest) { return x; }

#undef GPU_BUILD_CONVERSION
#undef GPU_BUILD_OPERATION
#undef GPU_BUILD_BY_MODE
