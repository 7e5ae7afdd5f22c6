#include <stdio.h>
#include <stdlib.h>

__device__ int main(int argc, char** argv, char** envp) {
  if (argc < 2) {
    fputs("usage: gpu-greet NAME...\n", stderr);
    exit(2);
  }
  for (int i = 1; i < argc; ++i) printf("Hello, %s, from the GPU.\n", argv[i]);
  return 0;
}
