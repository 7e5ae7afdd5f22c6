// <cuda/std/functional> and <cuda/functional>.
#pragma once

#include <algorithm>
#include <functional>

#include <cuda/libcu/operators.h>
#include <cuda/libcu/utility.h>

#if __cplusplus < 202002L
namespace cuda::std {

struct identity {
  using is_transparent = void;
  template <class T> constexpr T&& operator()(T&& value) const noexcept { return static_cast<T&&>(value); }
};

}  // namespace cuda::std
#endif

namespace cuda {

// It tells nvcc's host pass what a device lambda returns, which clang sees for itself.
template <class Result, class Function> constexpr Function proclaim_return_type(Function function) { return function; }

}  // namespace cuda
