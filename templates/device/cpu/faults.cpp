// Ends a launch with a message. The first fault is the one that is reported.
#include <stdarg.h>
#include <stdio.h>

#include "state.h"

namespace gpu_build {

void fail_launch(Launch& launch, const char* format, ...) {
  if (__atomic_exchange_n(&launch.has_failed, 1, __ATOMIC_ACQ_REL)) return;
  va_list values;
  va_start(values, format);
  vsnprintf(launch.request->message, message_size, format, values);
  va_end(values);
}

void fail(const char* format, ...) {
  if constexpr (is_checked) report_unwritten_read();  // which is the likelier cause
  char fault[message_size / 2];
  va_list values;
  va_start(values, format);
  vsnprintf(fault, sizeof fault, format, values);
  va_end(values);
  const Thread& thread = *worker.current;
  const char* place = is_checked ? thread.place : nullptr;
  fail_launch(*worker.launch, "%s%s%s; in block (%u, %u, %u), thread (%u, %u, %u)", place ? place : "",
              place ? ": " : "", fault, worker.block.x, worker.block.y, worker.block.z, thread.index.x, thread.index.y,
              thread.index.z);
  go_home();
}

}  // namespace gpu_build
