// Holds each access to the array or variable that its pointer came from.
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "checks.h"

namespace gpu_build {
namespace {

// Where a pointer came from, if not from the kernel's parameter of that index.
constexpr int from_variable = -1;
constexpr int from_elsewhere = -2;
constexpr uintptr_t largest_page = 64 << 10;
constexpr uintptr_t smallest_page = 4 << 10;

struct Regions {
  Region* first;
  unsigned count;

  Region* begin() const { return first; }
  Region* end() const { return first + count; }
};

thread_local Regions regions;
thread_local uintptr_t mapped_pages[64];  // those that were looked at last

void add_region(const Extent& extent, size_t reach, bool is_shared) {
  History* history = is_shared ? new_history(extent.size) : nullptr;
  void* grown = realloc(regions.first, (regions.count + 1) * sizeof(Region));
  if (grown) regions.first = static_cast<Region*>(grown);
  if (grown && (history || !is_shared)) {
    regions.first[regions.count++] = {extent, reach, history};
  } else {
    free(history);
    fail_launch(*worker.launch, "there is no memory for the checks");
  }
}

const char* verb(const Access& access) {
  if (access.manner & is_atomic) return "an atomic access";
  return access.manner & writes ? "a write" : "a read";
}

bool holds(const Extent& extent, const Access& access) {
  uintptr_t offset = access.address - extent.address;
  return offset <= extent.size && access.size <= extent.size - offset;
}

[[noreturn]] void fail_outside(const Extent& extent, const Access& access) {
  fail("%s of %zu bytes at byte %td is outside %s, which has %zu bytes", verb(access), access.size,
       ptrdiff_t(access.address - extent.start()), extent.name, extent.size);
}

[[noreturn]] void fail_misaligned(const Extent& extent, const Access& access, unsigned alignment) {
  fail("%s at byte %td of %s is misaligned: its address must be a multiple of %u", verb(access),
       ptrdiff_t(access.address - extent.start()), extent.name, alignment);
}

// The access must lie in one of the regions that `is_meant` picks. Gives null if it picks none.
template <class Test> const Region* demand(const Access& access, Test is_meant) {
  const Region* missed = nullptr;
  const Region* read_only = nullptr;
  for (const Region& region : regions) {
    if (!is_meant(region)) continue;
    if (!holds(region.extent, access)) missed = missed ? missed : &region;
    else if (access.manner & writes && !region.extent.is_writable) read_only = &region;
    else return &region;
  }
  if (read_only) fail("%s to %s, whose array is read-only", verb(access), read_only->extent.name);
  if (missed) fail_outside(missed->extent, access);
  return nullptr;
}

// For a pointer that has been through memory or through an integer, so that only its value is known.
const Region* guess_region(const Access& access, uintptr_t base) {
  auto starts_there = [&](const Region& each) { return each.extent.start() == base; };
  auto borders = [&](const Region& each) { return starts_there(each) || each.extent.address + each.extent.size == base; };
  for (const Region& region : regions) {
    if (starts_there(region)) return demand(access, borders);
  }
  return demand(access, [&](const Region& each) {
    bool has_base = base - each.extent.address < each.reach;
    return has_base || access.address - each.extent.address < each.reach;
  });
}

const Region* find_region(const Access& access, uintptr_t base, int origin) {
  if (origin == from_elsewhere) return guess_region(access, base);
  return demand(access, [&](const Region& each) {
    return each.extent.parameter == origin && each.extent.start() == base;
  });
}

// Nothing else is known of a plain address, or of one that an array holds.
void demand_mapped(const Access& access, uintptr_t address) {
  uintptr_t page = address / smallest_page;
  uintptr_t& known = mapped_pages[page % 64];
  if (known == page && page) return;
  // msync takes only the start of a page, and the system's pages may be of any of these sizes.
  for (uintptr_t size = smallest_page; size <= largest_page && page; size *= 4) {
    if (msync(reinterpret_cast<void*>(address & -size), 1, MS_ASYNC) == 0) {
      known = page;
      return;
    }
    if (errno != EINVAL) break;
  }
  fail("%s of %zu bytes at address 0x%zx, where there is no memory", verb(access), access.size, access.address);
}

}  // namespace

void start_checks() {
  const Request& request = *worker.launch->request;
  for (unsigned index = 0; index < request.extent_count; index++) {
    add_region(request.extents[index], request.extents[index].size, false);
  }
  visit_memory(*request.kernel, [](Space space, const Extent& whole) {
    Extent usable = whole;
    usable.parameter = from_variable;
    if (space == Space::dynamic_shared) usable.size = worker.launch->request->dynamic_shared;
    add_region(usable, whole.size, space != Space::variable);
  });
  for (uintptr_t& page : mapped_pages) page = 0;
}

void end_checks() {
  for (const Region& region : regions) free(region.history);
  free(regions.first);
  regions = {};
}

// `base` is the pointer from which the address was worked out.
extern "C" void gpu_build_check(uintptr_t address, size_t size, unsigned manner, unsigned alignment, uintptr_t base,
                                int origin, const char* place) {
  if (size == 0) return;
  worker.current->place = place;
  Access access{address, size, manner};
  const Region* region = find_region(access, base, origin);
  if (!region) {
    demand_mapped(access, address);
    demand_mapped(access, address + size - 1);
  }
  if (address % alignment && region) {
    fail_misaligned(region->extent, access, alignment);
  } else if (address % alignment) {
    fail("%s at address 0x%zx is misaligned: it must be a multiple of %u", verb(access), address, alignment);
  }
  if (region && region->history) check_shared(*region, access);
  else note_unshared(access);
}

extern "C" void gpu_build_check_local(uintptr_t address, size_t size, unsigned manner, unsigned alignment,
                                      uintptr_t base, size_t local_size, const char* place) {
  Extent local{base, local_size, "a local variable"};
  Access access{address, size, manner};
  // A GPU's compiler aligns the variable itself as it needs.
  bool is_aligned = (address - base) % alignment == 0;
  if (size == 0 || (holds(local, access) && is_aligned)) return;
  worker.current->place = place;
  if (holds(local, access)) fail_misaligned(local, access, alignment);
  fail_outside(local, access);
}

// Before a barrier, a warp function or a trap.
extern "C" void gpu_build_note_place(const char* place) { worker.current->place = place; }

extern "C" [[gnu::visibility("default")]] const bool gpu_build_is_checked = true;

}  // namespace gpu_build
