// <cuda/std/array> and <cuda/std/iterator>, with what libcu++ has ahead of its standard.
#pragma once

#include <array>
#include <iterator>

#include <cuda/libcu/utility.h>

#if __cplusplus < 202002L
namespace gpu_build_libcu {

template <class T, size_t... places> constexpr auto as_array(T* items, ::std::index_sequence<places...>) {
  return ::std::array<::std::remove_cv_t<T>, sizeof...(places)>{{static_cast<T&&>(items[places])...}};
}

}  // namespace gpu_build_libcu

namespace cuda::std {

template <class T, size_t N> constexpr auto to_array(T (&items)[N]) {
  return gpu_build_libcu::as_array<const T>(items, make_index_sequence<N>());
}
template <class T, size_t N> constexpr auto to_array(T (&&items)[N]) {
  return gpu_build_libcu::as_array<T>(items, make_index_sequence<N>());
}

}  // namespace cuda::std

#ifdef _LIBCPP_VERSION
// libc++ orders arrays only on the host.
_LIBCPP_BEGIN_NAMESPACE_STD
template <class T, size_t N> GPU_BUILD_DEVICE bool operator<(const array<T, N>& a, const array<T, N>& b) {
  for (size_t i = 0; i < N; ++i) {
    if (a[i] < b[i]) return true;
    if (b[i] < a[i]) return false;
  }
  return false;
}
template <class T, size_t N> GPU_BUILD_DEVICE bool operator>(const array<T, N>& a, const array<T, N>& b) { return b < a; }
template <class T, size_t N> GPU_BUILD_DEVICE bool operator<=(const array<T, N>& a, const array<T, N>& b) { return !(b < a); }
template <class T, size_t N> GPU_BUILD_DEVICE bool operator>=(const array<T, N>& a, const array<T, N>& b) { return !(a < b); }
_LIBCPP_END_NAMESPACE_STD
#endif
#endif
