// The part of the C and C++ libraries that device code may call. Each function is an overload
// for the device, beside the host's that a standard header may declare. The target has printf.
#pragma once

#include <stddef.h>

#include <cuda/target.h>

GPU_BUILD_DEVICE void* memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
GPU_BUILD_DEVICE void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
GPU_BUILD_DEVICE void* malloc(size_t size) { return gpu_build_target::allocate(size); }
GPU_BUILD_DEVICE void free(void* memory) { gpu_build_target::release(memory); }
// CUDA has none for the device, so a source may have its own.
template <class = void> GPU_BUILD_DEVICE __attribute__((noreturn)) void abort() { gpu_build_target::trap(); }

// What the C library's assert calls.
GPU_BUILD_DEVICE __attribute__((noreturn)) void __assert_fail(const char* condition, const char* file,
                                                              unsigned line, const char* /* function */) {
  gpu_build_target::assert_failed(condition, file, line);
}

#include <gpu_build/new.h>

// The table of a class with a pure or a deleted virtual function refers to these.
extern "C" __device__ __attribute__((weak, noreturn, nodebug)) void __cxa_pure_virtual() { __builtin_trap(); }
extern "C" __device__ __attribute__((weak, noreturn, nodebug)) void __cxa_deleted_virtual() { __builtin_trap(); }

namespace std {
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
using ::ptrdiff_t;
using ::size_t;
}  // namespace std
