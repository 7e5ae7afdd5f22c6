// <cuda/std/memory>. The standard library has these for the host alone, or only from C++20 on.
#pragma once

#include <memory>

#include <cuda/libcu/utility.h>

namespace cuda::std {

#if __cplusplus < 202002L
template <class T> constexpr T* to_address(T* pointer) noexcept { return pointer; }
template <class Pointer> constexpr auto to_address(const Pointer& pointer) noexcept { return std::to_address(pointer.operator->()); }
template <size_t alignment, class T> constexpr T* assume_aligned(T* pointer) {
  return static_cast<T*>(__builtin_assume_aligned(pointer, alignment));
}
template <class T, class... Parts> GPU_BUILD_FUNCTION T* construct_at(T* place, Parts&&... parts) {
  return ::new ((void*)place) T(::std::forward<Parts>(parts)...);
}
#endif

GPU_BUILD_FUNCTION void* align(size_t alignment, size_t size, void*& pointer, size_t& room) {
  const size_t gap = -uintptr_t(pointer) % alignment;
  if (size > room || gap > room - size) return nullptr;
  pointer = static_cast<char*>(pointer) + gap;
  room -= gap;
  return pointer;
}

template <class Target, class Count, class T> GPU_BUILD_FUNCTION Target uninitialized_fill_n(Target target, Count count, const T& value) {
  for (; count > 0; --count) std::construct_at(::std::addressof(*target++), value);
  return target;
}
template <class Target, class T> GPU_BUILD_FUNCTION void uninitialized_fill(Target target, Target end, const T& value) {
  while (target != end) std::construct_at(::std::addressof(*target++), value);
}
template <class Source, class Count, class Target> GPU_BUILD_FUNCTION Target uninitialized_copy_n(Source source, Count count, Target target) {
  for (; count > 0; --count) std::construct_at(::std::addressof(*target++), *source++);
  return target;
}
template <class Source, class Target> GPU_BUILD_FUNCTION Target uninitialized_copy(Source source, Source end, Target target) {
  while (source != end) std::construct_at(::std::addressof(*target++), *source++);
  return target;
}

}  // namespace cuda::std
