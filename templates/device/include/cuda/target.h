// The primitives of the target that is being built.
#pragma once

#if defined(GPU_BUILD_TARGET_AMD)
#include <amd/primitives.h>
#elif defined(GPU_BUILD_TARGET_CPU)
#include <cpu/primitives.h>
#else
#error "this header serves AMD and the CPU only"
#endif
