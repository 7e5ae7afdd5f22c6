// The parts of the C library that every source has under clang, without an #include.
#pragma once

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include <gpu_build/unasked.h>

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VAL ((double)INFINITY)
#define HUGE_VALF INFINITY

#ifdef GPU_BUILD_HOST_LIBRARY
#include <gpu_build/host_library.h>
#endif
