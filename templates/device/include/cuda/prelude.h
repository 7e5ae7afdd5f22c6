// Included before every .cu source that is compiled for AMD or for the CPU: all that CUDA has unasked.
#pragma once

// Sources choose between host and device code with these. The key assume-sm gives the number.
#define __CUDACC__ 1
// Libraries expect this wherever clang has __CUDACC__. On AMD, clang does not set it.
#ifndef __CUDA__
#define __CUDA__ 1
#endif
#ifndef GPU_BUILD_ASSUMED_ARCH
#define GPU_BUILD_ASSUMED_ARCH 750
#endif
#undef __CUDA_ARCH__
#define __CUDA_ARCH__ GPU_BUILD_ASSUMED_ARCH
#undef __CUDA_ARCH_LIST__
#define __CUDA_ARCH_LIST__ GPU_BUILD_ASSUMED_ARCH

#include <cuda/atomics.h>
#include <cuda/host.h>
#include <cuda/intrinsics.h>
#include <cuda/libc.h>
#include <cuda/math.h>
#include <cuda/memory.h>
#include <cuda/threads.h>
#include <cuda/types.h>
#include <cuda/warp.h>

#include <gpu_build/clang_unasked.h>
