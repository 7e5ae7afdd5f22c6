// <cuda_fp16.h> on AMD: HIP's half type, and what CUDA adds to it.
#pragma once

using half = __half;
using half2 = __half2;
using __nv_half = __half;
using nv_half = __half;

GPU_BUILD_DEVICE float2 __half22float2(__half2 h) { return {__low2float(h), __high2float(h)}; }
GPU_BUILD_DEVICE __half2 __float22half2_rn(float2 f) { return __floats2half2_rn(f.x, f.y); }
GPU_BUILD_DEVICE __half __double2half(double x) { return __half_raw{(_Float16)x}; }
template <class = void> GPU_BUILD_DEVICE __half2 __hmax2(__half2 a, __half2 b) {
  return {__hmax(__low2half(a), __low2half(b)), __hmax(__high2half(a), __high2half(b))};
}
template <class = void> GPU_BUILD_DEVICE __half2 __hmin2(__half2 a, __half2 b) {
  return {__hmin(__low2half(a), __low2half(b)), __hmin(__high2half(a), __high2half(b))};
}
template <class = void> GPU_BUILD_DEVICE __half atomicAdd(__half* address, __half value) {
  return gpu_build_atomic_add<unsigned short>(address, value);
}
template <class = void> GPU_BUILD_DEVICE __half2 atomicAdd(__half2* address, __half2 value) {
  return gpu_build_atomic_add<unsigned>(address, value);
}
