// The number, its pair and their raw forms. fp16.h and bf16.h each include this, with their names.

struct alignas(2) GPU_BUILD_HALF_RAW {
#if defined(GPU_BUILD_HIP_FP16_MEMBERS) && defined(GPU_BUILD_HIP_RAW_HALF)
  union {
    gpu_build_halves::BitsOrNumber gpu_build_first;
    unsigned short x;
    _Float16 data;
  };
#else
  unsigned short x;
#endif
};
struct alignas(4) GPU_BUILD_PAIR_RAW {
  unsigned short x;
  unsigned short y;
#ifdef GPU_BUILD_HIP_FP16_MEMBERS
  GPU_BUILD_ALSO_AS(gpu_build_halves::NativePair, data)
#endif
};

#define GPU_BUILD_FROM(Number)                                                                 \
  GPU_BUILD_FUNCTION constexpr GPU_BUILD_HALF(Number number)                                   \
      : GPU_BUILD_HALF(gpu_build_halves::convert<GPU_BUILD_HALF>(number)) {}                   \
  GPU_BUILD_FUNCTION GPU_BUILD_HALF& operator=(Number number) { return *this = GPU_BUILD_HALF(number); }
#define GPU_BUILD_TO(Integer) \
  GPU_BUILD_FUNCTION operator Integer() const { return gpu_build_halves::to_integer<Integer>(*this); }

struct alignas(2) GPU_BUILD_HALF {
 protected:
  unsigned short __x;

 public:
  GPU_BUILD_HALF() = default;

#if defined(GPU_BUILD_HIP_FP16_MEMBERS) && defined(GPU_BUILD_HIP_RAW_HALF)
  // A constant expression may read only the member that the braces filled.
  GPU_BUILD_FUNCTION constexpr GPU_BUILD_HALF(const GPU_BUILD_HALF_RAW& raw) : __x(raw.gpu_build_first.bits) {}
#else
  GPU_BUILD_FUNCTION constexpr GPU_BUILD_HALF(const GPU_BUILD_HALF_RAW& raw) : __x(raw.x) {}
#endif
#ifdef GPU_BUILD_HIP_BF16_MEMBERS
  GPU_BUILD_ALSO_AS(gpu_build_halves::NativeBfloat16, value)
#endif
  GPU_BUILD_FUNCTION GPU_BUILD_HALF& operator=(const GPU_BUILD_HALF_RAW& raw) {
    __x = raw.x;
    return *this;
  }
  GPU_BUILD_FUNCTION volatile GPU_BUILD_HALF& operator=(const GPU_BUILD_HALF_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }
  GPU_BUILD_FUNCTION volatile GPU_BUILD_HALF& operator=(const volatile GPU_BUILD_HALF_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }
  GPU_BUILD_FUNCTION operator GPU_BUILD_HALF_RAW() const { return {__x}; }
  GPU_BUILD_FUNCTION operator GPU_BUILD_HALF_RAW() const volatile { return {__x}; }

#ifdef GPU_BUILD_HALF_CONVERSIONS
  // bf16.h defines it, where both types are complete.
  explicit GPU_BUILD_FUNCTION GPU_BUILD_HALF(GPU_BUILD_OTHER_HALF other);

  GPU_BUILD_FROM(float)
  GPU_BUILD_FROM(double)
  GPU_BUILD_FROM(short)
  GPU_BUILD_FROM(unsigned short)
  GPU_BUILD_FROM(int)
  GPU_BUILD_FROM(unsigned)
  GPU_BUILD_FROM(long)
  GPU_BUILD_FROM(unsigned long)
  GPU_BUILD_FROM(long long)
  GPU_BUILD_FROM(unsigned long long)

  GPU_BUILD_FUNCTION constexpr operator float() const { return gpu_build_halves::to_float(*this); }
  GPU_BUILD_FUNCTION constexpr operator bool() const { return gpu_build_halves::magnitude(*this) != 0; }
  GPU_BUILD_HALVES_INTEGERS(GPU_BUILD_TO)

#ifdef GPU_BUILD_WITH_HIP
  // As HIP has it, these also convert to and from the compiler's other floating types.
  template <class T, gpu_build_halves::IfOtherFloat<T> = 0>
  GPU_BUILD_FUNCTION constexpr GPU_BUILD_HALF(T number) : GPU_BUILD_HALF(double(number)) {}
  template <class T, gpu_build_halves::IfOtherFloat<T> = 0>
  GPU_BUILD_FUNCTION GPU_BUILD_HALF& operator=(T number) { return *this = double(number); }
  template <class T, gpu_build_halves::IfOtherFloat<T> = 0>
  GPU_BUILD_FUNCTION constexpr operator T() const { return T(gpu_build_halves::to_float(*this)); }
#endif
#endif
};

#undef GPU_BUILD_FROM
#undef GPU_BUILD_TO

struct alignas(4) GPU_BUILD_PAIR {
  GPU_BUILD_HALF x;
  GPU_BUILD_HALF y;

  GPU_BUILD_PAIR() = default;
  GPU_BUILD_FUNCTION constexpr GPU_BUILD_PAIR(const GPU_BUILD_HALF& low, const GPU_BUILD_HALF& high) : x(low), y(high) {}

  GPU_BUILD_FUNCTION GPU_BUILD_PAIR(const GPU_BUILD_PAIR_RAW& raw)
      : x(GPU_BUILD_HALF_RAW{raw.x}), y(GPU_BUILD_HALF_RAW{raw.y}) {}
  // A template, so that `pair = {a, b}` takes a and b as numbers and not as bits.
  GPU_BUILD_HALVES_FUNCTION GPU_BUILD_PAIR& operator=(const GPU_BUILD_PAIR_RAW& raw) { return *this = GPU_BUILD_PAIR(raw); }
  GPU_BUILD_FUNCTION operator GPU_BUILD_PAIR_RAW() const {
    return {gpu_build_halves::bits_of(x), gpu_build_halves::bits_of(y)};
  }

#ifdef GPU_BUILD_HIP_FP16_MEMBERS
  GPU_BUILD_ALSO_AS(gpu_build_halves::NativePair, data)
  // Templates, so that a number does not become a pair by way of a vector.
  template <class T, gpu_build_halves::If<__is_same(T, gpu_build_halves::NativePair)> = 0>
  GPU_BUILD_FUNCTION GPU_BUILD_PAIR(T both) { data = both; }
  template <class T, gpu_build_halves::If<__is_same(T, gpu_build_halves::NativePair)> = 0>
  GPU_BUILD_FUNCTION operator T() const { return data; }
#endif
#ifdef GPU_BUILD_HIP_BF16_MEMBERS
  GPU_BUILD_FUNCTION constexpr GPU_BUILD_PAIR(gpu_build_halves::Alone<GPU_BUILD_HALF> low) : x(low.number), y() {}
#endif
};
