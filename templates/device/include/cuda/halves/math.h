// The math functions. fp16.h and bf16.h each include this, with their names.

#define GPU_BUILD_MATH(name, result)                                                  \
  GPU_BUILD_HALVES_DEVICE GPU_BUILD_HALF h##name(GPU_BUILD_HALF a) { return result; } \
  GPU_BUILD_HALVES_DEVICE GPU_BUILD_PAIR h2##name(GPU_BUILD_PAIR a) { return {h##name(a.x), h##name(a.y)}; }

#define GPU_BUILD_WHOLE(name, rounding) \
  GPU_BUILD_MATH(name, gpu_build_halves::convert<GPU_BUILD_HALF>(gpu_build_halves::to_whole(a, gpu_build_halves::Rounding::rounding)))
GPU_BUILD_WHOLE(rint, nearest)
GPU_BUILD_WHOLE(trunc, zero)
GPU_BUILD_WHOLE(floor, down)
GPU_BUILD_WHOLE(ceil, up)

// Under fast-math the global functions are less exact than these.
#define GPU_BUILD_ROUNDED(name) \
  GPU_BUILD_MATH(name, gpu_build_halves::evaluate([](auto x) { return gpu_build_math::name(x); }, a))
GPU_BUILD_ROUNDED(sqrt)
GPU_BUILD_ROUNDED(rsqrt)
GPU_BUILD_ROUNDED(exp)
GPU_BUILD_ROUNDED(exp2)
GPU_BUILD_ROUNDED(exp10)
GPU_BUILD_ROUNDED(log)
GPU_BUILD_ROUNDED(log2)
GPU_BUILD_ROUNDED(log10)
GPU_BUILD_ROUNDED(sin)
GPU_BUILD_ROUNDED(cos)
GPU_BUILD_ROUNDED(tanh)

GPU_BUILD_MATH(rcp, __hdiv(gpu_build_halves::one<GPU_BUILD_HALF>(), a))
GPU_BUILD_MATH(tanh_approx, gpu_build_halves::convert<GPU_BUILD_HALF>(gpu_build_math::tanh(gpu_build_halves::to_float(a))))

#undef GPU_BUILD_MATH
#undef GPU_BUILD_WHOLE
#undef GPU_BUILD_ROUNDED
