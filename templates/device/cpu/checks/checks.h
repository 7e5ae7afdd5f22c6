// What a checked image calls before each access to memory.
#pragma once

#include "../memory.h"

#pragma GCC visibility push(hidden)

namespace gpu_build {

// The backend uses the same numbers: see backends/cpu/passes/checks.py.
enum Manner : unsigned {
  reads = 1,
  writes = 2,
  is_atomic = 4,
  is_volatile = 8,
  is_copy = 16,  // of a struct or a part of one, which may be padding
  // What the kernel does with the value that it reads.
  decides = 32,     // it may branch on it, as on a lock or a flag
  puts_back = 64,   // with some bits replaced, which is how a bit-field is set
};

struct Access {
  uintptr_t address;
  size_t size;
  unsigned manner;
};

struct History;

// Memory whose bounds are known.
struct Region {
  Extent extent;
  size_t reach;      // how much lies there, where that is more than the launch may use
  History* history;  // of each byte, if it is shared memory
};

// races.cpp
History* new_history(size_t bytes);
void check_shared(const Region& region, const Access& access);
void note_unshared(const Access& access);

}  // namespace gpu_build

#pragma GCC visibility pop
