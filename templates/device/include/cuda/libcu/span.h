// <cuda/std/span>, which libcu++ has before C++20.
#pragma once

#include <span>

#include <cuda/libcu/array.h>

#if __cplusplus >= 201703L && __cplusplus < 202002L
namespace cuda::std {

inline constexpr size_t dynamic_extent = -1;

template <class T, size_t Extent = dynamic_extent> class span;

}  // namespace cuda::std

namespace gpu_build_libcu {

// The fields are named as in libcu++, since Python sees those of a kernel's parameter.
template <class T, size_t Extent> struct SpanFields {
  constexpr SpanFields(T* data, size_t) : __data_(data) {}
  constexpr size_t size() const noexcept { return Extent; }
  T* __data_;
};
template <class T> struct SpanFields<T, ::cuda::std::dynamic_extent> {
  constexpr SpanFields(T* data, size_t size) : __data_(data), __size_(size) {}
  constexpr size_t size() const noexcept { return __size_; }
  T* __data_;
  size_t __size_;
};

template <class Range> using ItemOf = ::std::remove_pointer_t<decltype(::std::declval<Range&>().data())>;

template <class Range> inline constexpr size_t extent_of = ::cuda::std::dynamic_extent;
template <class T, size_t N> inline constexpr size_t extent_of<::std::array<T, N>> = N;
template <class T, size_t N> inline constexpr size_t extent_of<::cuda::std::span<T, N>> = N;

}  // namespace gpu_build_libcu

namespace cuda::std {

template <class T, size_t Extent> class span : gpu_build_libcu::SpanFields<T, Extent> {
  using Fields = gpu_build_libcu::SpanFields<T, Extent>;
  template <class Item, size_t N>
  using IfItFits = enable_if_t<is_convertible<Item (*)[], T (*)[]>::value && (Extent == dynamic_extent || Extent == N), int>;

 public:
  using element_type = T;
  using value_type = remove_cv_t<T>;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using pointer = T*;
  using const_pointer = const T*;
  using reference = T&;
  using const_reference = const T&;
  using iterator = T*;
  using reverse_iterator = ::std::reverse_iterator<T*>;
  static constexpr size_t extent = Extent;

  template <size_t N = 0, IfItFits<T, N> = 0> constexpr span() noexcept : Fields(nullptr, 0) {}
  constexpr span(T* first, size_t count) : Fields(first, count) {}
  // A template, so that a count of 0 is not taken for a pointer.
  template <class End, IfItFits<End, Extent> = 0> constexpr span(T* first, End* end) : Fields(first, end - first) {}
  template <size_t N, IfItFits<T, N> = 0> constexpr span(type_identity_t<T> (&items)[N]) noexcept : Fields(items, N) {}
  template <class Range, IfItFits<gpu_build_libcu::ItemOf<Range>, gpu_build_libcu::extent_of<remove_cvref_t<Range>>> = 0>
  constexpr span(Range&& range) : Fields(range.data(), range.size()) {}

  using Fields::size;
  constexpr size_t size_bytes() const noexcept { return size() * sizeof(T); }
  constexpr bool empty() const noexcept { return size() == 0; }
  constexpr T* data() const noexcept { return this->__data_; }

  constexpr T& operator[](size_t index) const { return data()[index]; }
  constexpr T& at(size_t index) const {
    if (index >= size()) __builtin_trap();
    return data()[index];
  }
  constexpr T& front() const { return data()[0]; }
  constexpr T& back() const { return data()[size() - 1]; }

  constexpr iterator begin() const noexcept { return data(); }
  constexpr iterator end() const noexcept { return data() + size(); }
  constexpr reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  constexpr reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }

  constexpr span<T> first(size_t count) const { return {data(), count}; }
  constexpr span<T> last(size_t count) const { return {end() - count, count}; }
  constexpr span<T> subspan(size_t offset, size_t count = dynamic_extent) const {
    return {data() + offset, count == dynamic_extent ? size() - offset : count};
  }
  template <size_t Count> constexpr span<T, Count> first() const { return {data(), Count}; }
  template <size_t Count> constexpr span<T, Count> last() const { return {end() - Count, Count}; }
  template <size_t Offset, size_t Count = dynamic_extent> constexpr auto subspan() const {
    constexpr size_t rest = Extent == dynamic_extent ? dynamic_extent : Extent - Offset;
    return span<T, (Count == dynamic_extent ? rest : Count)>(data() + Offset, subspan(Offset, Count).size());
  }
};

template <class T, class End> span(T*, End) -> span<T>;
template <class T, size_t N> span(T (&)[N]) -> span<T, N>;
template <class Range> span(Range&&) -> span<gpu_build_libcu::ItemOf<Range>, gpu_build_libcu::extent_of<remove_cvref_t<Range>>>;

template <class T, size_t N> GPU_BUILD_FUNCTION auto as_bytes(span<T, N> items) noexcept {
  using Bytes = span<const byte, (N == dynamic_extent ? N : N * sizeof(T))>;
  return Bytes(reinterpret_cast<const byte*>(items.data()), items.size_bytes());
}
template <class T, size_t N> GPU_BUILD_FUNCTION auto as_writable_bytes(span<T, N> items) noexcept {
  using Bytes = span<byte, (N == dynamic_extent ? N : N * sizeof(T))>;
  return Bytes(reinterpret_cast<byte*>(items.data()), items.size_bytes());
}

}  // namespace cuda::std
#endif
