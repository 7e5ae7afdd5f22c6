// <cuda/atomic> and <cuda/std/atomic>.
#pragma once

#include <cuda/libcu/memory_order.h>

namespace gpu_build_libcu {

using cuda::memory_order;
using cuda::memory_order_relaxed;
using cuda::memory_order_seq_cst;
using gpu_build_target::Scope;

template <size_t size> struct Word {
  static_assert(size == 0, "on AMD and on the CPU an atomic value has 1, 2, 4 or 8 bytes");
};
template <> struct Word<1> { using type = uint8_t; };
template <> struct Word<2> { using type = uint16_t; };
template <> struct Word<4> { using type = uint32_t; };
template <> struct Word<8> { using type = uint64_t; };

// What atomic and atomic_ref share. `Self` knows the value's address. The functions are for host
// code too, which is parsed and dropped.
template <class Self, class T, cuda::thread_scope scope> class AtomicOperations {
  using Bits = typename Word<sizeof(T)>::type;
  using Step = ::std::conditional_t<::std::is_pointer<T>::value, ptrdiff_t, T>;
  static constexpr Scope reach = scope == cuda::thread_scope_system   ? Scope::system
                                 : scope == cuda::thread_scope_device ? Scope::device
                                                                      : Scope::block;

 public:
  using value_type = T;
  static constexpr bool is_always_lock_free = true;
  GPU_BUILD_FUNCTION bool is_lock_free() const volatile { return true; }

  GPU_BUILD_FUNCTION T load(memory_order order = memory_order_seq_cst) const volatile {
    const Ordered<scope> ordered(order);
    return __builtin_bit_cast(T, gpu_build_target::atomic_load<reach>(bits()));
  }
  GPU_BUILD_FUNCTION operator T() const volatile { return load(); }

  GPU_BUILD_FUNCTION T exchange(T value, memory_order order = memory_order_seq_cst) const volatile {
    const Ordered<scope> ordered(order);
    return __builtin_bit_cast(T, gpu_build_target::fetch_exchange<reach>(bits(), bits_of(value)));
  }
  GPU_BUILD_FUNCTION void store(T value, memory_order order = memory_order_seq_cst) const volatile {
    const Ordered<scope> ordered(order);
    gpu_build_target::atomic_store<reach>(bits(), bits_of(value));
  }

  GPU_BUILD_FUNCTION bool compare_exchange_strong(T& expected, T value, memory_order order = memory_order_seq_cst,
                                                  memory_order on_failure = memory_order_relaxed) const volatile {
    const Ordered<scope> ordered(order);
    const Bits found = gpu_build_target::compare_exchange<reach>(bits(), bits_of(expected), bits_of(value));
    if (found == bits_of(expected)) return true;
    cuda::atomic_thread_fence(on_failure, scope);
    expected = __builtin_bit_cast(T, found);
    return false;
  }
  template <class... Orders> GPU_BUILD_FUNCTION bool compare_exchange_weak(T& expected, T value, Orders... orders) const volatile {
    return compare_exchange_strong(expected, value, orders...);
  }

  GPU_BUILD_FUNCTION T fetch_add(Step step, memory_order order = memory_order_seq_cst) const volatile {
    const Ordered<scope> ordered(order);
    if constexpr (::std::is_pointer<T>::value) {
      return T(gpu_build_target::fetch_add<reach>(bits(), Bits(step * sizeof(::std::remove_pointer_t<T>))));
    } else if constexpr (::std::is_arithmetic<T>::value) {
      return gpu_build_target::fetch_add<reach>(address(), step);
    } else {
      return update([=](T old) { return T(old + step); });
    }
  }
  GPU_BUILD_FUNCTION T fetch_sub(Step step, memory_order order = memory_order_seq_cst) const volatile {
    if constexpr (::std::is_integral<Step>::value) return fetch_add(Step(-Bits(step)), order);
    else return fetch_add(-step, order);
  }

#define GPU_BUILD_BITWISE(name)                                                                   \
  GPU_BUILD_FUNCTION T name(T value, memory_order order = memory_order_seq_cst) const volatile { \
    const Ordered<scope> ordered(order);                                                          \
    return gpu_build_target::name<reach>(address(), value);                                       \
  }
  GPU_BUILD_BITWISE(fetch_and)
  GPU_BUILD_BITWISE(fetch_or)
  GPU_BUILD_BITWISE(fetch_xor)
#undef GPU_BUILD_BITWISE

  GPU_BUILD_FUNCTION T fetch_min(T value, memory_order order = memory_order_seq_cst) const volatile {
    const Ordered<scope> ordered(order);
    if constexpr (::std::is_integral<T>::value) return gpu_build_target::fetch_min<reach>(address(), value);
    else return update([=](T old) { return old < value ? old : value; });
  }
  GPU_BUILD_FUNCTION T fetch_max(T value, memory_order order = memory_order_seq_cst) const volatile {
    const Ordered<scope> ordered(order);
    if constexpr (::std::is_integral<T>::value) return gpu_build_target::fetch_max<reach>(address(), value);
    else return update([=](T old) { return old > value ? old : value; });
  }

  GPU_BUILD_FUNCTION T operator+=(Step step) const volatile { return fetch_add(step) + step; }
  GPU_BUILD_FUNCTION T operator-=(Step step) const volatile { return fetch_sub(step) - step; }
  GPU_BUILD_FUNCTION T operator&=(T value) const volatile { return fetch_and(value) & value; }
  GPU_BUILD_FUNCTION T operator|=(T value) const volatile { return fetch_or(value) | value; }
  GPU_BUILD_FUNCTION T operator^=(T value) const volatile { return fetch_xor(value) ^ value; }
  GPU_BUILD_FUNCTION T operator++() const volatile { return *this += 1; }
  GPU_BUILD_FUNCTION T operator--() const volatile { return *this -= 1; }
  GPU_BUILD_FUNCTION T operator++(int) const volatile { return fetch_add(1); }
  GPU_BUILD_FUNCTION T operator--(int) const volatile { return fetch_sub(1); }

  // Waiting is polling, as on NVIDIA, so nobody needs telling.
  GPU_BUILD_FUNCTION void wait(T old, memory_order order = memory_order_seq_cst) const volatile {
    while (bits_of(load(order)) == bits_of(old)) continue;
  }
  GPU_BUILD_FUNCTION void notify_one() const volatile {}
  GPU_BUILD_FUNCTION void notify_all() const volatile {}

 private:
  GPU_BUILD_FUNCTION T* address() const volatile { return static_cast<const volatile Self*>(this)->address(); }
  GPU_BUILD_FUNCTION Bits* bits() const volatile { return (Bits*)address(); }
  static GPU_BUILD_FUNCTION Bits bits_of(T value) { return __builtin_bit_cast(Bits, value); }

  template <class Change> GPU_BUILD_FUNCTION T update(Change change) const volatile {
    T old = load(memory_order_relaxed);
    while (!compare_exchange_strong(old, change(old), memory_order_relaxed)) continue;
    return old;
  }
};

}  // namespace gpu_build_libcu

namespace cuda {

template <class T, thread_scope scope = thread_scope_system>
class atomic : public gpu_build_libcu::AtomicOperations<atomic<T, scope>, T, scope> {
  friend gpu_build_libcu::AtomicOperations<atomic, T, scope>;

 public:
  atomic() = default;
  constexpr atomic(T value) : value_(value) {}
  atomic(const atomic&) = delete;
  atomic& operator=(const atomic&) = delete;

  GPU_BUILD_FUNCTION T operator=(T value) {
    this->store(value);
    return value;
  }

 private:
  GPU_BUILD_FUNCTION T* address() const volatile { return const_cast<T*>(&value_); }

  // libcu++ gives a smaller value a whole word.
  alignas(sizeof(T) < 4 ? 4 : sizeof(T)) T value_;
};

template <class T, thread_scope scope = thread_scope_system>
class atomic_ref : public gpu_build_libcu::AtomicOperations<atomic_ref<T, scope>, ::std::remove_cv_t<T>, scope> {
  using Value = ::std::remove_cv_t<T>;
  friend gpu_build_libcu::AtomicOperations<atomic_ref, Value, scope>;

 public:
  static constexpr size_t required_alignment = sizeof(T);

  explicit constexpr atomic_ref(T& value) : address_(const_cast<Value*>(&value)) {}
  atomic_ref(const atomic_ref&) = default;
  atomic_ref& operator=(const atomic_ref&) = delete;

  GPU_BUILD_FUNCTION Value operator=(Value value) const {
    this->store(value);
    return value;
  }

 private:
  GPU_BUILD_FUNCTION Value* address() const volatile { return const_cast<const atomic_ref*>(this)->address_; }

  Value* address_;
};

namespace std {

template <class T> struct atomic : cuda::atomic<T> {
  using cuda::atomic<T>::atomic;
  using cuda::atomic<T>::operator=;
};
template <class T> struct atomic_ref : cuda::atomic_ref<T> {
  explicit constexpr atomic_ref(T& value) : cuda::atomic_ref<T>(value) {}
  using cuda::atomic_ref<T>::operator=;
};

using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<unsigned>;
using atomic_long = atomic<long>;
using atomic_ulong = atomic<unsigned long>;
using atomic_llong = atomic<long long>;
using atomic_ullong = atomic<unsigned long long>;
using atomic_int32_t = atomic<int32_t>;
using atomic_uint32_t = atomic<uint32_t>;
using atomic_int64_t = atomic<int64_t>;
using atomic_uint64_t = atomic<uint64_t>;
using atomic_size_t = atomic<size_t>;

// C's spellings, with and without an order.
#define GPU_BUILD_AS_IN_C(name)                                                                                   \
  template <class Atomic, class... Values> GPU_BUILD_FUNCTION auto atomic_##name(Atomic* atomic, Values... values) { \
    return atomic->name(values...);                                                                               \
  }                                                                                                               \
  template <class Atomic, class... Values>                                                                        \
  GPU_BUILD_FUNCTION auto atomic_##name##_explicit(Atomic* atomic, Values... values) {                            \
    return atomic->name(values...);                                                                               \
  }
GPU_BUILD_AS_IN_C(load)
GPU_BUILD_AS_IN_C(store)
GPU_BUILD_AS_IN_C(exchange)
GPU_BUILD_AS_IN_C(fetch_add)
GPU_BUILD_AS_IN_C(fetch_sub)
GPU_BUILD_AS_IN_C(fetch_and)
GPU_BUILD_AS_IN_C(fetch_or)
GPU_BUILD_AS_IN_C(fetch_xor)
#undef GPU_BUILD_AS_IN_C

class atomic_flag {
 public:
  atomic_flag() = default;
  constexpr atomic_flag(bool is_set) : is_set_(is_set) {}

  GPU_BUILD_FUNCTION bool test(memory_order order = memory_order_seq_cst) const volatile { return is_set_.load(order); }
  GPU_BUILD_FUNCTION bool test_and_set(memory_order order = memory_order_seq_cst) volatile { return is_set_.exchange(1, order); }
  GPU_BUILD_FUNCTION void clear(memory_order order = memory_order_seq_cst) volatile { is_set_.store(0, order); }
  GPU_BUILD_FUNCTION void wait(bool old, memory_order order = memory_order_seq_cst) const volatile { is_set_.wait(old, order); }
  GPU_BUILD_FUNCTION void notify_one() volatile {}
  GPU_BUILD_FUNCTION void notify_all() volatile {}

 private:
  cuda::atomic<unsigned> is_set_;
};

}  // namespace std
}  // namespace cuda
