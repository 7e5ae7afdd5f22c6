// Included before the sources of a module with program = true. Sends stdio to the host.
#pragma once

#include <cstdio>
#include <cstdlib>

#include <gpu_build/rpc.h>

namespace gpu::libc {

template <class... Args> __device__ int gpu_build_printf(const char* format, Args... args) {
  return print(format, args...);
}
template <class... Args> __device__ int gpu_build_fprintf(Stream to, const char* format, Args... args) {
  return print(to, format, args...);
}
__device__ inline int gpu_build_puts(const char* line) { return print("%s\n", line); }
__device__ inline int gpu_build_fputs(const char* text, Stream to) { return print(to, "%s", text); }
__device__ inline int gpu_build_fputc(int c, Stream to) { return print(to, "%c", c), (unsigned char)c; }
__device__ inline int gpu_build_putchar(int c) { return gpu_build_fputc(c, out); }
__device__ inline size_t gpu_build_fwrite(const void* data, size_t size, size_t count, Stream to) {
  return write(to, data, size * count), count;
}
__device__ inline int gpu_build_fflush(Stream) { return 0; }  // the host flushes every write
__device__ inline void gpu_build_exit(int status) { exit(status); }

__device__ inline int gpu_build_run(int (*main)(), int, char**, char**) { return main(); }
__device__ inline int gpu_build_run(int (*main)(int, char**), int argc, char** argv, char**) {
  return main(argc, argv);
}
__device__ inline int gpu_build_run(int (*main)(int, char**, char**), int argc, char** argv, char** envp) {
  return main(argc, argv, envp);
}
// The first status other than 0 is the program's.
__device__ inline void gpu_build_report(int* status, int result) {
  if (result) atomicCAS(status, 0, result);
}

}  // namespace gpu::libc

using namespace gpu::libc;
namespace std { using namespace gpu::libc; }
namespace gpu { using libc::gpu_build_exit; }

// These macros expand where the user's own may have taken any plain name.
using gpu_build_stream = gpu::Stream;
#undef stdout
#undef stderr
#define stdout ((gpu_build_stream)1)
#define stderr ((gpu_build_stream)2)
#define printf gpu_build_printf
#define fprintf gpu_build_fprintf
#define puts gpu_build_puts
#define fputs gpu_build_fputs
#define fputc gpu_build_fputc
#define putchar gpu_build_putchar
#define fwrite gpu_build_fwrite
#define fflush gpu_build_fflush
#define exit gpu_build_exit
// No compiler lets a device function be called main.
#define main gpu_build_main

// Appended to the source that defines main.
#define GPU_BUILD_PROGRAM_START                                                                  \
  extern "C" __global__ void gpu_build_start(int gpu_build_argc, char** gpu_build_argv,          \
                                             char** gpu_build_envp, int* gpu_build_status) {     \
    gpu_build_report(gpu_build_status,                                                           \
                     gpu_build_run(main, gpu_build_argc, gpu_build_argv, gpu_build_envp));       \
  }
