// The namespace cuda::std, which is std with the traits that libcu++ has ahead of their standard.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <cuda/keywords.h>

namespace cuda::std {

// A name that this namespace declares itself hides the one in std.
using namespace ::std;

#if __cplusplus < 202002L
template <class T> struct type_identity { using type = T; };
template <class T> using type_identity_t = typename type_identity<T>::type;

template <class T> using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <class T> struct remove_cvref { using type = remove_cvref_t<T>; };

template <class T> inline constexpr bool is_bounded_array_v = extent<T>::value != 0;
template <class T> struct is_bounded_array : integral_constant<bool, is_bounded_array_v<T>> {};
template <class T> inline constexpr bool is_unbounded_array_v = is_array<T>::value && extent<T>::value == 0;
template <class T> struct is_unbounded_array : integral_constant<bool, is_unbounded_array_v<T>> {};

template <class From, class To> inline constexpr bool is_nothrow_convertible_v = __is_nothrow_convertible(From, To);
template <class From, class To> struct is_nothrow_convertible : integral_constant<bool, is_nothrow_convertible_v<From, To>> {};

constexpr bool is_constant_evaluated() noexcept { return __builtin_is_constant_evaluated(); }
#endif

#if __cplusplus < 202302L
template <class T> inline constexpr bool is_scoped_enum_v = __is_scoped_enum(T);
template <class T> struct is_scoped_enum : integral_constant<bool, is_scoped_enum_v<T>> {};
#endif

}  // namespace cuda::std
