// Thrust's vectors, iterators and algorithms, for host code, which is parsed and dropped. Only the
// types matter, since a launch may take a kernel's template arguments from them.
#pragma once

#include <new>
#include <random>
#include <system_error>
#include <vector>

#include <host/thrust/values.h>

// A template cannot take a local type unless it has a body.
#define GPU_BUILD_NEVER_RUNS { __builtin_unreachable(); }

namespace gpu_build_thrust {

struct Policy {
  __host__ Policy on(cudaStream_t) const;
  template <class Allocator> __host__ Policy operator()(Allocator&&) const GPU_BUILD_NEVER_RUNS
};

// The types of an algorithm's arguments, after its policy if it has one.
template <class... A> struct Arguments {
  static constexpr int count = sizeof...(A);
  // A negative index counts from the end, and one that is too high gives the last.
  template <int index> using At = __type_pack_element<(index < 0 ? count + index : index < count ? index : count - 1), A...>;
};
template <class... A> struct Arguments<Policy, A...> : Arguments<A...> {};
template <int index, class... A> using At = typename Arguments<A...>::template At<index>;

template <class Iterator> using ValueOf = typename std::iterator_traits<Iterator>::value_type;
template <class... A> using Reduced = std::conditional_t<Arguments<A...>::count == 2, ValueOf<At<0, A...>>, At<2, A...>>;
template <int first, int second, class... A> using Both = std::pair<At<first, A...>, At<second, A...>>;
// A search for many values has an output.
template <class... A> using Searched = std::conditional_t<(Arguments<A...>::count > 4), At<4, A...>, At<0, A...>>;

template <class Self, class Value> struct Iterator {
  using value_type = Value;
  using difference_type = ptrdiff_t;
  using pointer = Value*;
  using reference = Value;
  using iterator_category = std::random_access_iterator_tag;

  __host__ Iterator() {}
  template <class... A> __host__ explicit Iterator(A...) {}
  __host__ Value operator*() const GPU_BUILD_NEVER_RUNS
  __host__ Value operator[](ptrdiff_t) const GPU_BUILD_NEVER_RUNS
  __host__ Self operator+(ptrdiff_t) const GPU_BUILD_NEVER_RUNS
  __host__ Self operator-(ptrdiff_t) const GPU_BUILD_NEVER_RUNS
  __host__ ptrdiff_t operator-(const Iterator&) const GPU_BUILD_NEVER_RUNS
  __host__ Self& operator+=(ptrdiff_t) GPU_BUILD_NEVER_RUNS
  __host__ Self& operator++() GPU_BUILD_NEVER_RUNS
  __host__ Self operator++(int) GPU_BUILD_NEVER_RUNS
  __host__ bool operator==(const Iterator&) const GPU_BUILD_NEVER_RUNS
  __host__ bool operator!=(const Iterator&) const GPU_BUILD_NEVER_RUNS
};

template <class Tuple> struct Zipped;
template <class... Each> struct Zipped<std::tuple<Each...>> { using type = std::tuple<ValueOf<Each>...>; };

// `Pointer` is also the iterator.
template <class T, class Pointer, class ConstPointer> struct Vector {
  using value_type = T;
  using size_type = size_t;
  using pointer = Pointer;
  using iterator = Pointer;
  using const_iterator = ConstPointer;

  __host__ Vector() {}
  __host__ explicit Vector(size_t) {}
  __host__ Vector(size_t, const T&) {}
  __host__ Vector(std::initializer_list<T>) {}
  template <class Input, class = ValueOf<Input>> __host__ Vector(Input, Input) {}
  template <class... Other> __host__ Vector(const Vector<Other...>&) {}
  template <class... Other> __host__ Vector(const std::vector<Other...>&) {}

#define GPU_BUILD_ACCESS(Result, ConstResult, function) \
  __host__ Result function GPU_BUILD_NEVER_RUNS         \
  __host__ ConstResult function const GPU_BUILD_NEVER_RUNS
  GPU_BUILD_ACCESS(Pointer, ConstPointer, data())
  GPU_BUILD_ACCESS(Pointer, ConstPointer, begin())
  GPU_BUILD_ACCESS(Pointer, ConstPointer, end())
  GPU_BUILD_ACCESS(ConstPointer, ConstPointer, cbegin())
  GPU_BUILD_ACCESS(ConstPointer, ConstPointer, cend())
  GPU_BUILD_ACCESS(std::reverse_iterator<Pointer>, std::reverse_iterator<ConstPointer>, rbegin())
  GPU_BUILD_ACCESS(std::reverse_iterator<Pointer>, std::reverse_iterator<ConstPointer>, rend())
  GPU_BUILD_ACCESS(T&, const T&, front())
  GPU_BUILD_ACCESS(T&, const T&, back())
  GPU_BUILD_ACCESS(T&, const T&, operator[](size_t))
#undef GPU_BUILD_ACCESS

  __host__ size_t size() const GPU_BUILD_NEVER_RUNS
  __host__ size_t capacity() const GPU_BUILD_NEVER_RUNS
  __host__ bool empty() const GPU_BUILD_NEVER_RUNS
  __host__ void resize(size_t) {}
  __host__ void resize(size_t, const T&) {}
  __host__ void reserve(size_t) {}
  __host__ void clear() {}
  __host__ void shrink_to_fit() {}
  __host__ void push_back(const T&) {}
  __host__ void pop_back() {}
  __host__ void swap(Vector&) {}
  template <class... A> __host__ void assign(A...) {}
  template <class... A> __host__ Pointer insert(A...) GPU_BUILD_NEVER_RUNS
  template <class... A> __host__ Pointer erase(A...) GPU_BUILD_NEVER_RUNS
  template <class... Other> __host__ bool operator==(const Vector<Other...>&) const GPU_BUILD_NEVER_RUNS
  template <class... Other> __host__ bool operator!=(const Vector<Other...>&) const GPU_BUILD_NEVER_RUNS
};

}  // namespace gpu_build_thrust

namespace thrust {

constexpr gpu_build_thrust::Policy host{}, device{}, seq{};
namespace system {
using std::error_category; using std::error_code; using std::generic_category; using std::system_category;
using std::system_error;
__host__ const error_category& cuda_category();
}  // namespace system
using namespace system;
namespace cuda {
constexpr gpu_build_thrust::Policy par{}, par_nosync{};
}

template <class T, class Allocator = void> struct host_vector : gpu_build_thrust::Vector<T, T*, const T*> {
  using host_vector::Vector::Vector;
};
template <class T, class Allocator = void>
struct device_vector : gpu_build_thrust::Vector<T, device_ptr<T>, device_ptr<const T>> {
  using device_vector::Vector::Vector;
};
template <class T, class Allocator = void> struct universal_vector : device_vector<T> {
  using device_vector<T>::device_vector;
};
template <class T> __host__ device_ptr<T> device_new(size_t = 1) GPU_BUILD_NEVER_RUNS
template <class T> __host__ void device_delete(device_ptr<T>, size_t = 1) {}
template <class T = void> __host__ device_ptr<T> device_malloc(size_t) GPU_BUILD_NEVER_RUNS
__host__ void device_free(device_ptr<void>);

// The distributions are not constexpr, so no kernel can get other numbers than Thrust's from them.
namespace random {
using default_random_engine = std::minstd_rand;
using std::minstd_rand; using std::normal_distribution; using std::uniform_int_distribution;
using std::uniform_real_distribution;
}  // namespace random
using namespace random;

template <class T> struct counting_iterator : gpu_build_thrust::Iterator<counting_iterator<T>, T> {
  using counting_iterator::Iterator::Iterator;
};
template <class T> struct constant_iterator : gpu_build_thrust::Iterator<constant_iterator<T>, T> {
  using constant_iterator::Iterator::Iterator;
};
template <class = void> struct discard_iterator : gpu_build_thrust::Iterator<discard_iterator<>, char> {
  using discard_iterator::Iterator::Iterator;
};
template <class Input, class Indices> struct permutation_iterator
    : gpu_build_thrust::Iterator<permutation_iterator<Input, Indices>, gpu_build_thrust::ValueOf<Input>> {
  using permutation_iterator::Iterator::Iterator;
};
template <class Function, class Input> struct transform_iterator
    : gpu_build_thrust::Iterator<transform_iterator<Function, Input>,
                                 std::decay_t<decltype(std::declval<Function>()(*std::declval<Input>()))>> {
  using transform_iterator::Iterator::Iterator;
};
template <class Tuple> struct zip_iterator
    : gpu_build_thrust::Iterator<zip_iterator<Tuple>, typename gpu_build_thrust::Zipped<Tuple>::type> {
  using zip_iterator::Iterator::Iterator;
  __host__ Tuple get_iterator_tuple() const GPU_BUILD_NEVER_RUNS
};
using std::make_reverse_iterator;
using std::reverse_iterator;

template <class T> __host__ counting_iterator<T> make_counting_iterator(T) GPU_BUILD_NEVER_RUNS
template <class T> __host__ constant_iterator<T> make_constant_iterator(T, ptrdiff_t = 0) GPU_BUILD_NEVER_RUNS
__host__ discard_iterator<> make_discard_iterator(ptrdiff_t = 0);
template <class Input, class Indices>
__host__ permutation_iterator<Input, Indices> make_permutation_iterator(Input, Indices) GPU_BUILD_NEVER_RUNS
template <class Input, class Function>
__host__ transform_iterator<Function, Input> make_transform_iterator(Input, Function) GPU_BUILD_NEVER_RUNS
template <class... Each> __host__ zip_iterator<tuple<Each...>> make_zip_iterator(tuple<Each...>) GPU_BUILD_NEVER_RUNS
template <class... Each> __host__ zip_iterator<tuple<Each...>> make_zip_iterator(Each...) GPU_BUILD_NEVER_RUNS

#define GPU_BUILD_GIVES(name, ...) template <class... A> __host__ __VA_ARGS__ name(A...) GPU_BUILD_NEVER_RUNS
#define GPU_BUILD_GIVES_ARGUMENT(name, index) GPU_BUILD_GIVES(name, gpu_build_thrust::At<index, A...>)
#define GPU_BUILD_GIVES_TWO(name, first, second) GPU_BUILD_GIVES(name, gpu_build_thrust::Both<first, second, A...>)
GPU_BUILD_GIVES(fill, void) GPU_BUILD_GIVES(generate, void) GPU_BUILD_GIVES(replace, void)
GPU_BUILD_GIVES(replace_if, void) GPU_BUILD_GIVES(reverse, void) GPU_BUILD_GIVES(scatter, void)
GPU_BUILD_GIVES(scatter_if, void) GPU_BUILD_GIVES(sequence, void) GPU_BUILD_GIVES(shuffle, void)
GPU_BUILD_GIVES(sort, void) GPU_BUILD_GIVES(sort_by_key, void) GPU_BUILD_GIVES(stable_sort, void)
GPU_BUILD_GIVES(stable_sort_by_key, void) GPU_BUILD_GIVES(tabulate, void) GPU_BUILD_GIVES(uninitialized_fill, void)
GPU_BUILD_GIVES(all_of, bool) GPU_BUILD_GIVES(any_of, bool) GPU_BUILD_GIVES(none_of, bool) GPU_BUILD_GIVES(equal, bool)
GPU_BUILD_GIVES(is_sorted, bool)
GPU_BUILD_GIVES(count, ptrdiff_t) GPU_BUILD_GIVES(count_if, ptrdiff_t)
GPU_BUILD_GIVES_ARGUMENT(fill_n, 0) GPU_BUILD_GIVES_ARGUMENT(find, 0) GPU_BUILD_GIVES_ARGUMENT(find_if, 0)
GPU_BUILD_GIVES_ARGUMENT(find_if_not, 0) GPU_BUILD_GIVES_ARGUMENT(for_each, 0) GPU_BUILD_GIVES_ARGUMENT(for_each_n, 0)
GPU_BUILD_GIVES_ARGUMENT(generate_n, 0) GPU_BUILD_GIVES_ARGUMENT(max_element, 0)
GPU_BUILD_GIVES_ARGUMENT(min_element, 0) GPU_BUILD_GIVES_ARGUMENT(partition, 0) GPU_BUILD_GIVES_ARGUMENT(remove, 0)
GPU_BUILD_GIVES_ARGUMENT(remove_if, 0) GPU_BUILD_GIVES_ARGUMENT(stable_partition, 0) GPU_BUILD_GIVES_ARGUMENT(unique, 0)
GPU_BUILD_GIVES_ARGUMENT(adjacent_difference, 2) GPU_BUILD_GIVES_ARGUMENT(copy, 2) GPU_BUILD_GIVES_ARGUMENT(copy_n, 2)
GPU_BUILD_GIVES_ARGUMENT(exclusive_scan, 2) GPU_BUILD_GIVES_ARGUMENT(inclusive_scan, 2)
GPU_BUILD_GIVES_ARGUMENT(remove_copy, 2) GPU_BUILD_GIVES_ARGUMENT(reverse_copy, 2)
GPU_BUILD_GIVES_ARGUMENT(swap_ranges, 2) GPU_BUILD_GIVES_ARGUMENT(transform_exclusive_scan, 2)
GPU_BUILD_GIVES_ARGUMENT(transform_inclusive_scan, 2) GPU_BUILD_GIVES_ARGUMENT(unique_copy, 2)
GPU_BUILD_GIVES_ARGUMENT(exclusive_scan_by_key, 3) GPU_BUILD_GIVES_ARGUMENT(gather, 3)
GPU_BUILD_GIVES_ARGUMENT(inclusive_scan_by_key, 3) GPU_BUILD_GIVES_ARGUMENT(inner_product, 3)
GPU_BUILD_GIVES_ARGUMENT(transform_reduce, 3)
GPU_BUILD_GIVES_ARGUMENT(merge, 4) GPU_BUILD_GIVES_ARGUMENT(set_difference, 4)
GPU_BUILD_GIVES_ARGUMENT(set_intersection, 4) GPU_BUILD_GIVES_ARGUMENT(set_union, 4)
GPU_BUILD_GIVES_ARGUMENT(copy_if, -2) GPU_BUILD_GIVES_ARGUMENT(remove_copy_if, -2)
GPU_BUILD_GIVES_ARGUMENT(transform, -2)
GPU_BUILD_GIVES_ARGUMENT(transform_if, -3)
GPU_BUILD_GIVES_TWO(minmax_element, 0, 0) GPU_BUILD_GIVES_TWO(mismatch, 0, 2)
GPU_BUILD_GIVES_TWO(reduce_by_key, 3, 4) GPU_BUILD_GIVES_TWO(unique_by_key, 0, 2)
GPU_BUILD_GIVES_TWO(unique_by_key_copy, 3, 4)
GPU_BUILD_GIVES(lower_bound, gpu_build_thrust::Searched<A...>)
GPU_BUILD_GIVES(upper_bound, gpu_build_thrust::Searched<A...>)
GPU_BUILD_GIVES(reduce, gpu_build_thrust::Reduced<A...>)
#undef GPU_BUILD_GIVES_TWO
#undef GPU_BUILD_GIVES_ARGUMENT
#undef GPU_BUILD_GIVES

}  // namespace thrust

#undef GPU_BUILD_NEVER_RUNS
