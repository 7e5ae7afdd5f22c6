// Kernels for the tables in support/tables.py.
#include <cuda_fp16.h>
#include <stdint.h>

enum class Mode { add, subtract };

template <typename T, int Width> struct Traits {
  static constexpr int shared_bytes = 32 * Width * sizeof(T);
};

template <typename T, int Width> __global__ void window(const T* x, const float* weights, T* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < Width && i < n; ++k) sum += weights[k] * float(x[i + k]);
  if (i < n) out[i] = T(sum);
}

// More variants than one share holds.
template <int Amount, Mode How, bool Twice> __global__ void shift(int* data) {
  *data += (How == Mode::add ? Amount : -Amount) * (Twice ? 2 : 1);
}

template <typename T> struct Pair { const T* in; T* out; };
template <typename T> __global__ void copy_one(Pair<T> pair) { *pair.out = *pair.in; }
template <typename T> __global__ void size_of(const T* any, int* out) { *out = sizeof(T); }
template <typename T> __global__ void untyped(void* out) { *static_cast<T*>(out) = T(3); }

__global__ void axpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void gather(const float* x, long long stride, unsigned short n, float* out) {
  if (threadIdx.x < n) out[blockIdx.x * blockDim.x + threadIdx.x] = x[threadIdx.x * stride];
}

__global__ void bump(float* x, int rows, int row_stride, int n, int stride) {
  for (int row = 0; row < rows; ++row)
    for (int i = 0; i < n; ++i) x[row * row_stride + i * stride] += 1;
}

__global__ void bump_dense(float* x, int n, int stride, int padding) {
  for (int i = 0; i < n + 2 * padding; ++i) x[i * stride] += 1;
}

struct Shape { int rows, columns; };
struct Step {
  Shape shape;
  float scale;
  Mode mode;
  bool on;
  unsigned flags : 3;
  short pads[2];
  const float* in;
  float* out;
  void* spare;
};

__global__ void step(Step p) {
  const float sign = p.mode == Mode::add ? 1 : -1;
  for (int i = 0; i < p.shape.rows * p.shape.columns; ++i)
    p.out[i] = sign * p.scale * p.in[i] + p.on + p.flags + p.pads[1];
}

__global__ void quads(const float4* x, size_t count, int divisor, float* out) { *out = x[0].w; }

struct Source { const float* x; int n; };
struct Buffers { float* turns[2]; Source sources[2]; Mode mode; };
__global__ void ping_pong(Buffers p) { *p.turns[0] = *p.sources[0].x; }

enum class Reversed { subtract, add };
struct OtherBuffers { float* turns[2]; Source sources[2]; Reversed mode; };
__global__ void other_modes(OtherBuffers p) {}
