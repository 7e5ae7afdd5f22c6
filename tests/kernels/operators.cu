// Kernels for the operators in operators.py.
#include <assert.h>
#include <stdint.h>
#include <stdio.h>

__device__ int64_t position() { return blockIdx.x * int64_t(blockDim.x) + threadIdx.x; }

template <typename T> __global__ void product(int64_t n, float scale, const T* x, const T* y, T* out) {
  if (int64_t i = position(); i < n) out[i] = scale * x[i] * (y ? y[i] : 1);
}

__global__ void add_to(int64_t n, const float* x, float* out) {
  if (int64_t i = position(); i < n) out[i] += x[i];
}

__global__ void sum_and_sign(int64_t n, const float* x, float* total, int* signs) {
  if (int64_t i = position(); i < n) {
    atomicAdd(total, x[i]);
    signs[i] = x[i] < 0;
  }
}

__device__ int tickets;
__global__ void take_ticket(const float* after, float* out) { *out = tickets++ + 0 * *after; }

__constant__ float volume = 1;
__global__ void at_volume(int64_t n, const float* x, float* out) {
  if (int64_t i = position(); i < n) out[i] = volume * x[i];
}

__global__ void stop_below(float least, const float* x) { assert(*x >= least); }

struct Walk { int n; const float* x; int64_t stride; float* out; };

// It also reports the stride, which shows whether x was copied.
__global__ void walk(Walk p) {
  if (int64_t i = position(); i < p.n) p.out[i] = p.x[i * p.stride] + 100 * p.stride;
}

__device__ float remembered;
__global__ void remember(float value) { remembered = value; }
__global__ void recall(float* out) { *out = remembered; }

__global__ void times_i(int64_t n, const float2* x, float2* out) {
  if (int64_t i = position(); i < n) out[i] = make_float2(-x[i].y, x[i].x);
}

__device__ unsigned draws;
__global__ void draw(float* out) { *out += ++draws; }

__global__ void check_positive(int64_t n, const float* x) {
  if (int64_t i = position(); i < n) assert(x[i] > 0);
}

__global__ void show(const float* x) { printf("shown %d\n", int(*x)); }
