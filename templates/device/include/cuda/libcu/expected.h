// <cuda/std/expected>, which libcu++ has before C++23.
#pragma once

#include <variant>

#include <cuda/libcu/utility.h>

#if __cplusplus >= 201703L
namespace cuda::std {

template <class E> class unexpected {
 public:
  explicit constexpr unexpected(E error) : error_(::std::move(error)) {}
  constexpr const E& error() const noexcept { return error_; }
  constexpr E& error() noexcept { return error_; }

 private:
  E error_;
};

struct unexpect_t { explicit unexpect_t() = default; };
inline constexpr unexpect_t unexpect{};

template <class T, class E> class expected {
  using Value = conditional_t<is_void<T>::value, monostate, T>;
  template <class U>
  using IfAValue = enable_if_t<is_constructible<Value, U>::value && !is_same<remove_cvref_t<U>, expected>::value, int>;

 public:
  using value_type = T;
  using error_type = E;
  using unexpected_type = unexpected<E>;

  expected() = default;
  template <class U = Value, IfAValue<U> = 0> constexpr expected(U&& value) : expected(in_place, ::std::forward<U>(value)) {}
  template <class G> constexpr expected(unexpected<G> failure) : expected(unexpect, ::std::move(failure.error())) {}
  // Or an expected<bool> would be made from whether the other has a value.
  template <class U, class G, enable_if_t<!is_same<expected<U, G>, expected>::value, int> = 0>
  constexpr expected(expected<U, G> other) : expected(other ? expected(in_place, *other) : expected(unexpect, other.error())) {}
  template <class... Parts>
  explicit constexpr expected(in_place_t, Parts&&... parts) : held_(in_place_index<0>, ::std::forward<Parts>(parts)...) {}
  template <class... Parts>
  explicit constexpr expected(unexpect_t, Parts&&... parts) : held_(in_place_index<1>, ::std::forward<Parts>(parts)...) {}

  constexpr bool has_value() const noexcept { return held_.index() == 0; }
  explicit constexpr operator bool() const noexcept { return has_value(); }

  // Each of these traps if the other thing is held.
  constexpr const Value& value() const { return ::std::get<0>(held_); }
  constexpr Value& value() { return ::std::get<0>(held_); }
  constexpr const E& error() const { return ::std::get<1>(held_); }
  constexpr E& error() { return ::std::get<1>(held_); }
  constexpr const Value& operator*() const { return value(); }
  constexpr Value& operator*() { return value(); }
  constexpr const Value* operator->() const { return &value(); }
  constexpr Value* operator->() { return &value(); }

  template <class U> constexpr Value value_or(U&& other) const { return has_value() ? value() : Value(::std::forward<U>(other)); }
  template <class... Parts> constexpr Value& emplace(Parts&&... parts) {
    return held_.template emplace<0>(::std::forward<Parts>(parts)...);
  }

  template <class Function> constexpr auto and_then(Function&& function) const {
    return has_value() ? call(function) : decltype(call(function))(unexpect, error());
  }
  template <class Function> constexpr auto or_else(Function&& function) const {
    return has_value() ? decltype(function(error()))(in_place, value()) : function(error());
  }
  template <class Function> constexpr auto transform(Function&& function) const {
    using Result = expected<decltype(call(function)), E>;
    return has_value() ? Result(in_place, call(function)) : Result(unexpect, error());
  }
  template <class Function> constexpr auto transform_error(Function&& function) const {
    using Result = expected<T, remove_cvref_t<decltype(function(error()))>>;
    return has_value() ? Result(in_place, value()) : Result(unexpect, function(error()));
  }

  template <class U, class G> constexpr bool operator==(const expected<U, G>& other) const {
    if (has_value() != other.has_value()) return false;
    return has_value() ? value() == other.value() : error() == other.error();
  }
  template <class G> constexpr bool operator==(const unexpected<G>& other) const { return !has_value() && error() == other.error(); }
  template <class U> constexpr bool operator==(const U& other) const { return has_value() && value() == other; }
  template <class U> constexpr bool operator!=(const U& other) const { return !(*this == other); }

 private:
  template <class Function> constexpr auto call(Function& function) const {
    if constexpr (is_void<T>::value) return function();
    else return function(value());
  }

  variant<Value, E> held_;
};

}  // namespace cuda::std
#endif
