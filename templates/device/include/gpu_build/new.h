// new and delete for device code, over the malloc and free that have been declared.
#pragma once

#define GPU_BUILD_OPERATOR __device__ inline __attribute__((always_inline, nodebug))
GPU_BUILD_OPERATOR void* operator new(size_t size) { return malloc(size ? size : 1); }
GPU_BUILD_OPERATOR void* operator new[](size_t size) { return malloc(size ? size : 1); }
GPU_BUILD_OPERATOR void operator delete(void* memory) noexcept { free(memory); }
GPU_BUILD_OPERATOR void operator delete[](void* memory) noexcept { free(memory); }
GPU_BUILD_OPERATOR void operator delete(void* memory, size_t) noexcept { free(memory); }
GPU_BUILD_OPERATOR void operator delete[](void* memory, size_t) noexcept { free(memory); }
GPU_BUILD_OPERATOR void* operator new(size_t, void* place) noexcept { return place; }
GPU_BUILD_OPERATOR void* operator new[](size_t, void* place) noexcept { return place; }
GPU_BUILD_OPERATOR void operator delete(void*, void*) noexcept {}
GPU_BUILD_OPERATOR void operator delete[](void*, void*) noexcept {}
#undef GPU_BUILD_OPERATOR
