// Loads and stores with a cache hint.
#pragma once

#include <cuda/target.h>

// These hints change no value.
template <class T> GPU_BUILD_DEVICE T __ldg(const T* address) { return *address; }
template <class T> GPU_BUILD_DEVICE T __ldca(const T* address) { return *address; }
template <class T> GPU_BUILD_DEVICE T __ldcs(const T* address) { return *address; }
template <class T> GPU_BUILD_DEVICE T __ldlu(const T* address) { return *address; }
template <class T, class Value> GPU_BUILD_DEVICE void __stwb(T* address, Value value) { *address = value; }
template <class T, class Value> GPU_BUILD_DEVICE void __stcs(T* address, Value value) { *address = value; }

// These pass caches by, so code uses them to exchange values with other blocks or with the host.
#ifdef GPU_BUILD_TARGET_AMD
template <class T> GPU_BUILD_DEVICE T __ldcg(const T* address) {
  return gpu_build_target::coherent_load<gpu_build_target::Scope::device>(address);
}
template <class T> GPU_BUILD_DEVICE T __ldcv(const T* address) {
  gpu_build_target::refresh<gpu_build_target::Scope::system>();
  return gpu_build_target::coherent_load<gpu_build_target::Scope::system>(address);
}
template <class T, class Value> GPU_BUILD_DEVICE void __stcg(T* address, Value value) {
  gpu_build_target::coherent_store<gpu_build_target::Scope::device, T>(address, value);
}
template <class T, class Value> GPU_BUILD_DEVICE void __stwt(T* address, Value value) {
  gpu_build_target::coherent_store<gpu_build_target::Scope::system, T>(address, value);
  gpu_build_target::fence<gpu_build_target::Scope::system>();
}
#else
template <class T, class Value> GPU_BUILD_DEVICE void __stcg(T* address, Value value) { *address = value; }
template <class T> GPU_BUILD_DEVICE T __ldcg(const T* address) {
  gpu_build_target::refresh<gpu_build_target::Scope::device>();
  return *address;
}
template <class T> GPU_BUILD_DEVICE T __ldcv(const T* address) {
  gpu_build_target::refresh<gpu_build_target::Scope::system>();
  return *address;
}
template <class T, class Value> GPU_BUILD_DEVICE void __stwt(T* address, Value value) {
  *address = value;
  gpu_build_target::fence<gpu_build_target::Scope::system>();
}
#endif
