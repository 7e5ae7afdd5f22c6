#include <gpu_build/rpc.h>

GPU_HOST_FUNCTION(float, price_of, const char* table, int item);

// Fills the gaps in `prices` by asking Python.
__global__ void fill_gaps(int n, float* prices) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && isnan(prices[i])) {
    prices[i] = price_of("spares", i);
    gpu::print("item %d costs %.2f\n", i, prices[i]);
  }
}
