// cuda::std::complex. It is not the standard library's class, because it is aligned to its whole size.
#pragma once

#include <complex>

#include <cuda/complex_numbers/arithmetic.h>
#include <cuda/libcu/cmath.h>

namespace cuda::std {

template <class T> class alignas(2 * sizeof(T)) complex {
 public:
  using value_type = T;

  constexpr complex(const T& re = T(), const T& im = T()) : __re_(re), __im_(im) {}
  template <class U, enable_if_t<(sizeof(U) <= sizeof(T)), int> = 0>
  constexpr complex(const complex<U>& z) : __re_(z.real()), __im_(z.imag()) {}
  template <class U, enable_if_t<(sizeof(U) > sizeof(T)), int> = 0>
  explicit constexpr complex(const complex<U>& z) : __re_(z.real()), __im_(z.imag()) {}
  template <class U> constexpr complex(const ::std::complex<U>& z) : __re_(z.real()), __im_(z.imag()) {}
  constexpr operator ::std::complex<T>() const { return {__re_, __im_}; }

  constexpr complex& operator=(const T& re) { return *this = complex(re); }
  template <class U> constexpr complex& operator=(const complex<U>& z) { return *this = complex(z); }

  constexpr T real() const { return __re_; }
  constexpr T imag() const { return __im_; }
  constexpr void real(T re) { __re_ = re; }
  constexpr void imag(T im) { __im_ = im; }
  GPU_BUILD_FUNCTION T real() const volatile { return __re_; }
  GPU_BUILD_FUNCTION T imag() const volatile { return __im_; }
  GPU_BUILD_FUNCTION void real(T re) volatile { __re_ = re; }
  GPU_BUILD_FUNCTION void imag(T im) volatile { __im_ = im; }

  constexpr complex& operator+=(const T& x) { return *this = *this + x; }
  constexpr complex& operator-=(const T& x) { return *this = *this - x; }
  constexpr complex& operator*=(const T& x) { return *this = *this * x; }
  constexpr complex& operator/=(const T& x) { return *this = *this / x; }
  template <class U> constexpr complex& operator+=(const complex<U>& z) { return *this = complex(__re_ + z.real(), __im_ + z.imag()); }
  template <class U> constexpr complex& operator-=(const complex<U>& z) { return *this = complex(__re_ - z.real(), __im_ - z.imag()); }
  template <class U> constexpr complex& operator*=(const complex<U>& z) { return *this = *this * complex(z); }
  template <class U> constexpr complex& operator/=(const complex<U>& z) { return *this = *this / complex(z); }

 private:
  // Named as in libcu++, since Python sees the fields of a kernel's parameter.
  T __re_;
  T __im_;
};

template <class T> constexpr complex<T> operator+(const complex<T>& z) { return z; }
template <class T> constexpr complex<T> operator+(const complex<T>& a, const complex<T>& b) { return complex<T>(a) += b; }
template <class T> constexpr complex<T> operator+(const complex<T>& a, const T& b) { return complex<T>(a.real() + b, a.imag()); }
template <class T> constexpr complex<T> operator+(const T& a, const complex<T>& b) { return b + a; }

template <class T> constexpr complex<T> operator-(const complex<T>& z) { return complex<T>(-z.real(), -z.imag()); }
template <class T> constexpr complex<T> operator-(const complex<T>& a, const complex<T>& b) { return complex<T>(a) -= b; }
template <class T> constexpr complex<T> operator-(const complex<T>& a, const T& b) { return complex<T>(a.real() - b, a.imag()); }
template <class T> constexpr complex<T> operator-(const T& a, const complex<T>& b) { return -b + a; }

template <class T> constexpr complex<T> operator*(const complex<T>& a, const complex<T>& b) {
  if constexpr (is_integral<T>::value) {
    return complex<T>(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
  } else {
    const auto result = gpu_build_complex::product(gpu_build_complex::parts_of(a), gpu_build_complex::parts_of(b));
    return complex<T>(T(result.re), T(result.im));
  }
}
template <class T> constexpr complex<T> operator*(const complex<T>& a, const T& b) { return complex<T>(a.real() * b, a.imag() * b); }
template <class T> constexpr complex<T> operator*(const T& a, const complex<T>& b) { return b * a; }

template <class T> GPU_BUILD_FUNCTION complex<T> operator/(const complex<T>& a, const complex<T>& b) {
  const auto result = gpu_build_complex::quotient(gpu_build_complex::parts_of(a), gpu_build_complex::parts_of(b));
  return complex<T>(T(result.re), T(result.im));
}
template <class T> constexpr complex<T> operator/(const complex<T>& a, const T& b) { return complex<T>(a.real() / b, a.imag() / b); }
template <class T> GPU_BUILD_FUNCTION complex<T> operator/(const T& a, const complex<T>& b) { return complex<T>(a) / b; }

template <class T> constexpr bool operator==(const complex<T>& a, const complex<T>& b) { return a.real() == b.real() && a.imag() == b.imag(); }
template <class T> constexpr bool operator==(const complex<T>& a, const T& b) { return a == complex<T>(b); }
template <class T> constexpr bool operator==(const T& a, const complex<T>& b) { return complex<T>(a) == b; }
template <class T> constexpr bool operator!=(const complex<T>& a, const complex<T>& b) { return !(a == b); }
template <class T> constexpr bool operator!=(const complex<T>& a, const T& b) { return !(a == b); }
template <class T> constexpr bool operator!=(const T& a, const complex<T>& b) { return !(a == b); }

// The functions below would hide those of real numbers.
#define GPU_BUILD_USING(name) using ::std::name;
GPU_BUILD_COMPLEX_FUNCTIONS(GPU_BUILD_USING)
#undef GPU_BUILD_USING
using ::std::abs;
using ::std::imag;
using ::std::pow;
using ::std::real;

GPU_BUILD_COMPLEX_FUNCTIONS(GPU_BUILD_COMPLEX_FUNCTION)
GPU_BUILD_COMPLEX_FUNCTION(proj)

template <class T> constexpr T real(const complex<T>& z) { return z.real(); }
template <class T> constexpr T imag(const complex<T>& z) { return z.imag(); }
template <class T> constexpr complex<T> conj(const complex<T>& z) { return complex<T>(z.real(), -z.imag()); }
template <class T> GPU_BUILD_FUNCTION T abs(const complex<T>& z) {
  const auto parts = gpu_build_complex::parts_of(z);
  return T(::hypot(parts.re, parts.im));
}
template <class T> GPU_BUILD_FUNCTION T arg(const complex<T>& z) {
  const auto parts = gpu_build_complex::parts_of(z);
  return T(::atan2(parts.im, parts.re));
}
template <class T> constexpr T norm(const complex<T>& z) {
  if (gpu_build_complex::is_infinite(gpu_build_complex::parts_of(z))) return T(__builtin_inff());
  return z.real() * z.real() + z.imag() * z.imag();
}

#define GPU_BUILD_OF_A_REAL_NUMBER(name)                                                     \
  template <class T, enable_if_t<is_arithmetic<T>::value, int> = 0> GPU_BUILD_FUNCTION auto name(T x) { \
    return name(complex<gpu_build_complex::Working<T>>(x));                                  \
  }
GPU_BUILD_OF_A_REAL_NUMBER(arg)
GPU_BUILD_OF_A_REAL_NUMBER(norm)
GPU_BUILD_OF_A_REAL_NUMBER(proj)
#undef GPU_BUILD_OF_A_REAL_NUMBER
template <class T, enable_if_t<is_arithmetic<T>::value, int> = 0> constexpr auto conj(T x) {
  return complex<gpu_build_complex::Working<T>>(x);
}

template <class T> GPU_BUILD_FUNCTION complex<T> polar(const T& length, const T& angle = T()) {
  const gpu_build_complex::Working<T> r = length;
  const gpu_build_complex::Working<T> phi = angle;
  const T nan = T(__builtin_nanf(""));
  if (::isnan(r) || ::signbit(r)) return complex<T>(nan, nan);
  if (!::isfinite(phi)) return complex<T>(::isinf(r) ? length : nan, nan);
  // An infinite length times a sine of zero is zero.
  return complex<T>(T(r * ::cos(phi)), phi == 0 ? angle : T(r * ::sin(phi)));
}

template <class A, class B, class T = common_type_t<A, B>>
GPU_BUILD_FUNCTION complex<T> pow(const complex<A>& base, const complex<B>& power) {
  return exp(complex<T>(power) * log(complex<T>(base)));
}
template <class A, class B, class T = common_type_t<A, enable_if_t<is_arithmetic<B>::value, B>>>
GPU_BUILD_FUNCTION complex<T> pow(const complex<A>& base, const B& power) { return pow(base, complex<T>(power)); }
template <class A, class B, class T = common_type_t<enable_if_t<is_arithmetic<A>::value, A>, B>>
GPU_BUILD_FUNCTION complex<T> pow(const A& base, const complex<B>& power) { return pow(complex<T>(base), power); }

// For host code, which is dropped.
template <class T, class Char, class Traits>
__host__ basic_ostream<Char, Traits>& operator<<(basic_ostream<Char, Traits>&, const complex<T>&);

}  // namespace cuda::std
