// CUDA's atomics and no others. They are templates, so a source's own overload always wins.
#pragma once

#define GPU_BUILD_ATOMIC(name, builtin, scope, T)                                             \
  template <class = void> GPU_BUILD_DEVICE T name(T* address, T value) {                      \
    return __hip_atomic_##builtin(address, value, __ATOMIC_RELAXED, scope);                   \
  }
#define GPU_BUILD_SWAP(name, scope, T)                                                        \
  template <class = void> GPU_BUILD_DEVICE T name(T* address, T expected, T value) {          \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED,         \
                                         __ATOMIC_RELAXED, scope);                            \
    return expected;                                                                          \
  }
#define GPU_BUILD_INTEGER_ATOMICS(suffix, scope, T)                                           \
  GPU_BUILD_ATOMIC(atomicAdd##suffix, fetch_add, scope, T)                                    \
  GPU_BUILD_ATOMIC(atomicSub##suffix, fetch_sub, scope, T)                                    \
  GPU_BUILD_ATOMIC(atomicMin##suffix, fetch_min, scope, T)                                    \
  GPU_BUILD_ATOMIC(atomicMax##suffix, fetch_max, scope, T)                                    \
  GPU_BUILD_ATOMIC(atomicAnd##suffix, fetch_and, scope, T)                                    \
  GPU_BUILD_ATOMIC(atomicOr##suffix, fetch_or, scope, T)                                      \
  GPU_BUILD_ATOMIC(atomicXor##suffix, fetch_xor, scope, T)                                    \
  GPU_BUILD_ATOMIC(atomicExch##suffix, exchange, scope, T)                                    \
  GPU_BUILD_SWAP(atomicCAS##suffix, scope, T)
#define GPU_BUILD_ATOMICS(suffix, scope, scope_name)                                          \
  GPU_BUILD_INTEGER_ATOMICS(suffix, scope, int)                                               \
  GPU_BUILD_INTEGER_ATOMICS(suffix, scope, unsigned)                                          \
  GPU_BUILD_INTEGER_ATOMICS(suffix, scope, long)                                              \
  GPU_BUILD_INTEGER_ATOMICS(suffix, scope, unsigned long)                                     \
  GPU_BUILD_INTEGER_ATOMICS(suffix, scope, long long)                                         \
  GPU_BUILD_INTEGER_ATOMICS(suffix, scope, unsigned long long)                                \
  GPU_BUILD_SWAP(atomicCAS##suffix, scope, unsigned short)                                    \
  GPU_BUILD_ATOMIC(atomicAdd##suffix, fetch_add, scope, float)                                \
  GPU_BUILD_ATOMIC(atomicAdd##suffix, fetch_add, scope, double)                               \
  GPU_BUILD_ATOMIC(atomicExch##suffix, exchange, scope, float)                                \
  template <class = void> GPU_BUILD_DEVICE unsigned atomicInc##suffix(unsigned* p, unsigned top) { \
    return __builtin_amdgcn_atomic_inc32(p, top, __ATOMIC_RELAXED, scope_name);               \
  }                                                                                           \
  template <class = void> GPU_BUILD_DEVICE unsigned atomicDec##suffix(unsigned* p, unsigned top) { \
    return __builtin_amdgcn_atomic_dec32(p, top, __ATOMIC_RELAXED, scope_name);               \
  }
GPU_BUILD_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT, "agent")
GPU_BUILD_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP, "workgroup")
GPU_BUILD_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM, "")

// For half and bfloat16, which have no atomic builtin. Bits is an integer of T's size.
template <class Bits, class T> GPU_BUILD_DEVICE T gpu_build_atomic_add(T* address, T value) {
  Bits seen = __hip_atomic_load((Bits*)address, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  while (true) {
    T old, sum;
    __builtin_memcpy((void*)&old, &seen, sizeof seen);
    sum = old + value;
    Bits wanted, expected = seen;
    __builtin_memcpy(&wanted, &sum, sizeof wanted);
    if ((seen = atomicCAS((Bits*)address, expected, wanted)) == expected) return old;
  }
}
