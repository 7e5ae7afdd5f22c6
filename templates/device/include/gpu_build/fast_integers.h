// The int_fast types that differ between C libraries, as nvcc has them from glibc.
#pragma once

typedef long int_fast16_t;
typedef long int_fast32_t;
typedef unsigned long uint_fast16_t;
typedef unsigned long uint_fast32_t;

#undef INT_FAST16_MIN
#undef INT_FAST32_MIN
#undef INT_FAST16_MAX
#undef INT_FAST32_MAX
#undef UINT_FAST16_MAX
#undef UINT_FAST32_MAX
#define INT_FAST16_MIN (-INT_FAST16_MAX - 1)
#define INT_FAST32_MIN (-INT_FAST32_MAX - 1)
#define INT_FAST16_MAX 0x7fffffffffffffffL
#define INT_FAST32_MAX 0x7fffffffffffffffL
#define UINT_FAST16_MAX 0xffffffffffffffffUL
#define UINT_FAST32_MAX 0xffffffffffffffffUL
