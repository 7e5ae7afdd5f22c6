// CUDA's intrinsics on numbers. Those for warps, barriers, atomics and memory have other headers.
#pragma once

#include <cuda/conversions.h>
#include <cuda/intrinsics_float.h>
#include <cuda/intrinsics_integer.h>
#include <cuda/intrinsics_modes.h>
#include <cuda/simd.h>
#include <cuda/simd_dpx.h>
