// HIP's runtime, for the host code beside the kernels. That is parsed and dropped, so nothing here
// is defined. It is the API of ROCm 7.1.
#pragma once

#define HIP_INCLUDE_HIP_HIP_RUNTIME_API_H

// A source's settings may name another version.
#ifndef HIP_VERSION_MAJOR
#define HIP_VERSION_MAJOR 7
#endif
#ifndef HIP_VERSION_MINOR
#define HIP_VERSION_MINOR 1
#endif
#ifndef HIP_VERSION_PATCH
#define HIP_VERSION_PATCH 0
#endif
#ifndef HIP_VERSION
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)
#endif

#include <stdint.h>

#include <amd/runtime/overloads.h>
#include <gpu_build/launch.h>

#define HIP_SYMBOL(variable) variable
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(_kernel, _grid, _block, _shared, _stream, ...) \
  (_kernel)<<<(_grid), (_block), (_shared), (_stream)>>>(__VA_ARGS__)

// Those of <hip/hip_ext.h> and <hip/hip_gl_interop.h>.
template <class... Arguments, class Kernel = void (*)(Arguments...)>
__host__ void hipExtLaunchKernelGGL(Kernel, const dim3&, const dim3&, uint32_t, hipStream_t, hipEvent_t, hipEvent_t,
                                    uint32_t, Arguments...) {}
enum hipGLDeviceList { hipGLDeviceListAll = 1, hipGLDeviceListCurrentFrame, hipGLDeviceListNextFrame };
extern "C" {
hipError_t hipGLGetDevices(unsigned*, int*, unsigned, hipGLDeviceList);
hipError_t hipGraphicsGLRegisterBuffer(hipGraphicsResource**, unsigned, unsigned);
hipError_t hipGraphicsGLRegisterImage(hipGraphicsResource**, unsigned, unsigned, unsigned);
}
