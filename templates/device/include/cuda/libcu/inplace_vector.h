// <cuda/std/inplace_vector>, which libcu++ has before C++26.
#pragma once

#include <initializer_list>

#include <cuda/libcu/array.h>

namespace cuda::std {

template <class T, size_t Capacity> class inplace_vector {
  // So that places beyond the end can simply hold items that nobody looks at.
  static_assert(is_trivially_copyable<T>::value, "on AMD and on the CPU, inplace_vector needs trivially copyable items");

 public:
  using value_type = T;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = T*;
  using const_iterator = const T*;

  GPU_BUILD_FUNCTION inplace_vector() {}
  GPU_BUILD_FUNCTION explicit inplace_vector(size_t count) { resize(count); }
  GPU_BUILD_FUNCTION inplace_vector(size_t count, const T& value) { resize(count, value); }
  GPU_BUILD_FUNCTION inplace_vector(initializer_list<T> items) : inplace_vector(items.begin(), items.end()) {}
  template <class Input, class = typename iterator_traits<Input>::value_type>
  GPU_BUILD_FUNCTION inplace_vector(Input first, Input end) {
    for (; first != end; ++first) emplace_back(*first);
  }

  static constexpr size_t capacity() noexcept { return Capacity; }
  static constexpr size_t max_size() noexcept { return Capacity; }
  constexpr size_t size() const noexcept { return size_; }
  constexpr bool empty() const noexcept { return size_ == 0; }

#define GPU_BUILD_ACCESS(Result, function, result)       \
  constexpr Result function { return result; }           \
  constexpr const Result function const { return result; }
  GPU_BUILD_ACCESS(T*, data(), items_)
  GPU_BUILD_ACCESS(T*, begin(), items_)
  GPU_BUILD_ACCESS(T*, end(), items_ + size_)
  GPU_BUILD_ACCESS(T&, front(), items_[0])
  GPU_BUILD_ACCESS(T&, back(), items_[size_ - 1])
  GPU_BUILD_ACCESS(T&, operator[](size_t index), items_[index])
  GPU_BUILD_ACCESS(T&, at(size_t index), items_[below(size_, index)])
#undef GPU_BUILD_ACCESS

  template <class... Parts> GPU_BUILD_FUNCTION T& emplace_back(Parts&&... parts) {
    return *::new ((void*)&items_[below(Capacity, size_++)]) T(::std::forward<Parts>(parts)...);
  }
  template <class... Parts> GPU_BUILD_FUNCTION T* try_emplace_back(Parts&&... parts) {
    return size_ < Capacity ? &emplace_back(::std::forward<Parts>(parts)...) : nullptr;
  }
  GPU_BUILD_FUNCTION T& push_back(const T& value) { return emplace_back(value); }
  GPU_BUILD_FUNCTION T& unchecked_push_back(const T& value) { return emplace_back(value); }
  GPU_BUILD_FUNCTION T* try_push_back(const T& value) { return try_emplace_back(value); }
  constexpr void pop_back() { --size_; }
  constexpr void clear() noexcept { size_ = 0; }
  GPU_BUILD_FUNCTION void resize(size_t count, const T& value = T()) {
    while (size_ < count) push_back(value);
    size_ = count;
  }

  GPU_BUILD_FUNCTION T* insert(const T* place, T value) {
    T* gap = &push_back(value);
    for (; gap != place; --gap) gap[0] = gap[-1];
    *gap = value;
    return gap;
  }
  constexpr T* erase(const T* place) { return erase(place, place + 1); }
  constexpr T* erase(const T* first, const T* last) {
    size_ -= last - first;
    for (size_t index = first - items_; index < size_; ++index) items_[index] = *last++;
    return items_ + (first - items_);
  }

  constexpr bool operator==(const inplace_vector& other) const {
    bool same = size_ == other.size_;
    for (size_t index = 0; same && index < size_; ++index) same = items_[index] == other[index];
    return same;
  }
  constexpr bool operator!=(const inplace_vector& other) const { return !(*this == other); }

 private:
  // Where the host would throw, a kernel traps.
  static constexpr size_t below(size_t limit, size_t index) {
    if (index >= limit) __builtin_trap();
    return index;
  }

  union { T items_[Capacity]; };
  // As in libcu++, the smallest type that will do.
  conditional_t<(Capacity < 1 << 8), uint8_t, conditional_t<(Capacity < 1 << 16), uint16_t, uint32_t>> size_ = 0;
};

}  // namespace cuda::std
