// What a source for AMD may do with a bfloat16 beyond CUDA: mix it with plain numbers where CUDA
// finds that ambiguous. It then counts as a float.
#pragma once

using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;

namespace gpu_build_halves {

template <class T> constexpr bool is_bfloat16 = __is_same(T, __nv_bfloat16);
template <class A, class B> constexpr bool is_mixed = is_bfloat16<A> && __is_arithmetic(B);

GPU_BUILD_FUNCTION float plain(__nv_bfloat16 x) { return to_float(x); }
template <class T> GPU_BUILD_FUNCTION T plain(T x) { return x; }

}  // namespace gpu_build_halves

#define GPU_BUILD_COMPARE(op)                                                                                  \
  template <class A, class B, gpu_build_halves::If<gpu_build_halves::is_mixed<A, B> || gpu_build_halves::is_mixed<B, A>> = 0> \
  GPU_BUILD_FUNCTION bool operator op(A a, B b) { return gpu_build_halves::plain(a) op gpu_build_halves::plain(b); }
#define GPU_BUILD_UPDATE(op)                                                                \
  template <class A, class B, gpu_build_halves::If<gpu_build_halves::is_mixed<B, A>> = 0>   \
  GPU_BUILD_FUNCTION A& operator op(A& a, B b) { return a op gpu_build_halves::plain(b); }
#define GPU_BUILD_OF_ONE(Result, name)                                            \
  template <class T, class... None, gpu_build_halves::If<gpu_build_halves::is_bfloat16<T> && !sizeof...(None)> = 0> \
  GPU_BUILD_DEVICE Result name(T x, None...) { return name(gpu_build_halves::plain(x)); }
#define GPU_BUILD_OF_TWO(name)                                                    \
  template <class T, class... None, gpu_build_halves::If<gpu_build_halves::is_bfloat16<T> && !sizeof...(None)> = 0> \
  GPU_BUILD_DEVICE float name(T a, T b, None...) { return name(gpu_build_halves::plain(a), gpu_build_halves::plain(b)); }
GPU_BUILD_COMPARE(==)
GPU_BUILD_COMPARE(!=)
GPU_BUILD_COMPARE(<)
GPU_BUILD_COMPARE(<=)
GPU_BUILD_COMPARE(>)
GPU_BUILD_COMPARE(>=)
GPU_BUILD_UPDATE(+=)
GPU_BUILD_UPDATE(-=)
GPU_BUILD_UPDATE(*=)
GPU_BUILD_UPDATE(/=)
// The pack makes any overload of the source's own the better match.
GPU_BUILD_OF_ONE(float, abs)
GPU_BUILD_OF_ONE(bool, isfinite)
GPU_BUILD_OF_ONE(bool, isinf)
GPU_BUILD_OF_ONE(bool, isnan)
GPU_BUILD_OF_ONE(bool, signbit)
GPU_BUILD_OF_TWO(min)
GPU_BUILD_OF_TWO(max)
GPU_BUILD_OF_TWO(pow)
#undef GPU_BUILD_COMPARE
#undef GPU_BUILD_UPDATE
#undef GPU_BUILD_OF_ONE
#undef GPU_BUILD_OF_TWO

namespace std {
using ::abs;
using ::isfinite;
using ::isinf;
using ::isnan;
using ::pow;
using ::signbit;
}  // namespace std
