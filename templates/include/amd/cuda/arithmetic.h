// CUDA's arithmetic intrinsics, where HIP lacks them or gives them another result.
#pragma once

// CUDA's overload set: mixed signs compare as unsigned, and floats ignore a NaN.
#define GPU_BUILD_EXTREMES(R, A, B)                                                           \
  template <class = void> GPU_BUILD_FUNCTION R min(A a, B b) { return (R)a < (R)b ? a : b; }  \
  template <class = void> GPU_BUILD_FUNCTION R max(A a, B b) { return (R)a > (R)b ? a : b; }
#define GPU_BUILD_INTEGER_EXTREMES(T)                                                         \
  GPU_BUILD_EXTREMES(T, T, T)                                                                 \
  GPU_BUILD_EXTREMES(unsigned T, unsigned T, unsigned T)                                      \
  GPU_BUILD_EXTREMES(unsigned T, T, unsigned T)                                               \
  GPU_BUILD_EXTREMES(unsigned T, unsigned T, T)
#define GPU_BUILD_FLOAT_EXTREMES(R, A, B)                                                     \
  template <class = void> GPU_BUILD_FUNCTION R min(A a, B b) {                                \
    return __builtin_elementwise_minnum((R)a, (R)b);                                          \
  }                                                                                           \
  template <class = void> GPU_BUILD_FUNCTION R max(A a, B b) {                                \
    return __builtin_elementwise_maxnum((R)a, (R)b);                                          \
  }
GPU_BUILD_INTEGER_EXTREMES(int)
GPU_BUILD_INTEGER_EXTREMES(long)
GPU_BUILD_INTEGER_EXTREMES(long long)
GPU_BUILD_FLOAT_EXTREMES(float, float, float)
GPU_BUILD_FLOAT_EXTREMES(double, double, double)
GPU_BUILD_FLOAT_EXTREMES(double, float, double)
GPU_BUILD_FLOAT_EXTREMES(double, double, float)
#define GPU_BUILD_NAMED_EXTREMES(prefix, T)                                                   \
  GPU_BUILD_FUNCTION T prefix##min(T a, T b) { return min(a, b); }                            \
  GPU_BUILD_FUNCTION T prefix##max(T a, T b) { return max(a, b); }
GPU_BUILD_NAMED_EXTREMES(u, unsigned)
GPU_BUILD_NAMED_EXTREMES(ll, long long)
GPU_BUILD_NAMED_EXTREMES(ull, unsigned long long)

// These round once and never fuse with a neighbour, which compensated sums rely on.
#define GPU_BUILD_UNFUSED(name, T, op)                                                        \
  GPU_BUILD_DEVICE T name(T a, T b) {                                                         \
    _Pragma("clang fp contract(off) reassociate(off)") return a op b;                         \
  }
GPU_BUILD_UNFUSED(__fadd_rn, float, +)
GPU_BUILD_UNFUSED(__fsub_rn, float, -)
GPU_BUILD_UNFUSED(__fmul_rn, float, *)
GPU_BUILD_UNFUSED(__dadd_rn, double, +)
GPU_BUILD_UNFUSED(__dsub_rn, double, -)
GPU_BUILD_UNFUSED(__dmul_rn, double, *)
// HIP maps these two to the hardware's approximations.
GPU_BUILD_DEVICE float __fsqrt_rn(float x) { return __builtin_sqrtf(x); }
GPU_BUILD_DEVICE float __frsqrt_rn(float x) { return 1.0 / __builtin_sqrt(x); }
// CUDA gives 0 for a NaN.
GPU_BUILD_DEVICE float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

template <class = void> GPU_BUILD_DEVICE void sincos(float x, float* s, float* c) { sincosf(x, s, c); }
template <class = void> GPU_BUILD_DEVICE void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }

GPU_BUILD_DEVICE int __dp4a(int a, int b, int sum) {
  for (int bit = 0; bit < 32; bit += 8) sum += (signed char)(a >> bit) * (signed char)(b >> bit);
  return sum;
}
GPU_BUILD_DEVICE unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  for (int bit = 0; bit < 32; bit += 8) sum += (a >> bit & 255) * (b >> bit & 255);
  return sum;
}

// Cache hints change no value.
#define GPU_BUILD_LOAD(name) template <class T> GPU_BUILD_DEVICE T name(const T* p) { return *p; }
#define GPU_BUILD_STORE(name) \
  template <class T, class V> GPU_BUILD_DEVICE void name(T* p, V value) { *p = value; }
GPU_BUILD_LOAD(__ldg) GPU_BUILD_LOAD(__ldca) GPU_BUILD_LOAD(__ldcs) GPU_BUILD_LOAD(__ldlu)
GPU_BUILD_STORE(__stwb) GPU_BUILD_STORE(__stcg) GPU_BUILD_STORE(__stcs)
// This one skips the first-level cache, so code uses it to see other blocks' writes.
template <class T> GPU_BUILD_DEVICE T __ldcg(const T* p) {
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  return *p;
}

GPU_BUILD_DEVICE unsigned __isShared(const void* p) { return __builtin_amdgcn_is_shared(p); }
GPU_BUILD_DEVICE unsigned __isLocal(const void* p) { return __builtin_amdgcn_is_private(p); }
GPU_BUILD_DEVICE void __trap() { __builtin_trap(); }
GPU_BUILD_DEVICE void __nanosleep(unsigned) { __builtin_amdgcn_s_sleep(1); }
