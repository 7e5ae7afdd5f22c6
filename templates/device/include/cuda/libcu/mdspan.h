// <cuda/std/mdspan>, which libcu++ has before C++23. Until then, several indices go in round brackets.
#pragma once

#if __cplusplus >= 201703L
#include <cuda/libcu/layouts.h>

namespace cuda::std {

template <class T> struct default_accessor {
  using offset_policy = default_accessor;
  using element_type = T;
  using reference = T&;
  using data_handle_type = T*;

  default_accessor() = default;
  template <class U, enable_if_t<is_convertible<U (*)[], T (*)[]>::value, int> = 0>
  constexpr default_accessor(default_accessor<U>) noexcept {}

  constexpr T& access(T* data, size_t offset) const noexcept { return data[offset]; }
  constexpr T* offset(T* data, size_t offset) const noexcept { return data + offset; }
};

template <class T, class Extents, class Layout = layout_right, class Accessor = default_accessor<T>> class mdspan {
 public:
  using extents_type = Extents;
  using layout_type = Layout;
  using accessor_type = Accessor;
  using mapping_type = typename Layout::template mapping<Extents>;
  using element_type = T;
  using value_type = remove_cv_t<T>;
  using index_type = typename Extents::index_type;
  using size_type = typename Extents::size_type;
  using rank_type = size_t;
  using data_handle_type = typename Accessor::data_handle_type;
  using reference = typename Accessor::reference;

  mdspan() = default;
  constexpr mdspan(data_handle_type data, const mapping_type& mapping, const Accessor& accessor = {})
      : data_(data), mapping_(mapping), accessor_(accessor) {}
  constexpr mdspan(data_handle_type data, const Extents& extents) : mdspan(data, mapping_type(extents)) {}
  // The sizes are integers, or one array or span of them.
  template <class... Sizes, enable_if_t<is_constructible<Extents, Sizes...>::value, int> = 0>
  explicit constexpr mdspan(data_handle_type data, Sizes... sizes) : mdspan(data, mapping_type(Extents(sizes...))) {}
  template <class U, class E, class L, class A, enable_if_t<is_constructible<Accessor, A>::value, int> = 0>
  constexpr mdspan(const mdspan<U, E, L, A>& other)
      : mdspan(other.data_handle(), mapping_type(other.mapping()), Accessor(other.accessor())) {}

  template <class... Indices, gpu_build_libcu::IfIntegers<Indices...> = 0>
  constexpr reference operator()(Indices... indices) const {
    return accessor_.access(data_, mapping_(index_type(indices)...));
  }
  template <class Indices, class = typename Indices::value_type> constexpr reference operator()(const Indices& indices) const {
    return at(indices, make_index_sequence<rank()>());
  }
  template <class Index> constexpr reference operator[](const Index& index) const { return (*this)(index); }

  static constexpr size_t rank() noexcept { return Extents::rank(); }
  static constexpr size_t rank_dynamic() noexcept { return Extents::rank_dynamic(); }
  static constexpr size_t static_extent(size_t axis) noexcept { return Extents::static_extent(axis); }
  constexpr index_type extent(size_t axis) const noexcept { return extents().extent(axis); }
  constexpr index_type stride(size_t axis) const { return mapping_.stride(axis); }
  constexpr size_t size() const noexcept { return gpu_build_libcu::product<size_t>(extents(), 0, rank()); }
  constexpr bool empty() const noexcept { return size() == 0; }

  constexpr const Extents& extents() const noexcept { return mapping_.extents(); }
  constexpr const data_handle_type& data_handle() const noexcept { return data_; }
  constexpr const mapping_type& mapping() const noexcept { return mapping_; }
  constexpr const Accessor& accessor() const noexcept { return accessor_; }

  static constexpr bool is_always_unique() { return mapping_type::is_always_unique(); }
  static constexpr bool is_always_exhaustive() { return mapping_type::is_always_exhaustive(); }
  static constexpr bool is_always_strided() { return mapping_type::is_always_strided(); }
  constexpr bool is_unique() const { return mapping_.is_unique(); }
  constexpr bool is_exhaustive() const { return mapping_.is_exhaustive(); }
  constexpr bool is_strided() const { return mapping_.is_strided(); }

 private:
  template <class Indices, size_t... axes> constexpr reference at(const Indices& indices, index_sequence<axes...>) const {
    return (*this)(indices[axes]...);
  }

  data_handle_type data_{};
  [[no_unique_address]] mapping_type mapping_{};
  [[no_unique_address]] Accessor accessor_{};
};

template <class T, class... Sizes, gpu_build_libcu::IfIntegers<Sizes...> = 0>
mdspan(T*, Sizes...) -> mdspan<T, dextents<size_t, sizeof...(Sizes)>>;
template <class T, class Size, size_t N> mdspan(T*, array<Size, N>) -> mdspan<T, dextents<size_t, N>>;
template <class T, class Index, size_t... sizes> mdspan(T*, extents<Index, sizes...>) -> mdspan<T, extents<Index, sizes...>>;
template <class T, class Mapping>
mdspan(T*, Mapping) -> mdspan<T, typename Mapping::extents_type, typename Mapping::layout_type>;

}  // namespace cuda::std
#endif
