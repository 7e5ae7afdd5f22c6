// <execinfo.h> for host code. glibc has it, and the C library that comes with clang does not.
#pragma once

extern "C" {
int backtrace(void**, int);
char** backtrace_symbols(void* const*, int);
void backtrace_symbols_fd(void* const*, int, int);
}
