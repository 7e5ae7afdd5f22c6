// Lets device code call the standard library's tuples, optionals, arrays and the like, which serve as
// those of cuda::std. It must come before any of its headers.
//
// Clang takes a constexpr function for the device too. The library marks those that become
// constexpr only in a later standard, and these marks are made to say "for the device too".
#pragma once

#include <cuda/keywords.h>

#if __has_include(<__config>)
#include <__config>

#if _LIBCPP_STD_VER < 20
#undef _LIBCPP_CONSTEXPR_SINCE_CXX20
#define _LIBCPP_CONSTEXPR_SINCE_CXX20 __host__ __device__
#endif
#if _LIBCPP_STD_VER < 23
#undef _LIBCPP_CONSTEXPR_SINCE_CXX23
#define _LIBCPP_CONSTEXPR_SINCE_CXX23 __host__ __device__
#endif

#include <__fwd/string.h>

_LIBCPP_BEGIN_NAMESPACE_STD
#if _LIBCPP_STD_VER < 20
// <string> instantiates this operator explicitly and without the mark, which only a host's template matches.
template <class Char, class Traits, class Allocator, class = void>
__host__ basic_string<Char, Traits, Allocator> operator+(const Char*, const basic_string<Char, Traits, Allocator>&);
#endif

// Where the host would throw, a kernel traps.
[[noreturn]] GPU_BUILD_DEVICE void __throw_bad_optional_access() { __builtin_trap(); }
[[noreturn]] GPU_BUILD_DEVICE void __throw_bad_variant_access() { __builtin_trap(); }
[[noreturn]] GPU_BUILD_DEVICE void __throw_invalid_argument(const char*) { __builtin_trap(); }
[[noreturn]] GPU_BUILD_DEVICE void __throw_out_of_range(const char*) { __builtin_trap(); }
[[noreturn]] GPU_BUILD_DEVICE void __throw_overflow_error(const char*) { __builtin_trap(); }
_LIBCPP_END_NAMESPACE_STD

#elif __cplusplus < 202002L  // a system's toolchain has libstdc++
#define _GLIBCXX20_CONSTEXPR __host__ __device__
#endif
