// Conversions, and moves into and out of pairs. fp16.h and bf16.h each include this, with their
// names. GPU_BUILD_NAMED(__float2, _rn) is __float2half_rn in one, and __float2bfloat16_rn in the other.

GPU_BUILD_HALVES_FUNCTION float GPU_BUILD_NAMED(__, 2float)(GPU_BUILD_HALF x) { return gpu_build_halves::to_float(x); }
GPU_BUILD_HALVES_FUNCTION GPU_BUILD_HALF GPU_BUILD_NAMED(__float2, )(float x) {
  return gpu_build_halves::convert<GPU_BUILD_HALF>(x);
}
GPU_BUILD_HALVES_FUNCTION GPU_BUILD_HALF GPU_BUILD_NAMED(__double2, )(double x) {
  return gpu_build_halves::convert<GPU_BUILD_HALF>(x);
}

#define GPU_BUILD_FROM(name, Number, suffix, rounding)                                               \
  GPU_BUILD_HALVES_FUNCTION GPU_BUILD_HALF GPU_BUILD_NAMED(__##name##2, suffix)(Number number) {     \
    return gpu_build_halves::convert<GPU_BUILD_HALF>(number, gpu_build_halves::Rounding::rounding);  \
  }
#define GPU_BUILD_TO(name, Integer, suffix, rounding)                                        \
  GPU_BUILD_HALVES_FUNCTION Integer GPU_BUILD_NAMED(__, 2##name##suffix)(GPU_BUILD_HALF x) { \
    return gpu_build_halves::to_integer<Integer>(x, gpu_build_halves::Rounding::rounding);   \
  }
#define GPU_BUILD_ROUNDINGS(DIRECTION, name, Number) \
  DIRECTION(name, Number, _rn, nearest)              \
  DIRECTION(name, Number, _rz, zero)                 \
  DIRECTION(name, Number, _rd, down)                 \
  DIRECTION(name, Number, _ru, up)
#define GPU_BUILD_INTEGERS(DIRECTION)                    \
  GPU_BUILD_ROUNDINGS(DIRECTION, short, short)           \
  GPU_BUILD_ROUNDINGS(DIRECTION, ushort, unsigned short) \
  GPU_BUILD_ROUNDINGS(DIRECTION, int, int)               \
  GPU_BUILD_ROUNDINGS(DIRECTION, uint, unsigned)         \
  GPU_BUILD_ROUNDINGS(DIRECTION, ll, long long)          \
  GPU_BUILD_ROUNDINGS(DIRECTION, ull, unsigned long long)
GPU_BUILD_ROUNDINGS(GPU_BUILD_FROM, float, float)
GPU_BUILD_INTEGERS(GPU_BUILD_FROM)
GPU_BUILD_INTEGERS(GPU_BUILD_TO)
GPU_BUILD_TO(char, signed char, _rz, zero)
GPU_BUILD_TO(uchar, unsigned char, _rz, zero)
#undef GPU_BUILD_FROM
#undef GPU_BUILD_TO
#undef GPU_BUILD_ROUNDINGS
#undef GPU_BUILD_INTEGERS

#define GPU_BUILD_BITS(Result, name, Argument) \
  GPU_BUILD_HALVES_FUNCTION Result name(Argument x) { return __builtin_bit_cast(Result, x); }
GPU_BUILD_BITS(short, GPU_BUILD_NAMED(__, _as_short), GPU_BUILD_HALF)
GPU_BUILD_BITS(unsigned short, GPU_BUILD_NAMED(__, _as_ushort), GPU_BUILD_HALF)
GPU_BUILD_BITS(GPU_BUILD_HALF, GPU_BUILD_NAMED(__short_as_, ), short)
GPU_BUILD_BITS(GPU_BUILD_HALF, GPU_BUILD_NAMED(__ushort_as_, ), unsigned short)
#undef GPU_BUILD_BITS

GPU_BUILD_HALVES_FUNCTION float __low2float(GPU_BUILD_PAIR pair) { return gpu_build_halves::to_float(pair.x); }
GPU_BUILD_HALVES_FUNCTION float __high2float(GPU_BUILD_PAIR pair) { return gpu_build_halves::to_float(pair.y); }
GPU_BUILD_HALVES_FUNCTION float2 GPU_BUILD_NAMED(__, 22float2)(GPU_BUILD_PAIR pair) {
  return {__low2float(pair), __high2float(pair)};
}
GPU_BUILD_HALVES_FUNCTION GPU_BUILD_HALF GPU_BUILD_NAMED(__low2, )(GPU_BUILD_PAIR pair) { return pair.x; }
GPU_BUILD_HALVES_FUNCTION GPU_BUILD_HALF GPU_BUILD_NAMED(__high2, )(GPU_BUILD_PAIR pair) { return pair.y; }

#define GPU_BUILD_MAKE_PAIR(name, parameters, low, high) \
  GPU_BUILD_HALVES_FUNCTION GPU_BUILD_PAIR name parameters { return {low, high}; }
#define GPU_BUILD_ROUNDED(x) gpu_build_halves::convert<GPU_BUILD_HALF>(x)
GPU_BUILD_MAKE_PAIR(GPU_BUILD_NAMED(__float2, 2_rn), (float a), GPU_BUILD_ROUNDED(a), GPU_BUILD_ROUNDED(a))
GPU_BUILD_MAKE_PAIR(GPU_BUILD_NAMED(__floats2, 2_rn), (float a, float b), GPU_BUILD_ROUNDED(a), GPU_BUILD_ROUNDED(b))
GPU_BUILD_MAKE_PAIR(GPU_BUILD_NAMED(__float22, 2_rn), (float2 a), GPU_BUILD_ROUNDED(a.x), GPU_BUILD_ROUNDED(a.y))
GPU_BUILD_MAKE_PAIR(GPU_BUILD_NAMED(make_, 2), (GPU_BUILD_HALF a, GPU_BUILD_HALF b), a, b)
GPU_BUILD_MAKE_PAIR(GPU_BUILD_NAMED(__halves2, 2), (GPU_BUILD_HALF a, GPU_BUILD_HALF b), a, b)
GPU_BUILD_MAKE_PAIR(GPU_BUILD_NAMED(__low2, 2), (GPU_BUILD_PAIR a), a.x, a.x)
GPU_BUILD_MAKE_PAIR(GPU_BUILD_NAMED(__high2, 2), (GPU_BUILD_PAIR a), a.y, a.y)
GPU_BUILD_MAKE_PAIR(GPU_BUILD_NAMED(__lows2, 2), (GPU_BUILD_PAIR a, GPU_BUILD_PAIR b), a.x, b.x)
GPU_BUILD_MAKE_PAIR(GPU_BUILD_NAMED(__highs2, 2), (GPU_BUILD_PAIR a, GPU_BUILD_PAIR b), a.y, b.y)
GPU_BUILD_MAKE_PAIR(__lowhigh2highlow, (GPU_BUILD_PAIR a), a.y, a.x)
#undef GPU_BUILD_MAKE_PAIR
#undef GPU_BUILD_ROUNDED
