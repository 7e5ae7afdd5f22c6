// The comment before each kernel lists the pointers that count as written, and then its effects.
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cooperative_groups.h>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#define I threadIdx.x
struct Pair {
  float* in;
  int n;
  float* out;
};
struct Table {
  float* rows[4];
  float* out;
};
struct Nested {
  int n;
  Pair pair;
  const float* scale;
};

// Pointers that are only read.

// out
__global__ void grid_stride(float* in, float* out, long n, long stride) {
  for (long i = blockIdx.x * blockDim.x + I; i < n; i += gridDim.x * blockDim.x) out[i * stride] = in[i];
}
// out
__global__ void walks(float* in, float* out, int n) {
  for (float* end = in + n; in != end;) *out++ = *in++;
}
// out
__global__ void vectors(float* in, float* scale, float* out) {
  float4 x = reinterpret_cast<float4*>(in)[I];
  x.x *= __ldg(scale);
  reinterpret_cast<float4*>(out)[I] = x;
}
// out
__global__ void scatters(long* index, __half* in, __half* out) { out[index[I]] = __hadd(in[I], in[0]); }
// out
__global__ void peels(float* in, float* out) {
  const int head = (16 - uintptr_t(in) % 16) % 16 / 4;
  out[head + I] = in[head + I];
}
// out
__global__ void reduces(float* in, float* out) {
  using Load = cub::BlockLoad<float, 128, 4, cub::BLOCK_LOAD_TRANSPOSE>;
  using Reduce = cub::BlockReduce<float, 128>;
  __shared__ Load::TempStorage loading;
  __shared__ Reduce::TempStorage reducing;
  float own[4];
  Load(loading).Load(in, own);
  atomicAdd(out, Reduce(reducing).Sum(own));
}
// out
__global__ void copies_ahead(float* in, float* out) {
  __shared__ float tile[32];
  __pipeline_memcpy_async(tile + I, in + I, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[I] = tile[31 - I];
}
// out
__global__ void with_math(double* in, double* out, int n) {
  double window[16];
  for (int i = 0; i < n; ++i) window[i] = sin(in[i]) + lgamma(in[i]);
  out[I] = window[I % n];
}
__device__ __noinline__ float* at(const float* p, int i) { return const_cast<float*>(p) + i; }
// out
__global__ void shares_a_helper(float* in, const float* other, float* out) { *at(out, I) = *at(in, I) + *at(other, I); }
__device__ __noinline__ float sum(float* p, int n) { return n > 1 ? sum(p, n / 2) * sum(p + n / 2, n / 2) : *p; }
// out
__global__ void recurses(float* in, float* out, int n) { *out = sum(in, n); }
// p.out
__global__ void in_a_struct(Pair p) { p.out[I] = p.in[p.n]; }
// s.pair.out
__global__ void nested(Nested s) { s.pair.out[I] = s.pair.in[s.n] * *s.scale; }
__device__ __noinline__ void by_value(Pair p) { p.out[I] = p.in[p.n]; }
__device__ __noinline__ void by_address(const Pair& p) { p.out[I] = p.in[p.n]; }
// p.out
__global__ void passes_a_struct(Pair p) { by_value(p); }
// p.out
__global__ void passes_its_address(const __grid_constant__ Pair p) { by_address(p); }
struct Filter {
  float* in;
  float* out;
  float weights[9];
  int n;
};
// f.out
__global__ void reads_any_weight(Filter f) {
  float sum = 0;
  for (int i = 0; i < f.n; ++i) sum += f.weights[i] * f.in[I + i];
  f.out[I] = sum;
}
// t.out
__global__ void reads_any_row(Table t) { t.out[I] = t.rows[I % 4][0]; }
//
__global__ void writes_behind_a_table(float** rows, float* in) { rows[I][0] = in[I]; }
// out
__global__ void may_be_in_place(const float* in, float* out) {
  if (in == out)
    out[I] = 1;
  else
    out[I + 1] = in[I];
}
// out
__global__ void scans(const float* first, float* second, float* out, int n) {
  const float* previous = n % 2 ? first : second;
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    const float x = *(const volatile float*)previous;
    float* current = out + i * i;
    *current = x;
    previous = current;
  }
}
union Either {
  const float* in;
  float* out;
};
// e.out
__global__ void in_a_union(Either e, bool is_output) {
  if (is_output) *e.out = 1;
}

// Pointers that are written, however indirectly.

// a b c d
__global__ void casts_const_away(const float* a, const int* b, const char* c, const char* d, char* in, int n) {
  const_cast<float*>(a)[I] = 1;
  atomicMax(const_cast<int*>(b), n);
  memset(const_cast<char*>(c), 0, n);
  memcpy(const_cast<char*>(d), in, 24);
}
__device__ __noinline__ void fill(float* p, int n) {
  if (n > 1)
    fill(p, n / 2), fill(p + n / 2, n / 2), p[1] = 2;
  else
    *p = 1;
}
// a
__global__ void fills_recursively(const float* a, int n) { fill(const_cast<float*>(a), n); }
// a b
__global__ void swaps(float* a, float* b, float* in, int n) {
  for (int i = 0; i < n; ++i) {
    a[I] = b[I + 1] + in[i];
    float* old = a;
    a = b;
    b = old;
  }
}
// a
__global__ void through_integers(float* a, int shift) { *(float*)(uintptr_t(a) >> shift << shift) = 1; }
// out
__global__ void by_a_difference(const float* first, const float* last, float* out) { out[last - first] = 1; }
// out
__global__ void from_another_base(const char* in, char* out) { const_cast<char*>(in)[out - in + I] = 1; }
// a
__global__ void through_a_shuffle(float* a) { *(float*)__shfl_sync(~0u, (unsigned long long)(a + I), 0) = 1; }
// a
__global__ void through_shared_memory(float* a, float* in) {
  __shared__ float* slots[32];
  slots[I] = a + I;
  __syncthreads();
  *slots[31 - I] = in[I];
}
// a b
__global__ void through_local_memory(float* a, float* b, int n) {
  float* slots[32];
  for (int i = 0; i < n; ++i) slots[i] = i % 3 ? a + i : b;
  *slots[I] = 1;
}
// a table
__global__ void leaks(float* a, const float* b, const float** table) { table[0] = a, table[1] = b; }
// t.rows t.out
__global__ void writes_any_row(Table t) { *t.out = t.rows[I % 4][0]++; }
__device__ __noinline__ void one(float* p) { *p = 1; }
__device__ __noinline__ void two(float* p) { printf("%f", *p); }
// a | prints
__global__ void through_a_function_pointer(float* a, int n) {
  void (*volatile chosen)(float*) = n ? one : two;
  chosen(a);
}
// a
__global__ void on_some_gpus(float* a, float* in) {
#if __CUDA_ARCH__ >= 900
  a[I] = in[I];
#endif
}

// Effects.

__device__ int counter, spare;
__device__ int* state;
__constant__ float gain;
__device__ const float weights[4] = {1, 2, 3, 5};

// | stops
__global__ void asserts(float* in) { assert(in[I] > 0); }
// | stops
__global__ void traps(int n) {
  if (n) __trap();
}
// | prints
__global__ void prints(float* in) { printf("%f\n", in[I]); }
// out
__global__ void syncs_the_grid(float* in, float* out) {
  cooperative_groups::this_grid().sync();
  out[I] = in[I];
}
// out
__global__ void allocates(void** out, int* size) { out[I] = malloc(*size); }
// out | reads_variables
__global__ void reads_a_constant(float* out) { out[I] = gain; }
// out | reads_variables
__global__ void reads_a_variable(float* out) { out[counter] = 1; }
// out
__global__ void reads_tables(float* out) {
  static const float own[4] = {7, 1, 8, 2};
  out[I] = weights[I % 4] + own[I % 4];
}
// out | reads_variables writes_variables
__global__ void draws(int* out) { out[I] = atomicAdd(&counter, 1); }
// | writes_variables
__global__ void resets() { counter = 0; }
// out | reads_variables writes_variables
__global__ void counts_its_calls(int* out) {
  static int calls;
  *out = ++calls;
}
// | reads_variables writes_variables
__global__ void writes_through_a_variable() { state[I] = 1; }
// out | reads_variables writes_variables
__global__ void leaks_a_variable(int** out) { *out = &spare; }
