// Things that nvcc takes and that published kernels lean on. It only has to build.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cufft.h>
#include <inttypes.h>
#include <string.h>

#include <array>
#include <tuple>
#include <utility>

namespace shapes { struct Disc { float radius; }; struct Ring { float inner, outer; }; }
__global__ void area(shapes::Disc disc, float* out) { *out = disc.radius; }
__global__ void area(shapes::Ring ring, float* out) { *out = ring.outer; }

float unannotated(float x) { return sqrt(2) + fabs(1) + fmin(x, 1.0) + pow(x, 2) + pow(2, 3) + min(x, 1.0); }

__global__ void idioms(cufftComplex* z, half* h, __nv_bfloat16* b, std::array<int, 3> sizes) {
  register int count = __ldg((int*)z) + min(sizes[1], threadIdx.x);
  sincos(z->x, &z->x, &z->y);
  atomicAdd(h, __shfl_xor_sync(~0u, *h, 1));
  atomicAdd(b, *b * __nv_bfloat16(2.f));
  const int3 place = {threadIdx.x, 0, 0};
  auto [first, second] = std::make_pair(place.x, std::get<0>(std::make_tuple(1)));
  z[1].x = unannotated(std::min(first, second) + uint_fast32_t(count) + ssize_t(1));
  cooperative_groups::thread_group group = cooperative_groups::this_thread_block();
  group.sync();
}
