// AMD's own device header, made fit to stand beside the C and C++ libraries.
#pragma once

// ROCm 6's header has its own versions of these, which clash with the libraries'.
#define std __hip_own_std
#define int64_t __hip_own_int64_t
#define uint64_t __hip_own_uint64_t
// For hip_extras.h. Around this file, the renaming would be taken for a user's macros and set aside.
#ifdef GPU_BUILD_TARGET_AMD
#include <hide_cuda_names.h>
#include <hiprtc_runtime.h>
#include <show_cuda_names.h>
#else
#include <hiprtc_runtime.h>
#endif
#undef std
#undef int64_t
#undef uint64_t
#undef __local  // libc++ uses this name
