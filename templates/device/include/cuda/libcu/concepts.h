// Before C++20, libcu++ has the concepts as constants.
#pragma once

#include <concepts>

#include <cuda/libcu/type_traits.h>

#if __cplusplus < 202002L
namespace cuda::std {

template <class A, class B> inline constexpr bool same_as = is_same<A, B>::value;
template <class From, class To> inline constexpr bool convertible_to = is_convertible<From, To>::value;
template <class Derived, class Base>
inline constexpr bool derived_from = is_base_of<Base, Derived>::value && convertible_to<const volatile Derived*, const volatile Base*>;

template <class T> inline constexpr bool integral = is_integral<T>::value;
template <class T> inline constexpr bool signed_integral = integral<T> && is_signed<T>::value;
template <class T> inline constexpr bool unsigned_integral = integral<T> && !is_signed<T>::value;
template <class T> inline constexpr bool floating_point = is_floating_point<T>::value;

template <class T> inline constexpr bool destructible = is_nothrow_destructible<T>::value;
template <class T, class... From> inline constexpr bool constructible_from = destructible<T> && is_constructible<T, From...>::value;
#if __cplusplus >= 201703L
template <class Function, class... With> inline constexpr bool invocable = is_invocable<Function, With...>::value;
#endif

}  // namespace cuda::std
#endif
