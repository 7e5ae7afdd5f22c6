// Puts what a vendor's own header declares into namespace std, as <cmath> and its kin would.
#pragma once

#define GPU_BUILD_MATH_NAMES(X)                                                                  \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atan2) X(atanh) X(cbrt) X(ceil) X(copysign) X(cos) \
  X(cosh) X(erf) X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(fdim) X(floor) X(fma) X(fmax) X(fmin) \
  X(fmod) X(frexp) X(hypot) X(ilogb) X(ldexp) X(lgamma) X(llrint) X(llround) X(log) X(log10)     \
  X(log1p) X(log2) X(logb) X(lrint) X(lround) X(modf) X(nearbyint) X(nextafter) X(pow)           \
  X(remainder) X(remquo) X(rint) X(round) X(scalbn) X(sin) X(sinh) X(sqrt) X(tan) X(tanh)        \
  X(tgamma) X(trunc)
#define GPU_BUILD_USING(name) using ::name; using ::name##f;

namespace std {
GPU_BUILD_MATH_NAMES(GPU_BUILD_USING)
using ::abs; using ::isfinite; using ::isinf; using ::isnan; using ::signbit;
using ::memcpy; using ::memset; using ::printf; using ::size_t; using ::ptrdiff_t;
}
#undef GPU_BUILD_USING
