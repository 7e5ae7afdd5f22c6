// A finite impulse response filter. Each block stages its part of the signal in shared memory.
constexpr int kMaxRadius = 16;

__constant__ double taps[2 * kMaxRadius + 1];

enum class Edge { zero, repeat };

struct Window {
  int length;
  int radius;
  Edge edge;
};

template <typename T> __device__ T sample(const T* signal, Window window, int i) {
  const bool outside = i < 0 || i >= window.length;
  if (outside && window.edge == Edge::zero) return 0;
  return signal[min(max(i, 0), window.length - 1)];
}

template <typename T, int Block> __global__ void filter(Window window, const T* signal, T* out) {
  __shared__ T tile[Block + 2 * kMaxRadius];
  const int first = blockIdx.x * Block, lane = threadIdx.x;
  for (int i = lane; i < Block + 2 * window.radius; i += Block)
    tile[i] = sample(signal, window, first + i - window.radius);
  __syncthreads();

  T sum = 0;
  for (int i = 0; i <= 2 * window.radius; ++i) sum += T(taps[i]) * tile[lane + i];
  if (first + lane < window.length) out[first + lane] = sum;
}
