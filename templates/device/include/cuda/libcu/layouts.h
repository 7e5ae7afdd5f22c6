// The shape of an mdspan, and the ways in which its indices become an offset.
#pragma once

#include <cuda/libcu/span.h>

namespace gpu_build_libcu {

template <class... T> using IfIntegers = ::std::enable_if_t<(::std::is_convertible<T, size_t>::value && ...), int>;

// With no values it takes no room.
template <class T, size_t N> struct Values { T at[N] = {}; };
template <class T> struct Values<T, 0> { static constexpr const T* at = nullptr; };

// Of the sizes from the axis `first` up to `end`, which is left out.
template <class Result, class Extents> constexpr Result product(const Extents& extents, size_t first, size_t end) {
  Result result = 1;
  for (size_t axis = first; axis < end; ++axis) result *= extents.extent(axis);
  return result;
}

}  // namespace gpu_build_libcu

namespace cuda::std {

template <class Index, size_t... sizes> class extents {
 public:
  using index_type = Index;
  using size_type = make_unsigned_t<Index>;
  using rank_type = size_t;

  static constexpr size_t rank() noexcept { return sizeof...(sizes); }
  static constexpr size_t rank_dynamic() noexcept { return dynamic_before(rank()); }
  static constexpr size_t static_extent(size_t axis) noexcept {
    const size_t all[] = {sizes..., 0};
    return all[axis];
  }
  constexpr Index extent(size_t axis) const noexcept {
    return static_extent(axis) == dynamic_extent ? dynamic_.at[dynamic_before(axis)] : Index(static_extent(axis));
  }

  extents() = default;
  // These take either all sizes, or only the dynamic ones.
  template <class... Given, gpu_build_libcu::IfIntegers<Given...> = 0>
  explicit constexpr extents(Given... given) : extents(array<Index, sizeof...(Given)>{Index(given)...}) {}
  template <class Given, size_t N> constexpr extents(const array<Given, N>& given) : extents(span<const Given, N>(given)) {}
  template <class Given, size_t N> constexpr extents(span<Given, N> given) {
    static_assert(N == rank() || N == rank_dynamic(), "give a size for each axis, or for each dynamic one");
    for (size_t axis = 0; axis < rank(); ++axis) {
      if (static_extent(axis) == dynamic_extent) set(axis, given[N == rank() ? axis : dynamic_before(axis)]);
    }
  }
  template <class Other, size_t... others> constexpr extents(const extents<Other, others...>& other) {
    static_assert(((sizes == dynamic_extent || others == dynamic_extent || sizes == others) && ...), "the shapes differ");
    for (size_t axis = 0; axis < rank(); ++axis) {
      if (static_extent(axis) == dynamic_extent) set(axis, other.extent(axis));
    }
  }

  template <class Other, size_t... others> constexpr bool operator==(const extents<Other, others...>& other) const {
    bool same = rank() == other.rank();
    for (size_t axis = 0; same && axis < rank(); ++axis) same = cmp_equal(extent(axis), other.extent(axis));
    return same;
  }
  template <class Other, size_t... others> constexpr bool operator!=(const extents<Other, others...>& other) const {
    return !(*this == other);
  }

 private:
  static constexpr size_t dynamic_before(size_t end) {
    size_t count = 0;
    for (size_t axis = 0; axis < end; ++axis) count += static_extent(axis) == dynamic_extent;
    return count;
  }
  constexpr void set(size_t axis, Index size) {
    if constexpr (rank_dynamic() != 0) dynamic_.at[dynamic_before(axis)] = size;
  }

  [[no_unique_address]] gpu_build_libcu::Values<Index, (size_t(sizes == dynamic_extent) + ... + 0)> dynamic_;
};

template <class... Sizes, gpu_build_libcu::IfIntegers<Sizes...> = 0>
extents(Sizes...) -> extents<size_t, (void(sizeof(Sizes)), dynamic_extent)...>;

}  // namespace cuda::std

namespace gpu_build_libcu {

template <class Index, size_t... axes>
constexpr ::cuda::std::extents<Index, (void(axes), ::cuda::std::dynamic_extent)...> all_dynamic(::std::index_sequence<axes...>) {
  return {};
}

// What the mappings share. `Self` has the strides.
template <class Self, class Layout, class Extents> class Mapping {
 public:
  using extents_type = Extents;
  using index_type = typename Extents::index_type;
  using size_type = typename Extents::size_type;
  using rank_type = size_t;
  using layout_type = Layout;

  Mapping() = default;
  constexpr Mapping(const Extents& extents) : extents_(extents) {}

  constexpr const Extents& extents() const noexcept { return extents_; }
  template <class... Indices> constexpr index_type operator()(Indices... indices) const noexcept {
    static_assert(sizeof...(Indices) == Extents::rank(), "give an index for each axis");
    index_type offset = 0;
    size_t axis = 0;
    ((offset += index_type(indices) * self().stride(axis++)), ...);
    return offset;
  }
  constexpr index_type required_span_size() const noexcept {
    if (items() == 0) return 0;
    index_type last = 0;
    for (size_t axis = 0; axis < Extents::rank(); ++axis) last += (extents_.extent(axis) - 1) * self().stride(axis);
    return last + 1;
  }

  static constexpr bool is_always_unique() noexcept { return true; }
  static constexpr bool is_always_strided() noexcept { return true; }
  static constexpr bool is_unique() noexcept { return true; }
  static constexpr bool is_strided() noexcept { return true; }
  constexpr bool is_exhaustive() const noexcept { return required_span_size() == items(); }

 private:
  constexpr const Self& self() const { return static_cast<const Self&>(*this); }
  constexpr index_type items() const { return product<index_type>(extents_, 0, Extents::rank()); }

  [[no_unique_address]] Extents extents_{};
};

// With no gaps, and with neighbours either along the last axis or along the first.
template <class Layout, class Extents, bool by_rows>
struct DenseMapping : Mapping<DenseMapping<Layout, Extents, by_rows>, Layout, Extents> {
  using DenseMapping::Mapping::Mapping;
  DenseMapping() = default;
  template <class Other>
  constexpr DenseMapping(const DenseMapping<Layout, Other, by_rows>& other) : DenseMapping(Extents(other.extents())) {}

  static constexpr bool is_always_exhaustive() noexcept { return true; }
  constexpr typename Extents::index_type stride(size_t axis) const noexcept {
    using Index = typename Extents::index_type;
    return by_rows ? product<Index>(this->extents(), axis + 1, Extents::rank()) : product<Index>(this->extents(), 0, axis);
  }
};

}  // namespace gpu_build_libcu

namespace cuda::std {

template <class Index, size_t Rank> using dextents = decltype(gpu_build_libcu::all_dynamic<Index>(make_index_sequence<Rank>()));
template <size_t Rank, class Index = size_t> using dims = dextents<Index, Rank>;

struct layout_right {
  template <class Extents> struct mapping : gpu_build_libcu::DenseMapping<layout_right, Extents, true> {
    using mapping::DenseMapping::DenseMapping;
    mapping() = default;
    constexpr mapping(const Extents& extents) : mapping::DenseMapping(extents) {}
  };
};

struct layout_left {
  template <class Extents> struct mapping : gpu_build_libcu::DenseMapping<layout_left, Extents, false> {
    using mapping::DenseMapping::DenseMapping;
    mapping() = default;
    constexpr mapping(const Extents& extents) : mapping::DenseMapping(extents) {}
  };
};

struct layout_stride {
  template <class Extents> class mapping : public gpu_build_libcu::Mapping<mapping<Extents>, layout_stride, Extents> {
    using Index = typename Extents::index_type;

   public:
    constexpr mapping() : mapping(layout_right::mapping<Extents>()) {}
    template <class Stride> constexpr mapping(const Extents& extents, span<Stride, Extents::rank()> strides)
        : mapping::Mapping(extents) {
      for (size_t axis = 0; axis < Extents::rank(); ++axis) strides_[axis] = strides[axis];
    }
    template <class Stride> constexpr mapping(const Extents& extents, const array<Stride, Extents::rank()>& strides)
        : mapping(extents, span<const Stride, Extents::rank()>(strides)) {}
    template <class Other, enable_if_t<Other::is_always_strided(), int> = 0>
    constexpr mapping(const Other& other) : mapping::Mapping(other.extents()) {
      for (size_t axis = 0; axis < Extents::rank(); ++axis) strides_[axis] = other.stride(axis);
    }

    static constexpr bool is_always_exhaustive() noexcept { return false; }
    constexpr Index stride(size_t axis) const noexcept { return strides_[axis]; }
    constexpr array<Index, Extents::rank()> strides() const noexcept { return strides_; }

   private:
    array<Index, Extents::rank()> strides_{};
  };
};

}  // namespace cuda::std
