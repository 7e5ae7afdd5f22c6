// <hip/hip_bf16.h> in a .hip source, which AMD's device header lacks. Each operation computes in
// float and rounds once.
#pragma once

#define GPU_BUILD_BF16 __device__ inline __attribute__((always_inline))

struct __nv_bfloat16 {
  __bf16 value;
  __nv_bfloat16() = default;
  template <class T, class = typename __hip_internal::enable_if<__is_arithmetic(T)>::type>
  __device__ constexpr __nv_bfloat16(T number) : value((__bf16)number) {}
  __device__ constexpr operator float() const { return value; }
};
struct alignas(4) __nv_bfloat162 {
  __nv_bfloat16 x, y;
};
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;

#define GPU_BUILD_BF16_OPERATOR(op, name)                                                     \
  GPU_BUILD_BF16 nv_bfloat16 operator op(nv_bfloat16 a, nv_bfloat16 b) { return (float)a op (float)b; } \
  GPU_BUILD_BF16 nv_bfloat162 operator op(nv_bfloat162 a, nv_bfloat162 b) { return {a.x op b.x, a.y op b.y}; } \
  GPU_BUILD_BF16 nv_bfloat16& operator op##=(nv_bfloat16& a, nv_bfloat16 b) { return a = a op b; } \
  GPU_BUILD_BF16 nv_bfloat162& operator op##=(nv_bfloat162& a, nv_bfloat162 b) { return a = a op b; } \
  GPU_BUILD_BF16 nv_bfloat16 name(nv_bfloat16 a, nv_bfloat16 b) { return a op b; }            \
  GPU_BUILD_BF16 nv_bfloat162 name##2(nv_bfloat162 a, nv_bfloat162 b) { return a op b; }
GPU_BUILD_BF16_OPERATOR(+, __hadd)
GPU_BUILD_BF16_OPERATOR(-, __hsub)
GPU_BUILD_BF16_OPERATOR(*, __hmul)
GPU_BUILD_BF16_OPERATOR(/, __hdiv)

#define GPU_BUILD_BF16_COMPARE(op, name) \
  GPU_BUILD_BF16 bool name(nv_bfloat16 a, nv_bfloat16 b) { return (float)a op (float)b; }
GPU_BUILD_BF16_COMPARE(==, __heq) GPU_BUILD_BF16_COMPARE(<, __hlt) GPU_BUILD_BF16_COMPARE(<=, __hle)
GPU_BUILD_BF16_COMPARE(>, __hgt) GPU_BUILD_BF16_COMPARE(>=, __hge)

#define GPU_BUILD_BF16_MATH(name, function) \
  GPU_BUILD_BF16 nv_bfloat16 name(nv_bfloat16 a) { return function((float)a); }
GPU_BUILD_BF16_MATH(operator-, -) GPU_BUILD_BF16_MATH(__hneg, -) GPU_BUILD_BF16_MATH(__habs, fabsf)
GPU_BUILD_BF16_MATH(hsqrt, sqrtf) GPU_BUILD_BF16_MATH(hrsqrt, rsqrtf) GPU_BUILD_BF16_MATH(hexp, expf)
GPU_BUILD_BF16_MATH(hlog, logf) GPU_BUILD_BF16_MATH(hsin, sinf) GPU_BUILD_BF16_MATH(hcos, cosf)

GPU_BUILD_BF16 nv_bfloat16 __hmax(nv_bfloat16 a, nv_bfloat16 b) { return fmaxf(a, b); }
GPU_BUILD_BF16 nv_bfloat16 __hmin(nv_bfloat16 a, nv_bfloat16 b) { return fminf(a, b); }
GPU_BUILD_BF16 bool __hisnan(nv_bfloat16 a) { return isnan((float)a); }
// In double, because a float result would be rounded twice.
GPU_BUILD_BF16 nv_bfloat16 __hfma(nv_bfloat16 a, nv_bfloat16 b, nv_bfloat16 c) {
  return fma((double)a, (double)b, (double)c);
}
GPU_BUILD_BF16 nv_bfloat162 __hfma2(nv_bfloat162 a, nv_bfloat162 b, nv_bfloat162 c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

GPU_BUILD_BF16 nv_bfloat16 __float2bfloat16(float x) { return x; }
GPU_BUILD_BF16 nv_bfloat16 __float2bfloat16_rn(float x) { return x; }
GPU_BUILD_BF16 nv_bfloat16 __double2bfloat16(double x) { return x; }
GPU_BUILD_BF16 nv_bfloat16 __int2bfloat16_rn(int x) { return (double)x; }
GPU_BUILD_BF16 float __bfloat162float(nv_bfloat16 x) { return x; }
GPU_BUILD_BF16 float __low2float(nv_bfloat162 pair) { return pair.x; }
GPU_BUILD_BF16 float __high2float(nv_bfloat162 pair) { return pair.y; }
GPU_BUILD_BF16 float2 __bfloat1622float2(nv_bfloat162 pair) { return make_float2(pair.x, pair.y); }
GPU_BUILD_BF16 nv_bfloat162 __floats2bfloat162_rn(float x, float y) { return {x, y}; }
GPU_BUILD_BF16 nv_bfloat162 __float22bfloat162_rn(float2 pair) { return {pair.x, pair.y}; }
GPU_BUILD_BF16 nv_bfloat162 __float2bfloat162_rn(float x) { return {x, x}; }
GPU_BUILD_BF16 nv_bfloat162 __bfloat162bfloat162(nv_bfloat16 x) { return {x, x}; }
GPU_BUILD_BF16 nv_bfloat162 __halves2bfloat162(nv_bfloat16 x, nv_bfloat16 y) { return {x, y}; }
GPU_BUILD_BF16 nv_bfloat162 make_bfloat162(nv_bfloat16 x, nv_bfloat16 y) { return {x, y}; }
GPU_BUILD_BF16 unsigned short __bfloat16_as_ushort(nv_bfloat16 x) {
  return __builtin_bit_cast(unsigned short, x);
}
GPU_BUILD_BF16 nv_bfloat16 __ushort_as_bfloat16(unsigned short bits) {
  return __builtin_bit_cast(nv_bfloat16, bits);
}
