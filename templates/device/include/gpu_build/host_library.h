// The standard headers that nvcc and hipcc include unasked. A source gets them only if it does not
// build without: see frontends/cuda/clang/host_code.py.
#pragma once

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>

#ifdef __CUDA_RUNTIME_H__
#include <cuda/wide_vectors.h>
#else
#include <tuple>

#include <gpu_build/new.h>

// In AMD's header these are for the device alone. The pack lets a source's own be the better match.
template <class... None> __host__ int min(int, int, None...);
template <class... None> __host__ int max(int, int, None...);
#endif
