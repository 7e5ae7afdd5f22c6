// The three 8-bit formats. Each encodes a float or a double, and decodes to a 16-bit type that holds
// all its numbers. The defaults of `encode` are what the types' constructors use.
#pragma once

namespace gpu_build_halves {

// A float or a double that these formats round as they would x. Only a double's NaN keeps its bits.
GPU_BUILD_FUNCTION double as_real(double x) { return x; }
GPU_BUILD_FUNCTION float as_real(float x) { return canonical(x); }
GPU_BUILD_FUNCTION float as_real(__half_raw x) { return to_float(__half(x)); }
GPU_BUILD_FUNCTION float as_real(__nv_bfloat16_raw x) { return canonical(to_float(__nv_bfloat16(x))); }

// Rounds to nearest. A magnitude above `largest` becomes that, or else the next code.
template <class To, class Real> GPU_BUILD_FUNCTION unsigned char encode_number(Real x, unsigned largest, bool saturate) {
  unsigned bits = round_magnitude<To>(x, Rounding::nearest);
  if (bits > largest) bits = saturate ? largest : largest + 1;
  return is_negative(x) ? bits | To::sign : bits;
}

// It has no infinity, and uses all but the last of those codes for numbers.
struct E4M3 : Layout<unsigned char, 4, 3> {
  template <class Real> static GPU_BUILD_FUNCTION unsigned char encode(Real x, bool saturate = true) {
    return encode_number<E4M3>(x, nan - 1, saturate && !is_nan(x));
  }
  static GPU_BUILD_FUNCTION __half decode(unsigned char bits) {
    if ((bits & nan) == nan) return not_a_number<__half>();
    const float size = magnitude_as_float<E4M3>(bits & ~sign);
    return convert<__half>(bits & sign ? -size : size);
  }
};

// The upper byte of a half.
struct E5M2 : Layout<unsigned char, 5, 2> {
  template <class Real> static GPU_BUILD_FUNCTION unsigned char encode(Real x, bool saturate = true) {
    return is_nan(x) ? quiet_nan_like<E5M2>(x) : encode_number<E5M2>(x, infinity - 1, saturate);
  }
  static GPU_BUILD_FUNCTION __half decode(unsigned char bits) { return canonical(from_bits<__half>(bits << 8)); }
};

// A scale: two to the power of its code less 127. It has no sign, no zero and no infinity.
struct E8M0 {
  static constexpr int bias = 127;
  static constexpr int nan = 255;

  static GPU_BUILD_FUNCTION unsigned char encode(double x, bool saturate = true, bool round_up = true) {
    using From = Format<double>;
    if (is_nan(x)) return nan;
    int code = int(magnitude(x) >> From::fraction) - From::bias + bias;
    if (round_up && magnitude(x) % From::smallest_normal != 0) code += 1;
    if (code < 0) return 0;
    if (code < nan) return code;
    const bool overflows = round_up || is_infinite(x);
    return overflows && !saturate ? nan : nan - 1;
  }
  static GPU_BUILD_FUNCTION unsigned char encode(float x, bool saturate = true, bool round_up = true) {
    return encode(to_double(x), saturate, round_up);
  }
  static GPU_BUILD_FUNCTION __nv_bfloat16 decode(unsigned char code) {
    using To = Format<__nv_bfloat16>;
    if (code == nan) return not_a_number<__nv_bfloat16>();
    return from_bits<__nv_bfloat16>(code == 0 ? To::smallest_normal / 2 : code << To::fraction);
  }
};

}  // namespace gpu_build_halves
