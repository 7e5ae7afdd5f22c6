// Any <hip/...> header in a .cu source. hip_extras.h has already brought in AMD's own.
#pragma once

#include <amd/hip_runtime.h>
#include <cuda/fp16.h>

#ifdef GPU_BUILD_WAVEFRONT_64
// This .cu file has a path written for HIP, which may count on 64 lanes. Refuse the calls whose
// meaning depends on that, rather than guess. Each overload below is chosen over the one of
// warp.h, and a source's own overload is chosen over both.
#define GPU_BUILD_UNCLEAR                                                                       \
  __attribute__((device, enable_if(true, ""),                                                   \
                 unavailable("this call spans 32 lanes in CUDA and 64 in HIP: use the _sync form " \
                             "with a 32-bit mask, or name the file .hip")))

namespace gpu_build_warp {
template <bool wide> struct WideMask {};
template <> struct WideMask<true> { using type = int; };
template <class Mask> using IfWide = typename WideMask<(sizeof(Mask) > 4)>::type;
}  // namespace gpu_build_warp

#define GPU_BUILD_SHUFFLE(name, Offset)                                                                      \
  template <class T> GPU_BUILD_UNCLEAR typename gpu_build_warp::Promoted<T>::type name(T, Offset, int = 32); \
  template <class Mask, class T, gpu_build_warp::IfWide<Mask> = 0>                                           \
  GPU_BUILD_UNCLEAR T name##_sync(Mask, T, Offset, int = 32);
GPU_BUILD_SHUFFLE(__shfl, int)
GPU_BUILD_SHUFFLE(__shfl_up, unsigned)
GPU_BUILD_SHUFFLE(__shfl_down, unsigned)
GPU_BUILD_SHUFFLE(__shfl_xor, int)

#define GPU_BUILD_VOTE(Result, name)  \
  GPU_BUILD_UNCLEAR Result name(int); \
  template <class Mask, gpu_build_warp::IfWide<Mask> = 0> GPU_BUILD_UNCLEAR Result name##_sync(Mask, int);
GPU_BUILD_VOTE(unsigned, __ballot)
GPU_BUILD_VOTE(int, __any)
GPU_BUILD_VOTE(int, __all)

#undef GPU_BUILD_VOTE
#undef GPU_BUILD_SHUFFLE
#undef GPU_BUILD_UNCLEAR
#endif
