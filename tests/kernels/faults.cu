// Kernels with one fault each. A comment names the line that the report must point to.
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void

struct Job {
  int count;
  float* values;
};

__device__ int table[8];
__constant__ float weights[4] = {1, 2, 3, 4};

KERNEL write_past_the_end(float* out, const float* in, int count) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index <= count) out[index] = in[0];  // write_past_the_end
}

KERNEL read_before_the_start(float* out, const float* in) {
  out[threadIdx.x] = in[int(threadIdx.x) - 1];  // read_before_the_start
}

KERNEL walk_past_the_end(float* out, int count) {
  for (float* each = out; each <= out + count; each++) *each = 1;  // walk_past_the_end
}

__device__ __noinline__ void fill(const Job& job) {
  job.values[threadIdx.x] = 1;  // overrun_through_a_struct
}

KERNEL overrun_through_a_struct(Job job) { fill(job); }

KERNEL overrun_shared(int* out) {
  __shared__ int first[32];
  __shared__ int second[32];
  second[threadIdx.x] = 0;
  first[threadIdx.x + 1] = 1;  // overrun_shared
  __syncthreads();
  out[threadIdx.x] = first[1] + second[threadIdx.x];
}

KERNEL overrun_dynamic_shared(int* out) {
  extern __shared__ int room[];
  room[threadIdx.x] = 1;  // overrun_dynamic_shared
  __syncthreads();
  out[threadIdx.x] = room[0];
}

KERNEL overrun_variable() {
  table[threadIdx.x] = 1;  // overrun_variable
}

KERNEL overrun_constant(float* out) {
  out[threadIdx.x] = weights[threadIdx.x];  // overrun_constant
}

KERNEL overrun_local(int* out, int last) {
  int own[4];
  for (int index = 0; index <= last; index++) own[index] = index;  // overrun_local
  *out = own[last / 2];
}

KERNEL overrun_atomically(int* out) {
  atomicAdd(out + threadIdx.x, 1);  // overrun_atomically
}

KERNEL write_anywhere(int* out) {
  *out = 1;  // write_anywhere
}

KERNEL misaligned_vector(float* out, const float* in) {
  float4 four = *reinterpret_cast<const float4*>(in + 1);  // misaligned_vector
  *out = four.x + four.y + four.z + four.w;
}

KERNEL misaligned_word(char* out) {
  *reinterpret_cast<int*>(out + 2) = 1;  // misaligned_word
}

KERNEL misaligned_row(float* out, const float4* in) {
  __shared__ float tile[32][9];
  *reinterpret_cast<float4*>(&tile[threadIdx.x][0]) = in[threadIdx.x];  // misaligned_row
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x][threadIdx.x % 4];
}

KERNEL misaligned_shared_double(double* out) {
  __shared__ float halves[64];
  halves[threadIdx.x] = halves[threadIdx.x + 32] = 0;
  __syncthreads();
  out[threadIdx.x] = *reinterpret_cast<double*>(halves + threadIdx.x);  // misaligned_shared_double
}

KERNEL misaligned_pair(__half2* out) {
  __shared__ __half halves[32];
  halves[threadIdx.x] = __float2half(threadIdx.x);
  __syncthreads();
  out[0] = *reinterpret_cast<__half2*>(&halves[1]);  // misaligned_pair
}

KERNEL misaligned_local(float4* out, int at) {
  float own[8];
  for (int index = 0; index < 8; index++) own[index] = index * at;
  *out = *reinterpret_cast<float4*>(own + at);  // misaligned_local
}

KERNEL read_too_early(int* out) {
  __shared__ int values[64];
  values[threadIdx.x] = threadIdx.x;    // read_too_early
  out[threadIdx.x] = values[63 - threadIdx.x];
}

KERNEL write_too_early(int* out) {
  __shared__ int values[64];
  for (int round = 0; round < 2; round++) {
    values[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] += values[(threadIdx.x + 32) % 64];
  }
}

KERNEL two_writers(int* out) {
  __shared__ int winner;
  winner = threadIdx.x;  // two_writers
  __syncthreads();
  out[threadIdx.x] = winner;
}

KERNEL unsynchronised_lanes(int* out) {
  __shared__ int values[32];
  values[threadIdx.x] = 1;
  __syncwarp();
  for (int step = 16; step; step /= 2) {
    if (threadIdx.x < step) values[threadIdx.x] += values[threadIdx.x + step];  // unsynchronised_lanes
  }
  out[threadIdx.x] = 0;
  if (threadIdx.x == 0) *out = values[0];
}

KERNEL syncwarp_across_warps(int* out) {
  __shared__ int values[64];
  values[threadIdx.x] = threadIdx.x;
  __syncwarp();
  out[threadIdx.x] = values[threadIdx.x ^ 32];
}

KERNEL count_read_too_early(int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, 1);  // count_read_too_early
  out[threadIdx.x] = count;
}

// In these three, an atomic access is no lock or flag, and stands for no barrier.
KERNEL count_before_its_start(int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  atomicAdd(&count, 1);  // count_before_its_start
  __syncthreads();
  out[threadIdx.x] = count;
}

KERNEL count_read_by_the_last_to_add(int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  int place = atomicAdd(&count, 1);
  if (threadIdx.x == 0) out[place] = count;  // count_read_by_the_last_to_add
}

KERNEL read_past_an_atomic(int* out) {
  __shared__ int base;
  if (threadIdx.x == 0) base = 5;
  atomicAdd(out, 1);
  out[1 + threadIdx.x] = base;  // read_past_an_atomic
}

KERNEL read_unwritten(int* out) {
  __shared__ int values[33];
  values[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = values[threadIdx.x + 1];  // read_unwritten
}

KERNEL read_the_last_blocks(int* out) {
  __shared__ int value;
  if (blockIdx.x == 0 && threadIdx.x == 0) value = 1;
  __syncthreads();
  out[threadIdx.x] = value;  // read_the_last_blocks
}

KERNEL add_to_unwritten(int* out) {
  __shared__ int count;
  atomicAdd(&count, 1);  // add_to_unwritten
  __syncthreads();
  out[threadIdx.x] = count;
}

// These three would hang a GPU, or may.
KERNEL lanes_at_two_barriers() {
  if (threadIdx.x < 16) __syncwarp();  // lanes_at_two_barriers
  __syncthreads();
}

KERNEL lanes_with_two_masks() {
  __syncwarp(threadIdx.x < 16 ? 0xffffffff : 0xffff0001);  // lanes_with_two_masks
}

KERNEL lane_outside_its_mask() {
  __syncwarp(0xffff);  // lane_outside_its_mask
}
