// A numeric_limits that is a member of std, for a source that specialises it inside that namespace.
#pragma once

#include <limits>

namespace std {
template <class T> struct numeric_limits : ::cuda::std::numeric_limits<T> {};
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <class T> struct numeric_limits<volatile T> : numeric_limits<T> {};
template <class T> struct numeric_limits<const volatile T> : numeric_limits<T> {};
}  // namespace std
