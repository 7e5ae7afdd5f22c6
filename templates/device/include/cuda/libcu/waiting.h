// The latches and semaphores of cuda and cuda::std. Both wait by polling a count.
#pragma once

#include <cuda/libcu/atomic.h>

namespace cuda {

template <thread_scope scope> class latch {
 public:
  constexpr latch(ptrdiff_t expected) : missing_(expected) {}
  static constexpr ptrdiff_t max() noexcept { return __PTRDIFF_MAX__; }

  GPU_BUILD_FUNCTION void count_down(ptrdiff_t arrived = 1) { missing_.fetch_sub(arrived, memory_order_release); }
  GPU_BUILD_FUNCTION bool try_wait() const noexcept { return missing_.load(memory_order_acquire) == 0; }
  GPU_BUILD_FUNCTION void wait() const {
    while (!try_wait()) continue;
  }
  GPU_BUILD_FUNCTION void arrive_and_wait(ptrdiff_t arrived = 1) {
    count_down(arrived);
    wait();
  }

 private:
  atomic<ptrdiff_t, scope> missing_;
};

template <thread_scope scope, ptrdiff_t Most = __INT_MAX__> class counting_semaphore {
 public:
  constexpr counting_semaphore(ptrdiff_t count = 0) : count_(count) {}
  static constexpr ptrdiff_t max() noexcept { return Most; }

  GPU_BUILD_FUNCTION void release(ptrdiff_t count = 1) { count_.fetch_add(count, memory_order_release); }
  GPU_BUILD_FUNCTION bool try_acquire() {
    for (auto seen = count_.load(memory_order_relaxed); seen > 0;) {
      if (count_.compare_exchange_strong(seen, seen - 1, memory_order_acquire)) return true;
    }
    return false;
  }
  GPU_BUILD_FUNCTION void acquire() {
    while (!try_acquire()) continue;
  }

 private:
  // As large as libcu++'s.
  atomic<::std::conditional_t<Most == 1, int, ptrdiff_t>, scope> count_;
};
template <thread_scope scope> using binary_semaphore = counting_semaphore<scope, 1>;

namespace std {
using latch = cuda::latch<thread_scope_system>;
template <ptrdiff_t Most = __INT_MAX__> using counting_semaphore = cuda::counting_semaphore<thread_scope_system, Most>;
using binary_semaphore = counting_semaphore<1>;
}  // namespace std

}  // namespace cuda
