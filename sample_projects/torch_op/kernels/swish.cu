#include <stdint.h>

__device__ float sigmoid(float x) { return 1 / (1 + expf(-x)); }
__device__ int64_t position() { return blockIdx.x * int64_t(blockDim.x) + threadIdx.x; }

__global__ void forward(int64_t n, const float* x, float* y) {
  if (int64_t i = position(); i < n) y[i] = x[i] * sigmoid(x[i]);
}

__global__ void backward(int64_t n, const float* x, const float* dy, float* dx) {
  if (int64_t i = position(); i < n) {
    const float s = sigmoid(x[i]);
    dx[i] = dy[i] * s * (1 + x[i] * (1 - s));
  }
}
