// Correct kernels whose threads depend on each other.
#include <cooperative_groups.h>

#define KERNEL extern "C" __global__ void

KERNEL tree_sum(const int* in, int* out) {
  extern __shared__ int partial[];
  partial[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  for (unsigned step = blockDim.x / 2; step; step /= 2) {
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

// The last warp relies on taking volatile accesses in step.
KERNEL volatile_sum(const int* in, int* out) {
  __shared__ int partial[64];
  partial[threadIdx.x] = in[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  if (threadIdx.x < 32) {
    volatile int* lanes = partial;
    for (int step = 32; step; step /= 2) lanes[threadIdx.x] += lanes[threadIdx.x + step];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

KERNEL syncwarp_sum(const int* in, int* out) {
  __shared__ int partial[64];
  int own = in[blockIdx.x * 64 + threadIdx.x];
  partial[threadIdx.x] = own;
  __syncthreads();
  for (unsigned step = 32; step && threadIdx.x < step; step /= 2) {
    own += partial[threadIdx.x + step];
    partial[threadIdx.x] = own;
    __syncwarp(0xffffffffu >> (32 - step));
  }
  if (threadIdx.x == 0) out[blockIdx.x] = own;
}

KERNEL shuffle_sum(const int* in, int* out) {
  int own = in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int step = 16; step; step /= 2) own += __shfl_down_sync(~0u, own, step);
  if (threadIdx.x % 32 == 0) atomicAdd(out + blockIdx.x, own);
}

KERNEL locked_sum(const int* in, int* out) {
  __shared__ int lock;
  __shared__ int total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1)) {}
  __threadfence_block();
  total += in[blockIdx.x * blockDim.x + threadIdx.x];
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  out[blockIdx.x] = total;
}

KERNEL histogram(const unsigned char* in, int count, int* out) {
  __shared__ int bins[256];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) bins[bin] = 0;
  __syncthreads();
  for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) {
    atomicAdd(&bins[in[at]], 1);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&out[bin], bins[bin]);
}

KERNEL product(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ out, int size) {
  __shared__ float rows[16][16];
  __shared__ float columns[16][16];
  int row = blockIdx.y * 16 + threadIdx.y;
  int column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < size; start += 16) {
    rows[threadIdx.y][threadIdx.x] = a[row * size + start + threadIdx.x];
    columns[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * size + column];
    __syncthreads();
    for (int at = 0; at < 16; at++) sum += rows[threadIdx.y][at] * columns[at][threadIdx.x];
    __syncthreads();
  }
  out[row * size + column] = sum;
}

// Threads that have ended do not hold a barrier up.
KERNEL count_the_rest(int* out, int leaving) {
  if (threadIdx.x < leaving) return;
  out[threadIdx.x] = __syncthreads_count(threadIdx.x % 2);
}

// Many threads may write one value.
KERNEL any_negative(const int* in, int* out) {
  __shared__ int found;
  found = 0;
  __syncthreads();
  if (in[threadIdx.x] < 0) found = 1;
  __syncthreads();
  *out = found;
}

// The first warp waits for the last one.
KERNEL hand_over(int* out) {
  __shared__ int message;
  __shared__ volatile int is_ready;
  if (threadIdx.x == 0) is_ready = 0;
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) {
    message = 42;
    __threadfence_block();
    is_ready = 1;
  }
  if (threadIdx.x == 0) {
    while (!is_ready) {}
    __threadfence_block();
    *out = message;
  }
}

// Every block waits for all the others, as it may while they all fit on the device.
KERNEL meet(int* arrived, int* out) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) {}
    out[blockIdx.x] = *(volatile int*)arrived;
  }
}

KERNEL rotate_grid(int* values, int rounds) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  if (rounds == 0) values[0] = grid.is_valid();
  for (int round = 0; round < rounds; round++) {
    int next = values[(grid.thread_rank() + blockDim.x) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
    grid.sync();
  }
}

KERNEL active_lanes(unsigned* out) {
  if (threadIdx.x % 3 == 0) out[threadIdx.x] = __ballot_sync(0x49249249, true) & __activemask();
}

struct Padded {
  char tag;
  double value;
};

KERNEL reverse_structs(double* out) {
  __shared__ Padded items[32];
  __shared__ Padded copies[32];
  items[threadIdx.x].tag = 1;
  items[threadIdx.x].value = threadIdx.x;
  __syncthreads();
  Padded other = items[31 - threadIdx.x];
  other.tag++;
  copies[threadIdx.x] = other;
  __syncthreads();
  out[threadIdx.x] = copies[threadIdx.x].value + copies[threadIdx.x].tag;
}

KERNEL swap_buffers(int* out, int rounds) {
  __shared__ int first[32];
  __shared__ int second[32];
  int* from = first;
  int* to = second;
  from[threadIdx.x] = threadIdx.x;
  for (int round = 0; round < rounds; round++) {
    __syncthreads();
    to[threadIdx.x] = from[(threadIdx.x + 1) % 32];
    int* other = from;
    from = to;
    to = other;
  }
  out[threadIdx.x] = from[threadIdx.x];
}

// In these, lanes part and meet again with nothing but volatile accesses.
KERNEL rejoin_after_a_branch(const int* in, int* out) {
  __shared__ volatile int lanes[64];
  const int own = threadIdx.x;
  lanes[own] = in[own];
  for (int step = 16; step; step /= 2) {
    if (own % 32 < step) lanes[own] += lanes[own + step];
  }
  out[own] = lanes[own & 32];
}

KERNEL rejoin_after_a_loop(const int* in, int* out) {
  __shared__ volatile int lanes[64];
  const int own = threadIdx.x;
  lanes[own] = 0;
#pragma unroll 1
  for (int round = 0; round < (in[own] & 7); round++) lanes[own] += 2;
  out[own] = lanes[own ^ 1];
}

__device__ int read_lane(volatile int* lanes, int lane) { return lanes[lane]; }
__device__ void write_lane(volatile int* lanes, int lane, int value) { lanes[lane] = value; }

KERNEL rejoin_in_each_round(const int* in, int* out) {
  __shared__ int news[2];
  const int own = threadIdx.x;
  int sum = 0;
  int rounds = 0;
  while (rounds < 64) {
    const int round = rounds++;
    if (round % 2) sum += read_lane(news, own / 32);
    if (2 * (own % 32) != round) continue;
    write_lane(news, own / 32, in[own]);
  }
  out[own] = sum;
}

KERNEL rejoin_after_shuffles(const int* in, int* out) {
  __shared__ volatile int sums[2];
  const int own = threadIdx.x;
  if (own % 32 < 16) {
    int sum = in[own] + in[own + 16];
    for (int step = 8; step; step /= 2) sum += __shfl_xor_sync(0xffff, sum, step);
    sums[own / 32] = sum;
  }
  out[own] = sums[own / 32];
}

KERNEL count_active_lanes(int* out) {
  if (threadIdx.x % 4 == 0) out[threadIdx.x] = __popc(__activemask());
  out[32 + threadIdx.x] = __popc(__activemask());
}

// The loop from CUDA's guide, whose first read is a plain one.
__device__ void add_by_swapping(float* total, float value) {
  int* word = reinterpret_cast<int*>(total);
  int found = *word;
  int expected;
  do {
    expected = found;
    found = atomicCAS(word, expected, __float_as_int(__int_as_float(expected) + value));
  } while (found != expected);
}

KERNEL swapped_sum(const int* in, int* out) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  add_by_swapping(&total, in[blockIdx.x * blockDim.x + threadIdx.x]);
  __syncthreads();
  out[blockIdx.x] = total;
}

// The last thread to come has the sum, and resets the count.
KERNEL last_comers_sum(const int* in, int* out) {
  __shared__ int total;
  __shared__ int arrived;
  if (threadIdx.x == 0) total = arrived = 0;
  __syncthreads();
  atomicAdd(&total, in[blockIdx.x * blockDim.x + threadIdx.x]);
  __threadfence_block();
  if (atomicAdd(&arrived, 1) == blockDim.x - 1) {
    __threadfence_block();
    out[blockIdx.x] = total;
    arrived = 0;
  }
}

// One lane takes the lock for its warp.
KERNEL warp_locked_sum(const int* in, int* out) {
  __shared__ int lock;
  __shared__ int sums[32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) sums[lane] = lock = 0;
  __syncthreads();
  if (lane == 0) while (atomicCAS(&lock, 0, 1)) {}
  __threadfence_block();
  __syncwarp();
  sums[lane] += in[blockIdx.x * blockDim.x + threadIdx.x];
  __syncwarp();
  __threadfence_block();
  if (lane == 0) atomicExch(&lock, 0);
  __syncthreads();
  if (threadIdx.x < 32) atomicAdd(out + blockIdx.x, sums[lane]);
}

// A warp learns through memory that it is the last.
KERNEL last_warps_sum(const int* in, int* out) {
  __shared__ int values[128];
  __shared__ int arrived;
  __shared__ bool is_last[4];
  if (threadIdx.x == 0) arrived = 0;
  __syncthreads();
  values[threadIdx.x] = in[blockIdx.x * 128 + threadIdx.x];
  __syncwarp();
  __threadfence_block();
  if (threadIdx.x % 32 == 0) is_last[threadIdx.x / 32] = atomicAdd(&arrived, 1) == 3;
  __threadfence_block();
  __syncwarp();
  if (!is_last[threadIdx.x / 32]) return;
  for (int at = threadIdx.x % 32; at < 128; at += 32) atomicAdd(out + blockIdx.x, values[at]);
}

KERNEL bit_field_sum(const int* in, int* out) {
  struct Packed { int value : 12; unsigned is_used : 1; };
  __shared__ Packed values[64];
  values[threadIdx.x].value = in[blockIdx.x * 64 + threadIdx.x];
  values[threadIdx.x].is_used = 1;
  __syncthreads();
  atomicAdd(out + blockIdx.x, values[63 - threadIdx.x].value * int(values[0].is_used));
}

// Neither memcpy nor a packed struct asks for any alignment.
KERNEL unaligned_sum(const int* in, int* out) {
  struct __attribute__((packed)) Record { char mark; int values[2]; };
  __shared__ char bytes[64 * 5 + 1];
  __shared__ Record records[64];
  const int own = threadIdx.x;
  memcpy(&bytes[1 + 5 * own], &in[blockIdx.x * 64 + own], sizeof(int));
  __syncthreads();
  int value;
  memcpy(&value, &bytes[1 + 5 * (63 - own)], sizeof(int));
  records[own].values[own % 2] = value;
  __syncthreads();
  atomicAdd(out + blockIdx.x, records[own ^ 2].values[own % 2]);
}

// Each warp's first lane takes the next 32 items for all.
KERNEL take_in_turns(int* next, int* hits, int count) {
  __shared__ volatile int firsts[2];
  while (true) {
    if (threadIdx.x % 32 == 0) firsts[threadIdx.x / 32] = atomicAdd(next, 32);
    const int item = firsts[threadIdx.x / 32] + threadIdx.x % 32;
    if (item >= count) return;
    hits[item]++;
  }
}

// A struct of bytes asks for no alignment, wherever it is copied to.
KERNEL bytewise_sum(const int* in, int* out) {
  struct Bytes { unsigned char each[4]; };
  __shared__ unsigned char bytes[64 * 4 + 1];
  const int own = threadIdx.x;
  memcpy(&bytes[1 + 4 * own], &in[blockIdx.x * 64 + own], sizeof(int));
  __syncthreads();
  union { Bytes apart; int whole; } value;
  value.apart = *reinterpret_cast<Bytes*>(&bytes[1 + 4 * (63 - own)]);
  atomicAdd(out + blockIdx.x, value.whole);
}

// Clang copies both of these from constants that hold addresses in shared memory.
KERNEL double_buffered_sum(const int* in, int* out) {
  struct View { int* values; int count; };
  __shared__ int even[64];
  extern __shared__ int odd[];
  int* buffers[2] = {even, odd};
  View first{even, 64};
  const int own = threadIdx.x;
  first.values[own] = in[blockIdx.x * first.count + own];
  for (int round = 0; round < 6; round++) {
    __syncthreads();
    const int* from = buffers[round % 2];
    buffers[1 - round % 2][own] = from[own] + from[own ^ 1 << round];
  }
  if (own == 0) out[blockIdx.x] = even[0];
}
