#include <cstdio>
#include <cstdlib>

__device__ int main(int argc, char** argv, char** envp) {
  for (int i = 1; i < argc; ++i) fprintf(stderr, "%s\n", argv[i]);
  for (; *envp; ++envp)
    if ((*envp)[0] == 'E' && (*envp)[1] == 'C' && (*envp)[2] == 'H' && (*envp)[3] == 'O') puts(*envp);
  std::printf("thread %d of %d\n", blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
  if (argc == 1) exit(3);
  return 255;
}
