// CUB's iterators that make up or change the values that a load reads.
#pragma once

#include <iterator>

#include <cuda/cub/intrinsics.h>

namespace gpu_build_cub {

// `Self` has operator*, and a member `place` that takes part in arithmetic.
template <class Self, class Value, class Offset> struct InputIterator {
  using self_type = Self;
  using value_type = Value;
  using difference_type = Offset;
  using pointer = Value*;
  using reference = Value;
  using iterator_category = ::std::random_access_iterator_tag;

  GPU_BUILD_FUNCTION Self& operator+=(Offset step) {
    Self& self = static_cast<Self&>(*this);
    self.place += step;
    return self;
  }
  GPU_BUILD_FUNCTION Self& operator-=(Offset step) { return *this += -step; }
  GPU_BUILD_FUNCTION Self& operator++() { return *this += 1; }
  GPU_BUILD_FUNCTION Self operator++(int) { return ++*this - 1; }
  GPU_BUILD_FUNCTION Value operator[](Offset step) const { return *(static_cast<const Self&>(*this) + step); }

  friend GPU_BUILD_FUNCTION Self operator+(Self self, Offset step) { return self += step; }
  friend GPU_BUILD_FUNCTION Self operator-(Self self, Offset step) { return self -= step; }
  friend GPU_BUILD_FUNCTION Offset operator-(const Self& a, const Self& b) { return a.place - b.place; }
  friend GPU_BUILD_FUNCTION bool operator==(const Self& a, const Self& b) { return a.place == b.place; }
  friend GPU_BUILD_FUNCTION bool operator!=(const Self& a, const Self& b) { return a.place != b.place; }
};

}  // namespace gpu_build_cub

namespace cub {

template <class T, class Offset = ptrdiff_t>
struct CountingInputIterator : gpu_build_cub::InputIterator<CountingInputIterator<T, Offset>, T, Offset> {
  T place;
  GPU_BUILD_FUNCTION CountingInputIterator(const T& first) : place(first) {}
  GPU_BUILD_FUNCTION T operator*() const { return place; }
};

template <class T, class Offset = ptrdiff_t>
struct ConstantInputIterator : gpu_build_cub::InputIterator<ConstantInputIterator<T, Offset>, T, Offset> {
  T value;
  Offset place;
  GPU_BUILD_FUNCTION ConstantInputIterator(T value, Offset offset = 0) : value(value), place(offset) {}
  GPU_BUILD_FUNCTION T operator*() const { return value; }
};

template <class T, class Op, class Input, class Offset = ptrdiff_t>
struct TransformInputIterator : gpu_build_cub::InputIterator<TransformInputIterator<T, Op, Input, Offset>, T, Offset> {
  Input place;
  Op op;
  GPU_BUILD_FUNCTION TransformInputIterator(Input input, Op op) : place(input), op(op) {}
  GPU_BUILD_FUNCTION T operator*() const { return op(*place); }
};

template <class Input, class Offset = ptrdiff_t, class T = typename ::std::iterator_traits<Input>::value_type>
struct ArgIndexInputIterator
    : gpu_build_cub::InputIterator<ArgIndexInputIterator<Input, Offset, T>, KeyValuePair<Offset, T>, Offset> {
  Input input;
  Offset place;
  GPU_BUILD_FUNCTION ArgIndexInputIterator(Input input, Offset offset = 0) : input(input), place(offset) {}
  GPU_BUILD_FUNCTION KeyValuePair<Offset, T> operator*() const { return KeyValuePair<Offset, T>(place, input[place]); }
};

template <CacheLoadModifier modifier, class T, class Offset = ptrdiff_t>
struct CacheModifiedInputIterator : gpu_build_cub::InputIterator<CacheModifiedInputIterator<modifier, T, Offset>, T, Offset> {
  const T* place;
  GPU_BUILD_FUNCTION CacheModifiedInputIterator(const T* first) : place(first) {}
  GPU_BUILD_FUNCTION T operator*() const { return cub::ThreadLoad<modifier>(place); }
};

}  // namespace cub
