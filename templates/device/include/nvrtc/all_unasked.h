// The rest of what nvcc includes unasked, as far as device code can use it. Only a source that does
// not build without this gets it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <utility>

#include <cuda/std/cstddef>

// <sys/types.h>, <stdlib.h> and <time.h>
typedef unsigned char u_char;
typedef unsigned short u_short;
typedef unsigned int u_int;
typedef unsigned long u_long;
typedef uint8_t u_int8_t;
typedef uint16_t u_int16_t;
typedef uint32_t u_int32_t;
typedef uint64_t u_int64_t;
typedef long off_t;
typedef long time_t;
#define CLOCKS_PER_SEC 1000000L
#define EOF (-1)
#undef offsetof  // libcu++'s is no constant expression
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))

// <limits.h> and <float.h>
#define SSIZE_MAX LONG_MAX
#define LONG_LONG_MAX LLONG_MAX
#define LONG_LONG_MIN LLONG_MIN
#define ULONG_LONG_MAX ULLONG_MAX
#define WORD_BIT 32
#define LONG_BIT 64
#define FLT_TRUE_MIN 1.40129846432481707092e-45F
#define FLT_MAX_10_EXP 38
#define FLT_MIN_10_EXP (-37)
#define DBL_TRUE_MIN 4.94065645841246544177e-324
#define DBL_MAX_10_EXP 308
#define DBL_MIN_10_EXP (-307)

// <math.h>
typedef float float_t;
typedef double double_t;
#define MAXFLOAT FLT_MAX
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define M_Ef ((float)M_E)
#define M_LOG2Ef ((float)M_LOG2E)
#define M_LOG10Ef ((float)M_LOG10E)
#define M_LN2f ((float)M_LN2)
#define M_LN10f ((float)M_LN10)
#define M_PIf ((float)M_PI)
#define M_PI_2f ((float)M_PI_2)
#define M_PI_4f ((float)M_PI_4)
#define M_1_PIf ((float)M_1_PI)
#define M_2_PIf ((float)M_2_PI)
#define M_2_SQRTPIf ((float)M_2_SQRTPI)
#define M_SQRT2f ((float)M_SQRT2)
#define M_SQRT1_2f ((float)M_SQRT1_2)

template <class T> __device__ int fpclassify(T x) {
  if (x != x) return FP_NAN;
  if (x == 0) return FP_ZERO;
  if (fabs(x) > std::numeric_limits<decltype(fabs(x))>::max()) return FP_INFINITE;
  return fabs(x) < std::numeric_limits<decltype(fabs(x))>::min() ? FP_SUBNORMAL : FP_NORMAL;
}
template <class T> __device__ bool isnormal(T x) { return ::fpclassify(x) == FP_NORMAL; }
template <class A, class B> __device__ bool isgreater(A a, B b) { return a > b; }
template <class A, class B> __device__ bool isgreaterequal(A a, B b) { return a >= b; }
template <class A, class B> __device__ bool isless(A a, B b) { return a < b; }
template <class A, class B> __device__ bool islessequal(A a, B b) { return a <= b; }
template <class A, class B> __device__ bool islessgreater(A a, B b) { return a < b || a > b; }
template <class A, class B> __device__ bool isunordered(A a, B b) { return a != a || b != b; }

namespace std {
using ::fpclassify; using ::isnormal; using ::isgreater; using ::isgreaterequal; using ::isless;
using ::islessequal; using ::islessgreater; using ::isunordered;
using ::clock; using ::clock_t; using ::time_t; using ::float_t; using ::double_t;
using ::nan; using ::nanf; using ::scalbln; using ::scalblnf;
}
