#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

// In a .hip file a warp is the whole wavefront, and vectors have HIP's operators.
__global__ void wavefront(const float2* in, __half* out, unsigned long long* lanes) {
  out[threadIdx.x] = __float2half((in[threadIdx.x] * 2.0f).y);
  lanes[threadIdx.x] = __popcll(__ballot(1)) + warpSize;
}
