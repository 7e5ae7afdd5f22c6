// A launch on the target `cpu`, whose image is its own driver. It runs without the GIL.
#pragma once

#include "driver.h"

enum { MESSAGE_SIZE = 2048 };

// The Request of device/cpu/state.h. Only a checked image has extents, and it takes no fast path.
typedef struct {
  uint64_t kernel;
  void** arguments;
  const void* extents;
  unsigned extent_count;
  unsigned grid[3];
  unsigned block[3];
  unsigned shared;
  unsigned is_cooperative;
  char message[MESSAGE_SIZE];
} Request;

// Returns when the kernel has ended. If it failed, the request has the reason.
static Outcome run_on_cpu(const Calls* calls, const Launch* launch, Request* request) {
  request->kernel = launch->function;
  request->arguments = launch->params;
  request->extents = NULL;
  request->extent_count = 0;
  for (int axis = 0; axis < 3; ++axis) {
    request->grid[axis] = launch->header->grid[axis];
    request->block[axis] = launch->header->block[axis];
  }
  request->shared = launch->header->shared;
  request->is_cooperative = (unsigned)calls->is_cooperative;
  return (Outcome){.is_launched = 1, .later_status = calls->launch_on_cpu(request)};
}
