// musl's <stdint.h> includes this. Its int_fast types are narrower than those of nvcc and hipcc.
#pragma once

#define int_fast16_t gpu_build_musl_int_fast16_t
#define int_fast32_t gpu_build_musl_int_fast32_t
#define uint_fast16_t gpu_build_musl_uint_fast16_t
#define uint_fast32_t gpu_build_musl_uint_fast32_t
#include_next <bits/stdint.h>
#undef int_fast16_t
#undef int_fast32_t
#undef uint_fast16_t
#undef uint_fast32_t

#include <gpu_build/fast_integers.h>
