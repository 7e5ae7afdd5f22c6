// cuda::std::plus and its kin, cuda::maximum and cuda::minimum.
#pragma once

// libc++ has these in a part of <functional>, the whole of which takes far longer to read.
#if __has_include(<__functional/operations.h>)
#include <__functional/operations.h>
#else
#include <functional>
#endif

#include <cuda/libcu/type_traits.h>

namespace cuda {

// Where the two do not compare, as with NaN, maximum gives the first and minimum the second.
template <class T = void> struct maximum {
  constexpr T operator()(const T& a, const T& b) const { return a < b ? b : a; }
};
template <> struct maximum<void> {
  template <class A, class B> constexpr ::std::common_type_t<A, B> operator()(const A& a, const B& b) const { return a < b ? b : a; }
};

template <class T = void> struct minimum {
  constexpr T operator()(const T& a, const T& b) const { return a < b ? a : b; }
};
template <> struct minimum<void> {
  template <class A, class B> constexpr ::std::common_type_t<A, B> operator()(const A& a, const B& b) const { return a < b ? a : b; }
};

}  // namespace cuda
