// The functions that a compiler calls by itself. With these here, the launcher needs no C library,
// so one file serves glibc and musl of every age.
#pragma once

#include <stddef.h>

typedef unsigned long long __attribute__((may_alias, aligned(1))) Word;

void* memcpy(void* restrict target, const void* restrict source, size_t size) {
  char* to = target;
  const char* from = source;
  size_t done = 0;
  for (; done + sizeof(Word) <= size; done += sizeof(Word)) *(Word*)(to + done) = *(const Word*)(from + done);
  for (; done < size; ++done) to[done] = from[done];
  return target;
}

void* memset(void* target, int value, size_t size) {
  char* to = target;
  const Word word = (unsigned char)value * 0x0101010101010101ULL;
  size_t done = 0;
  for (; done + sizeof(Word) <= size; done += sizeof(Word)) *(Word*)(to + done) = word;
  for (; done < size; ++done) to[done] = (char)value;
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
