// Kernels whose code for AMD shows how they reach memory. None of them is ever launched.
#include <cooperative_groups.h>
#include <cub/thread/thread_load.cuh>
#include <cub/thread/thread_store.cuh>
#include <cuda/atomic>

#define KERNEL extern "C" __global__ void

__device__ int mutex;
__device__ float total;
__constant__ int table[64];

KERNEL locked() {
  while (atomicCAS(&mutex, 0, 1) != 0) {
  }
  __threadfence();
  total += 1;
  __threadfence();
  atomicExch(&mutex, 0);
}
KERNEL locked_by_libcu() {
  cuda::atomic_ref<int, cuda::thread_scope_device> lock(mutex);
  while (lock.exchange(1, cuda::memory_order_acquire) != 0) {
  }
  total += 1;
  lock.store(0, cuda::memory_order_release);
}
KERNEL constants(int* out, int by) { *out = table[blockIdx.x] + by; }

// __restrict__ would let the compiler move a plain load out of the loop.
#define RELAY(name, T, load, store)                            \
  KERNEL name(const T* __restrict__ in, T* __restrict__ out) { \
    T value;                                                   \
    do value = load(in);                                       \
    while (value.x == 0);                                      \
    store(out, value);                                         \
  }
RELAY(device_hints, int1, __ldcg, __stcg)
RELAY(system_hints, int1, __ldcv, __stwt)
RELAY(device_hints_of_cub, int1, cub::ThreadLoad<cub::LOAD_CG>, cub::ThreadStore<cub::STORE_CG>)
RELAY(system_hints_of_cub, int1, cub::ThreadLoad<cub::LOAD_CV>, cub::ThreadStore<cub::STORE_WT>)
RELAY(wide_hints, int4, __ldcg, __stcg)

#define ATOMIC_RELAY(name, scope)                                                 \
  KERNEL name(cuda::atomic<int, scope>* in, cuda::atomic<int, scope>* out) {      \
    out->store(in->load(cuda::memory_order_relaxed), cuda::memory_order_relaxed); \
  }
ATOMIC_RELAY(device_atomics, cuda::thread_scope_device)
ATOMIC_RELAY(system_atomics, cuda::thread_scope_system)

KERNEL grid_sync() { cooperative_groups::this_grid().sync(); }
KERNEL grid_is_valid(int* out) { *out = cooperative_groups::this_grid().is_valid(); }

KERNEL punned(float* out, int at) {
  __shared__ float cells[64];
  cells[threadIdx.x] = 1;
  reinterpret_cast<int*>(cells)[at] = 0;
  out[threadIdx.x] = cells[threadIdx.x];
}
KERNEL punned_dynamic(float* out, int at) {
  extern __shared__ float floats[];
  extern __shared__ int integers[];
  floats[threadIdx.x] = 1;
  integers[at] = 0;
  out[threadIdx.x] = floats[threadIdx.x];
}
