// libcu++'s memory orders and fences. The targets' atomics order nothing, so fences stand around them.
#pragma once

#include <cuda/libcu/type_traits.h>
#include <cuda/target.h>
#include <cuda/thread_scope.h>

namespace cuda::std {

enum memory_order {
  memory_order_relaxed,
  memory_order_consume,
  memory_order_acquire,
  memory_order_release,
  memory_order_acq_rel,
  memory_order_seq_cst,
};

}  // namespace cuda::std

namespace cuda {

using std::memory_order;
using std::memory_order_acq_rel;
using std::memory_order_acquire;
using std::memory_order_consume;
using std::memory_order_relaxed;
using std::memory_order_release;
using std::memory_order_seq_cst;

GPU_BUILD_DEVICE void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
  using gpu_build_target::Scope;
  if (order == memory_order_relaxed) return;
  if (scope == thread_scope_system) gpu_build_target::fence<Scope::system>();
  else if (scope == thread_scope_device) gpu_build_target::fence<Scope::device>();
  else gpu_build_target::fence<Scope::block>();
}
GPU_BUILD_DEVICE void atomic_signal_fence(memory_order) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

namespace std {
using cuda::atomic_signal_fence;
using cuda::atomic_thread_fence;
}  // namespace std

}  // namespace cuda

namespace gpu_build_libcu {

// Gives its order to the one atomic access that is made while it lives.
template <cuda::thread_scope scope> class Ordered {
 public:
  GPU_BUILD_DEVICE explicit Ordered(cuda::memory_order order) : order_(order) {
    if (order >= cuda::memory_order_release) cuda::atomic_thread_fence(order, scope);
  }
  GPU_BUILD_DEVICE ~Ordered() {
    if (order_ != cuda::memory_order_release) cuda::atomic_thread_fence(order_, scope);
  }

 private:
  cuda::memory_order order_;
};

}  // namespace gpu_build_libcu
