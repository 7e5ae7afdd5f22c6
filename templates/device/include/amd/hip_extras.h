// Included before the prelude of a .cu source that uses HIP. It gives what HIP has and CUDA lacks:
// every name of ours is renamed while AMD's header is read. frontends/cuda/clang/hip_in_cuda.py lists them.
#pragma once

#include <amd/hip_header.h>

#undef MASK1
#undef MASK2
#undef __AMDGCN_WAVEFRONT_SIZE
#undef __launch_bounds__
