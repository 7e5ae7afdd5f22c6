// Binary floating-point formats, and rounding from a wide one to a narrow one. It is all done on
// integers, so that neither the target's instructions nor fast-math can change a bit.
#pragma once

#include <cuda/keywords.h>

// These are templates, so that a source's own function of the same name always wins.
#define GPU_BUILD_HALVES_FUNCTION template <class = void> GPU_BUILD_FUNCTION
#define GPU_BUILD_HALVES_DEVICE template <class = void> GPU_BUILD_DEVICE

// The integers that a narrow number converts to.
#define GPU_BUILD_HALVES_INTEGERS(X)                                                      \
  X(char) X(signed char) X(unsigned char) X(short) X(unsigned short) X(int) X(unsigned)   \
  X(long) X(unsigned long) X(long long) X(unsigned long long)

namespace gpu_build_halves {

template <bool condition> struct Provided {};
template <> struct Provided<true> { using Type = int; };
template <bool condition> using If = typename Provided<condition>::Type;

template <class Word, int exponent_bits, int fraction_bits> struct Layout {
  using Bits = Word;
  static constexpr int fraction = fraction_bits;
  static constexpr int bias = (1 << (exponent_bits - 1)) - 1;
  static constexpr Word smallest_normal = Word(1) << fraction;
  static constexpr Word one = Word(bias) << fraction;
  static constexpr Word sign = Word(1) << (exponent_bits + fraction);
  static constexpr Word infinity = sign - smallest_normal;
  // The NaN that NVIDIA's instructions give, whichever went in.
  static constexpr Word nan = sign - 1;
};

template <class T> struct Format;
template <> struct Format<float> : Layout<unsigned, 8, 23> {};
template <> struct Format<double> : Layout<unsigned long long, 11, 52> {};
template <class T> using Bits = typename Format<T>::Bits;

template <class T> GPU_BUILD_FUNCTION constexpr Bits<T> bits_of(T x) { return __builtin_bit_cast(Bits<T>, x); }
template <class T> GPU_BUILD_FUNCTION constexpr T from_bits(Bits<T> bits) { return __builtin_bit_cast(T, bits); }
template <class T> GPU_BUILD_FUNCTION constexpr Bits<T> magnitude(T x) { return bits_of(x) & (Format<T>::sign - 1); }
template <class T> GPU_BUILD_FUNCTION constexpr bool is_negative(T x) { return bits_of(x) >= Format<T>::sign; }
template <class T> GPU_BUILD_FUNCTION constexpr bool is_nan(T x) { return magnitude(x) > Format<T>::infinity; }
template <class T> GPU_BUILD_FUNCTION constexpr bool is_infinite(T x) { return magnitude(x) == Format<T>::infinity; }
template <class T> GPU_BUILD_FUNCTION constexpr bool is_subnormal(T x) {
  return magnitude(x) != 0 && magnitude(x) < Format<T>::smallest_normal;
}
template <class T> GPU_BUILD_FUNCTION constexpr T canonical(T x) {
  return from_bits<T>(is_nan(x) ? Bits<T>(Format<T>::nan) : bits_of(x));
}

// The last four follow CUDA's suffixes _rn, _rz, _rd and _ru.
enum class Rounding { away, nearest, zero, down, up };

// What `rounding` does to the magnitude of a number with this sign.
GPU_BUILD_FUNCTION constexpr Rounding of_magnitude(Rounding rounding, bool negative) {
  if (rounding == Rounding::down) return negative ? Rounding::away : Rounding::zero;
  if (rounding == Rounding::up) return negative ? Rounding::zero : Rounding::away;
  return rounding;
}

// The bits of |x| in the layout To, as if its exponent had no upper limit.
template <class To, class Wide> GPU_BUILD_FUNCTION constexpr unsigned round_magnitude(Wide x, Rounding rounding) {
  using From = Format<Wide>;
  int exponent = magnitude(x) >> From::fraction;
  Bits<Wide> significand = bits_of(x) & (From::smallest_normal - 1);
  if (exponent == 0) exponent = 1;
  else significand |= From::smallest_normal;
  exponent += To::bias - From::bias;

  int dropped = From::fraction - To::fraction;
  if (exponent < 1) {
    dropped += 1 - exponent;
    exponent = 1;
  }
  if (dropped > From::fraction + 2) dropped = From::fraction + 2;

  const Bits<Wide> unit = Bits<Wide>(1) << dropped;
  if (rounding == Rounding::away) significand += unit - 1;
  if (rounding == Rounding::nearest) significand += unit / 2 - 1 + (significand >> dropped & 1);
  // The significand's leading bit, and any carry out of it, count towards the exponent.
  return ((exponent - 1) << To::fraction) + unsigned(significand >> dropped);
}

template <class Narrow, class Wide> GPU_BUILD_FUNCTION constexpr Narrow round_to(Wide x, Rounding rounding) {
  using To = Format<Narrow>;
  if (is_nan(x)) return from_bits<Narrow>(To::nan);
  rounding = of_magnitude(rounding, is_negative(x));
  unsigned bits = round_magnitude<To>(x, rounding);
  if (bits >= To::infinity) {
    const bool stays_finite = rounding == Rounding::zero && !is_infinite(x);
    bits = stays_finite ? To::infinity - 1 : To::infinity;
  }
  return from_bits<Narrow>(is_negative(x) ? bits | To::sign : bits);
}

// The quiet NaN with the sign of x, which is a NaN, and as much of its payload as fits.
template <class To, class Wide> GPU_BUILD_FUNCTION constexpr unsigned quiet_nan_like(Wide x) {
  const unsigned payload = bits_of(x) >> (Format<Wide>::fraction - To::fraction) & (To::smallest_normal - 1);
  return (is_negative(x) ? To::sign : 0) | To::infinity | To::smallest_normal / 2 | payload;
}

// The value of a finite number's magnitude, in a layout whose numbers are all normal as floats.
template <class From> GPU_BUILD_FUNCTION constexpr float magnitude_as_float(unsigned bits) {
  using To = Format<float>;
  constexpr unsigned rebias = (To::bias - From::bias) << To::fraction;
  if (bits >= From::smallest_normal) return from_bits<float>((bits << (To::fraction - From::fraction)) + rebias);
  constexpr float smallest = from_bits<float>(rebias - ((From::fraction - 1) << To::fraction));
  return float(bits) * smallest;
}

// With fast-math, a cast would make a subnormal float zero.
GPU_BUILD_FUNCTION constexpr double to_double(float x) {
  if (!is_subnormal(x)) return x;
  const double size = double(magnitude(x)) * 0x1p-149;
  return is_negative(x) ? -size : size;
}

// An integer as a double that any narrow format rounds as it would the integer itself.
template <class Integer> GPU_BUILD_FUNCTION constexpr double stand_in_for(Integer number) {
  if (sizeof number <= 4) return number;
  const bool negative = number < 0;
  unsigned long long size = number;
  if (negative) size = -size;
  // The bits that a double may lack matter only as being all zero or not.
  constexpr unsigned long long last_kept = 1 << 11;
  if (size >> 53 && size % last_kept) size = (size - size % last_kept) | last_kept;
  return negative ? -double(size) : double(size);
}

}  // namespace gpu_build_halves
