// The operations that LLVM leaves to a compiler's own library where a CPU has no instruction.
// None may use the operation that it stands for.
#include <stdint.h>

namespace {

using Wide = unsigned __int128;

template <class To, class From> To bits_as(From value) { return __builtin_bit_cast(To, value); }

// Rounds to nearest, with ties to even, into a 16-bit float with this many bits of fraction.
template <int fraction_bits> uint16_t narrowed(double value) {
  constexpr int bias = (1 << (14 - fraction_bits)) - 1;
  constexpr uint16_t infinity = 0x7fff >> fraction_bits << fraction_bits;
  uint64_t bits = bits_as<uint64_t>(value);
  uint16_t sign = bits >> 63 << 15;
  int exponent = int(bits >> 52 & 0x7ff) - 1023;
  if (value != value) return 0x7fff;
  if (exponent > bias) return sign | infinity;
  if (exponent < 1 - bias) exponent = 1 - bias;
  // Counted in units of the last place, the magnitude is rounded by adding 2**52 to it.
  double unit = bits_as<double>(uint64_t(exponent - fraction_bits + 1023) << 52);
  uint64_t units = bits_as<uint64_t>(__builtin_fabs(value) / unit + 0x1p52) & 0xffff;
  return sign | (((exponent + bias - 1) << fraction_bits) + units);
}

struct Division {
  Wide quotient;
  Wide remainder;
};

Division divide(Wide dividend, Wide divisor) {
  if ((dividend | divisor) >> 64 == 0) {
    return {uint64_t(dividend) / uint64_t(divisor), uint64_t(dividend) % uint64_t(divisor)};
  }
  Division result{};
  for (int bit = 0; bit < 128; bit++) {
    bool carries = result.remainder >> 127;
    result.remainder = result.remainder << 1 | dividend >> 127;
    dividend <<= 1;
    result.quotient <<= 1;
    if (carries || result.remainder >= divisor) {
      result.remainder -= divisor;
      result.quotient |= 1;
    }
  }
  return result;
}

Wide magnitude(__int128 value) { return value < 0 ? -Wide(value) : value; }

template <class Float> Float float_of(Wide value) {
  // What is shifted out stays as the lowest bit, so that there is only one rounding.
  Float scale = 1;
  for (; value >> 64; scale *= 2) value = value >> 1 | (value & 1);
  return Float(uint64_t(value)) * scale;
}

Wide integer_of(double value) {
  uint64_t high = value * 0x1p-64;
  return Wide(high) << 64 | uint64_t(value - double(high) * 0x1p64);
}

template <class Float> Float power(Float base, int exponent) {
  Float result = 1;
  for (int rest = exponent; rest; rest /= 2) {
    if (rest % 2) result *= base;
    base *= base;
  }
  return exponent < 0 ? 1 / result : result;
}

}  // namespace

extern "C" {

float __extendhfsf2(_Float16 value) {
  uint32_t bits = bits_as<uint16_t>(value);
  uint32_t sign = bits >> 15 << 31;
  uint32_t shifted = (bits & 0x7fff) << 13;
  if ((bits & 0x7c00) == 0x7c00) return bits_as<float>(sign | shifted | 0x7f800000);
  return bits_as<float>(sign | shifted) * 0x1p112f;  // the difference of the two biases
}
double __extendhfdf2(_Float16 value) { return __extendhfsf2(value); }
_Float16 __truncsfhf2(float value) { return bits_as<_Float16>(narrowed<10>(value)); }
_Float16 __truncdfhf2(double value) { return bits_as<_Float16>(narrowed<10>(value)); }
__bf16 __truncsfbf2(float value) { return bits_as<__bf16>(narrowed<7>(value)); }
__bf16 __truncdfbf2(double value) { return bits_as<__bf16>(narrowed<7>(value)); }

Wide __udivti3(Wide a, Wide b) { return divide(a, b).quotient; }
Wide __umodti3(Wide a, Wide b) { return divide(a, b).remainder; }
__int128 __divti3(__int128 a, __int128 b) {
  Wide quotient = __udivti3(magnitude(a), magnitude(b));
  return (a < 0) == (b < 0) ? quotient : -quotient;
}
__int128 __modti3(__int128 a, __int128 b) {
  Wide remainder = __umodti3(magnitude(a), magnitude(b));
  return a < 0 ? -remainder : remainder;
}

float __floatuntisf(Wide value) { return float_of<float>(value); }
double __floatuntidf(Wide value) { return float_of<double>(value); }
float __floattisf(__int128 value) { return float_of<float>(magnitude(value)) * (value < 0 ? -1 : 1); }
double __floattidf(__int128 value) { return float_of<double>(magnitude(value)) * (value < 0 ? -1 : 1); }
Wide __fixunsdfti(double value) { return integer_of(value); }
Wide __fixunssfti(float value) { return integer_of(value); }
__int128 __fixdfti(double value) { return value < 0 ? -integer_of(-value) : integer_of(value); }
__int128 __fixsfti(float value) { return __fixdfti(value); }

float __powisf2(float base, int exponent) { return power(base, exponent); }
double __powidf2(double base, int exponent) { return power(base, exponent); }

// glibc has these only from 2.25 on.
double roundeven(double value) { return __builtin_rint(value); }
float roundevenf(float value) { return __builtin_rintf(value); }

}  // extern "C"
