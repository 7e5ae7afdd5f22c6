// The functions that a compiler calls by itself. With these here, the launcher needs no C library,
// so one file serves glibc and musl of every age.
#pragma once

#include <stddef.h>

void* memcpy(void* restrict target, const void* restrict source, size_t size) {
  char* to = target;
  const char* from = source;
  for (size_t index = 0; index < size; ++index) to[index] = from[index];
  return target;
}

void* memset(void* target, int value, size_t size) {
  char* to = target;
  for (size_t index = 0; index < size; ++index) to[index] = (char)value;
  return target;
}

// A freestanding compiler expands only these spellings in place.
#define memcpy __builtin_memcpy
#define memset __builtin_memset

#ifdef _WIN32
#define EXPORT __declspec(dllexport)

// Windows grows a stack one page at a time, so a function with a large frame has each page touched
// first. The frame's size is in rax, and no register may change.
__asm__(
    ".text\n"
    ".globl ___chkstk_ms\n"
    "___chkstk_ms:\n"
    "  push %rax\n"
    "  push %rcx\n"
    "  mov %rsp, %rcx\n"
    "1:\n"
    "  sub $4096, %rcx\n"
    "  testb $0, (%rcx)\n"
    "  sub $4096, %rax\n"
    "  jg 1b\n"
    "  pop %rcx\n"
    "  pop %rax\n"
    "  ret\n");
#else
#define EXPORT __attribute__((visibility("default")))
#endif
