// Half arithmetic in AMD's own instructions. They round as NVIDIA's do, but give other NaNs.
#pragma once

namespace gpu_build_halves {

template <class T>
using IfOtherFloat = If<__is_floating_point(T) && !__is_same(T, float) && !__is_same(T, double)>;

template <class H> struct Basics<H, decltype(void(If<!is_cut_float<H>>()))> {
  static GPU_BUILD_FUNCTION constexpr float widen(H x) {
    const float wide = native(x);
    return __builtin_isnan(wide) ? from_bits<float>(Format<float>::nan) : wide;
  }
  static GPU_BUILD_FUNCTION constexpr H narrow(float x) { return result(_Float16(__builtin_constant_p(x) ? x : opaque(x))); }

  static GPU_BUILD_FUNCTION _Float16 rank(H x) { return native(x); }
  static GPU_BUILD_FUNCTION bool unordered(H a, H b) { return __builtin_isunordered(native(a), native(b)); }
  static GPU_BUILD_FUNCTION H smaller(H a, H b) { return result(__builtin_fminimum_numf16(native(a), native(b))); }
  static GPU_BUILD_FUNCTION H larger(H a, H b) { return result(__builtin_fmaximum_numf16(native(a), native(b))); }

  template <class Operation> static GPU_BUILD_FUNCTION H apply(Operation operation, H a, H b) {
    return result(operation(native(a), native(b)));
  }
  template <class Operation, class Pair> static GPU_BUILD_FUNCTION Pair apply_to_pairs(Operation operation, Pair a, Pair b) {
    return results<Pair>(operation(packed(a), packed(b)));
  }
  // The instructions for half only approximate a quotient.
  static GPU_BUILD_FUNCTION H apply(Divide divide, H a, H b) { return narrow(divide(float(native(a)), float(native(b)))); }
  template <class Pair> static GPU_BUILD_FUNCTION Pair apply_to_pairs(Divide divide, Pair a, Pair b) {
    return {apply(divide, a.x, b.x), apply(divide, a.y, b.y)};
  }

  static GPU_BUILD_FUNCTION H fused(H a, H b, H c) { return result(__builtin_fmaf16(native(a), native(b), native(c))); }
  template <class Pair> static GPU_BUILD_FUNCTION Pair fused_pairs(Pair a, Pair b, Pair c) {
    return results<Pair>(__builtin_elementwise_fma(packed(a), packed(b), packed(c)));
  }

 private:
  using Packed = _Float16 __attribute__((ext_vector_type(2)));
  using PackedBits = short __attribute__((ext_vector_type(2)));

  static GPU_BUILD_FUNCTION constexpr _Float16 native(H x) { return __builtin_bit_cast(_Float16, x); }
  template <class Pair> static GPU_BUILD_FUNCTION Packed packed(Pair pair) { return __builtin_bit_cast(Packed, pair); }

  // LLVM would merge a product and its conversion into a multiply-add of +0, which makes -0 positive.
  static GPU_BUILD_FUNCTION float opaque(float x) {
    __asm("" : "+v"(x));
    return x;
  }

  // This choice also keeps a product from fusing with a sum, which the _rn forms forbid.
  static GPU_BUILD_FUNCTION constexpr H result(_Float16 x) {
    return from_bits<H>(__builtin_isnan(x) ? Bits<H>(Format<H>::nan) : __builtin_bit_cast(Bits<H>, x));
  }
  template <class Pair> static GPU_BUILD_FUNCTION Pair results(Packed x) {
    constexpr short nan = Format<H>::nan;
    constexpr short infinity = Format<H>::infinity;
    const PackedBits bits = __builtin_bit_cast(PackedBits, x);
    const PackedBits where_nan = (infinity - (bits & nan)) >> 15;
    return __builtin_bit_cast(Pair, (where_nan & nan) | (~where_nan & bits));
  }
};

}  // namespace gpu_build_halves
