// std::numeric_limits of the 16-bit and 8-bit floats.
#pragma once

#if __has_include(<limits>)
#include <gpu_build/narrow_limits.h>

// With libc++ this fills in the class that numeric_limits inherits from, so that a source may
// still bring a specialisation of its own.
#ifdef _LIBCPP_VERSION
#define GPU_BUILD_LIMITS(T) template <> class std::__libcpp_numeric_limits<T, false> : public gpu_build_limits::Of<T> {};
#else
#define GPU_BUILD_LIMITS(T) template <> struct std::numeric_limits<T> : gpu_build_limits::Of<T> {};
#endif
GPU_BUILD_LIMITS(__half)
GPU_BUILD_LIMITS(__nv_bfloat16)
GPU_BUILD_LIMITS(__nv_fp8_e4m3)
GPU_BUILD_LIMITS(__nv_fp8_e5m2)
#undef GPU_BUILD_LIMITS
#endif
