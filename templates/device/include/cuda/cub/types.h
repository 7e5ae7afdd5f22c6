// CUB's macros and small types.
#pragma once

#include <limits>

#include <cuda/libcu/type_traits.h>

// The interfaces are those of the CUB that comes with CUDA 12.9.
#define CUB_VERSION 200802
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 8
#define CUB_SUBMINOR_VERSION 2
#define CUB_NAMESPACE_BEGIN namespace cub {
#define CUB_NAMESPACE_END }
#define CUB_NS_QUALIFIER ::cub

#define CUB_PTX_ARCH __CUDA_ARCH__
#define CUB_WARP_THREADS(architecture) 32
#define CUB_LOG_WARP_THREADS(architecture) 5
#define CUB_PTX_WARP_THREADS 32
#define CUB_PTX_LOG_WARP_THREADS 5

#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_QUOTIENT_FLOOR(a, b) ((a) / (b))
#define CUB_QUOTIENT_CEILING(a, b) (((a) + (b) - 1) / (b))
#define CUB_ROUND_UP_NEAREST(a, b) (CUB_QUOTIENT_CEILING(a, b) * (b))
#define CUB_ROUND_DOWN_NEAREST(a, b) (CUB_QUOTIENT_FLOOR(a, b) * (b))

namespace cub {

struct NullType {
  using value_type = NullType;
  template <class T> GPU_BUILD_FUNCTION NullType& operator=(const T&) { return *this; }
  GPU_BUILD_FUNCTION bool operator==(const NullType&) const { return true; }
  GPU_BUILD_FUNCTION bool operator!=(const NullType&) const { return false; }
};

template <int N> struct Int2Type { enum { VALUE = N }; };
template <int N> struct PowerOfTwo { enum { VALUE = (N & (N - 1)) == 0 }; };
// Rounded up.
template <int N> struct Log2 { enum { VALUE = N <= 1 ? 0 : 32 - __builtin_clz(N - 1) }; };

// Room for a T that runs no constructor, and so may be shared or lie in a union.
template <class T> struct Uninitialized {
  alignas(T) unsigned char storage[sizeof(T)];
  GPU_BUILD_FUNCTION T& Alias() { return reinterpret_cast<T&>(*this); }
};

template <class K, class V> struct KeyValuePair {
  using Key = K;
  using Value = V;

  Key key;
  Value value;

  GPU_BUILD_FUNCTION KeyValuePair() {}
  GPU_BUILD_FUNCTION KeyValuePair(const Key& key, const Value& value) : key(key), value(value) {}
  GPU_BUILD_FUNCTION bool operator!=(const KeyValuePair& other) const { return key != other.key || value != other.value; }
};

template <class T> struct DoubleBuffer {
  T* d_buffers[2] = {};
  int selector = 0;

  DoubleBuffer() = default;
  GPU_BUILD_FUNCTION DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}
  GPU_BUILD_FUNCTION T* Current() { return d_buffers[selector]; }
  GPU_BUILD_FUNCTION T* Alternate() { return d_buffers[selector ^ 1]; }
};

template <class T> struct FpLimits {
  static GPU_BUILD_FUNCTION T Max() { return ::std::numeric_limits<T>::max(); }
  static GPU_BUILD_FUNCTION T Lowest() { return ::std::numeric_limits<T>::lowest(); }
};
template <class T> struct NumericTraits : FpLimits<T> {
  static_assert(::std::numeric_limits<T>::is_specialized, "on AMD and on the CPU, cub::Traits needs std::numeric_limits");
};
template <class T> struct Traits : NumericTraits<::std::remove_cv_t<T>> {};

template <class A, class B> GPU_BUILD_FUNCTION constexpr A DivideAndRoundUp(A dividend, B divisor) {
  return A(dividend / divisor + (dividend % divisor != 0));
}
template <class T> GPU_BUILD_FUNCTION constexpr T MidPoint(T begin, T end) { return begin + (end - begin) / 2; }

}  // namespace cub
