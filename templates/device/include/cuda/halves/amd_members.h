// The members that a source for AMD may use beyond CUDA's. fp16.h and bf16.h choose among them.
#pragma once

#include <cuda/halves/formats.h>

namespace gpu_build_halves {

using NativePair = _Float16 __attribute__((ext_vector_type(2), may_alias));
using NativeBfloat16 __attribute__((may_alias)) = __bf16;

// What may stand first in the braces of a __half_raw: CUDA's bits, or HIP's number.
struct BitsOrNumber {
  unsigned short bits;
  BitsOrNumber() = default;
  template <class T, If<!__is_same(T, _Float16) && __is_convertible(T, unsigned short)> = 0>
  GPU_BUILD_FUNCTION constexpr BitsOrNumber(T given) : bits(given) {}
  template <class T, If<__is_same(T, _Float16)> = 0>
  GPU_BUILD_FUNCTION constexpr BitsOrNumber(T number) : bits(__builtin_bit_cast(unsigned short, number)) {}
};

// A constructor that takes this serves braces, and is one step too far for an implicit conversion.
template <class H> struct Alone {
  H number;
  template <class T, If<__is_same(T, H) || __is_arithmetic(T)> = 0>
  GPU_BUILD_FUNCTION constexpr Alone(T given) : number(given) {}
};

}  // namespace gpu_build_halves

// The whole object as one of the compiler's own types. Unlike a union, a property leaves CUDA's
// fields as they are for constant expressions, structured bindings and a kernel's signature.
#define GPU_BUILD_ALSO_AS(Native, name)                                                              \
  GPU_BUILD_FUNCTION Native& gpu_build_get() { return *(Native*)this; }                              \
  GPU_BUILD_FUNCTION const Native& gpu_build_get() const { return *(const Native*)this; }            \
  GPU_BUILD_FUNCTION volatile Native& gpu_build_get() volatile { return *(volatile Native*)this; }   \
  GPU_BUILD_FUNCTION Native gpu_build_get() const volatile { return *(const volatile Native*)this; } \
  GPU_BUILD_FUNCTION Native gpu_build_put(Native given) { return gpu_build_get() = given; }          \
  GPU_BUILD_FUNCTION void gpu_build_put(Native given) volatile { gpu_build_get() = given; }          \
  __declspec(property(get = gpu_build_get, put = gpu_build_put)) Native name;
