// Calls from device code to Python. See docs/host-calls.md.
#pragma once

#ifndef GPU_BUILD_RPC
#error "<gpu_build/rpc.h> needs rpc = true in this module's table in pyproject.toml"
#endif

#include <gpu_build/channel.h>

// Declares a host function, as in GPU_HOST_FUNCTION(int, lookup, int key, const char* name);
#define GPU_HOST_FUNCTION(Result, name, ...)                                                  \
  __attribute__((__used__)) static GPU_BUILD_ON_DEVICE                                        \
      ::gpu_build_host_function<::gpu_build_number_of(#name), Result(__VA_ARGS__)> name

namespace gpu {

// Reaches the handler as bytes.
struct Bytes {
  const void* data;
  unsigned long long size;
};

// Reaches the handler as a bytearray, and comes back with the handler's changes.
struct Buffer {
  void* data;
  unsigned long long size;
};

namespace detail {

// FNV-1a with the top bit set, which keeps clear of the built-in numbers.
GPU_BUILD_ON_DEVICE constexpr unsigned number(const char* name, unsigned hash = 2166136261u) {
  return *name ? number(name + 1, (hash ^ (unsigned char)*name) * 16777619u) : hash | 1u << 31;
}

GPU_BUILD_CLIENT void put(Call& call, Bytes bytes) {
  call.put(&bytes.size, 8);
  call.put(bytes.data, bytes.size);
}
GPU_BUILD_CLIENT void put(Call& call, Buffer buffer) { put(call, Bytes{buffer.data, buffer.size}); }
GPU_BUILD_CLIENT Bytes text(const char* string) {
  Word size = 0;
  while (string[size]) ++size;
  return {string, size};
}
GPU_BUILD_CLIENT void put(Call& call, const char* string) {
  const Word null = ~Word(0);
  string ? put(call, text(string)) : call.put(&null, 8);
}
GPU_BUILD_CLIENT void put(Call& call, char* string) { put(call, (const char*)string); }
template <class T> GPU_BUILD_CLIENT void put(Call& call, T value) { call.put(&value, sizeof(T)); }

GPU_BUILD_CLIENT void get(Call& call, Buffer buffer) { call.get(buffer.data, buffer.size); }
template <class T> GPU_BUILD_CLIENT void get(Call&, T) {}

template <class T> struct Result {
  T value;
  GPU_BUILD_CLIENT void receive(Call& call, unsigned small) {
    if constexpr (sizeof(T) <= 4) memcpy((void*)&value, &small, sizeof(T));
    else call.get(&value, sizeof(T));
  }
  GPU_BUILD_CLIENT T take() { return value; }
};
template <> struct Result<void> {
  GPU_BUILD_CLIENT void receive(Call&, unsigned) {}
  GPU_BUILD_CLIENT void take() {}
};

template <class R, class... Args> GPU_BUILD_CLIENT R call_host(unsigned function, Args... args) {
  Result<R> result;
  with_port(function, [&](Call& call) {
    (put(call, args), ...);
    result.receive(call, call.send());
    (get(call, args), ...);
  });
  return result.take();
}

template <class... Args> struct Params {};
template <class First, class... Rest> struct Params<First, Rest...> {
  First value;
  Params<Rest...> rest;
};
// The member's name says how the parameter travels.
#define GPU_BUILD_SENT_AS(T, name) \
  template <class... Rest> struct Params<T, Rest...> { T name; Params<Rest...> rest; };
GPU_BUILD_SENT_AS(Bytes, bytes)
GPU_BUILD_SENT_AS(Buffer, buffer)
GPU_BUILD_SENT_AS(char*, string)
GPU_BUILD_SENT_AS(const char*, string)
#undef GPU_BUILD_SENT_AS

// The members are never read. They put the signature into the compiler's debug information.
template <unsigned Number, class Signature> struct HostFunction;
template <unsigned Number, class R, class... Args> struct HostFunction<Number, R(Args...)> {
  Params<Args...> gpu_build_params;
  Result<R> gpu_build_result;
  GPU_BUILD_CLIENT R operator()(Args... args) const { return call_host<R, Args...>(Number, args...); }
};

// A printed value goes out as a tag, its bits and, for a string, its text.
GPU_BUILD_CLIENT void show(Call& call, char tag, Word bits) { put(call, tag), put(call, bits); }
GPU_BUILD_CLIENT void show(Call& call, double value) { put(call, 'f'), put(call, value); }
GPU_BUILD_CLIENT void show(Call& call, float value) { show(call, double(value)); }
GPU_BUILD_CLIENT void show(Call& call, const char* string) { show(call, 's', Word(string)), put(call, string); }
GPU_BUILD_CLIENT void show(Call& call, char* string) { show(call, (const char*)string); }
template <class T> GPU_BUILD_CLIENT void show(Call& call, T value) {
  static_assert(!__is_class(T), "print takes numbers, pointers and strings; cast a half to float");
  show(call, 'i', Word(value));
}

}  // namespace detail

enum Stream { out = 1, err = 2 };

GPU_BUILD_CLIENT void write(Stream stream, const void* data, unsigned long long size) {
  detail::call_host<void>(detail::kWrite, int(stream), Bytes{data, size});
}
GPU_BUILD_CLIENT void write(Stream stream, const char* string) {
  write(stream, string, detail::text(string).size);
}

// Formats as printf does, and returns the number of bytes written.
template <class... Args> GPU_BUILD_CLIENT int print(Stream stream, const char* format, Args... args) {
  int written;
  detail::with_port(detail::kPrint, [&](detail::Call& call) {
    detail::put(call, int(stream));
    detail::put(call, format);
    (detail::show(call, args), ...);
    written = call.send();
  });
  return written;
}
template <class... Args> GPU_BUILD_CLIENT int print(const char* format, Args... args) {
  return print(out, format, args...);
}

// Ends the kernel. The launch raises SystemExit(status).
GPU_BUILD_CLIENT void exit(int status) { detail::call_host<void>(detail::kExit, status); }

}  // namespace gpu

// For GPU_HOST_FUNCTION, which expands where the user's macros may have taken any plain name.
template <unsigned Number, class Signature>
using gpu_build_host_function = gpu::detail::HostFunction<Number, Signature>;
GPU_BUILD_ON_DEVICE constexpr unsigned gpu_build_number_of(const char* name) {
  return gpu::detail::number(name);
}
