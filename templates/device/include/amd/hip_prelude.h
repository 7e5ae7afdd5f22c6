// Included before every .hip source, which has AMD's header with HIP's own meaning.
#pragma once

#include <amd/hip_header.h>

// Clang's own attribute makes a pointer, which only the host code that is dropped would fill.
#undef __managed__
#define __managed__ __device__

#include <gpu_build/std_names.h>
#include <gpu_build/clang_unasked.h>
