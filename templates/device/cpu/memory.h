// The variables that a kernel reaches, as its list_memory tells them.
#pragma once

#include "state.h"

#pragma GCC visibility push(hidden)

namespace gpu_build {

// The backend uses the same numbers: see backends/cpu/passes/descriptors.py.
enum class Space : unsigned { variable, shared, dynamic_shared };

using Visitor = void (*)(Space space, const Extent& extent);

// Shared memory has another address in each worker.
void visit_memory(const Kernel& kernel, Visitor visitor);

}  // namespace gpu_build

#pragma GCC visibility pop
