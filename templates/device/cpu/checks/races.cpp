// Finds races in shared memory, and reads of what no thread has written.
//
// Two accesses race if they are of different threads, one writes, and nothing puts them in order.
// So a race is found whichever of the two happened to come first here.
#include <stdlib.h>
#include <string.h>

#include "checks.h"

namespace gpu_build {

struct Event {
  uint64_t time : 48;  // counts a worker's accesses
  uint64_t rank : 10;
  uint64_t manner : 5;
  uint64_t is_agreed : 1;  // several threads wrote the same value, so their order does not matter
  const char* place;
};

struct History {
  Event write;
  // An atomic access is in order with earlier ones that it knows nothing of. These are what it hides.
  Event last_plain_write;
  Event earlier_atomic_write;  // of another thread
  Event read;
  Event earlier_read;  // of another thread, and if possible of another warp
};

namespace {

constexpr unsigned is_synchronising = is_atomic | is_volatile;
constexpr unsigned of_an_event = reads | writes | is_synchronising | is_copy;
constexpr size_t largest_agreed_write = 64;
constexpr size_t largest_padding = 15;
// A kernel that runs on with a value that nobody wrote is stopped after this many accesses.
constexpr uint64_t accesses_after_a_bad_read = 1 << 20;

// Where and when something happened that is a fault only if nothing else turns out to explain it.
struct Suspicion {
  const Region* region;
  size_t offset;
  Event event;
};

struct Clocks {
  uint64_t now;
  uint64_t block_start;
  uint64_t last_barrier;
  uint64_t last_release;                   // any thread's atomic or volatile write
  uint64_t released[max_threads];          // up to when each thread's accesses are handed on by one
  uint64_t acquired[max_threads];          // the latest such write that each has read
  uint64_t warp_met[max_warps];            // all of its lanes
  uint64_t known[max_threads][warp_size];  // what each knows of the lanes of its warp
};

thread_local Clocks clocks;
thread_local Suspicion unwritten_read;  // a later write would show it to be a race
thread_local Suspicion second_write;    // harmless if it changes nothing
thread_local char overwritten[largest_agreed_write];
thread_local size_t overwritten_size;

uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }
bool is_in_this_block(const Event& event) { return event.time > clocks.block_start; }
bool is_same_warp(const Event& a, const Event& b) { return a.rank / warp_size == b.rank / warp_size; }

bool is_ordered(const Event& first, const Event& second) {
  if (first.time <= clocks.last_barrier || first.rank == second.rank) return true;
  if (first.manner & is_synchronising && second.manner & is_synchronising) return true;
  // A lock or a flag.
  if (clocks.released[first.rank] >= first.time && clocks.acquired[second.rank] >= first.time) return true;
  if (!is_same_warp(first, second)) return false;
  if ((first.manner | second.manner) & is_volatile) return true;  // lanes take those in step
  return first.time <= clocks.warp_met[first.rank / warp_size] ||
         first.time <= clocks.known[second.rank][first.rank % warp_size];
}

const char* noun(const Event& event) {
  if (event.manner & is_atomic) return "atomic access";
  return event.manner & writes ? "write" : "read";
}

[[noreturn]] void fail_race(const Region& region, size_t offset, const Event& first, unsigned manner) {
  unwritten_read = {};
  const Triple& other = worker.threads[first.rank].index;
  fail("a race on byte %zu of %s: no barrier lies between this %s and the %s of thread (%u, %u, %u) at %s", offset,
       region.extent.name, noun({.manner = manner}), noun(first), other.x, other.y, other.z, first.place);
}

bool is_any_written(const Region& region, size_t from, size_t to) {
  for (size_t offset = from; offset < to && offset < region.extent.size; offset++) {
    if (is_in_this_block(region.history[offset].write)) return true;
  }
  return false;
}

void check_written(const Region& region, size_t offset, size_t size, const Event& event) {
  if (unwritten_read.region) return;
  if (event.manner & is_copy) {  // padding follows a field
    size_t from = offset > largest_padding ? offset - largest_padding : 0;
    bool may_be_padding = size <= largest_padding;
    if (!is_any_written(region, may_be_padding ? from : offset, offset + size)) unwritten_read = {&region, offset, event};
    return;
  }
  for (size_t end = offset + size; offset < end; offset++) {
    if (is_in_this_block(region.history[offset].write)) continue;
    unwritten_read = {&region, offset, event};
    return;
  }
}

void check_hidden_writes(const Region& region, size_t offset, const Event& event) {
  const History& history = region.history[offset];
  if (!(history.write.manner & is_atomic)) return;
  const Event& plain = history.last_plain_write;
  if (!is_ordered(plain, event) && !plain.is_agreed) fail_race(region, offset, plain, event.manner);
  const Event& atomic = history.earlier_atomic_write;
  if (!is_ordered(atomic, event)) fail_race(region, offset, atomic, event.manner);
}

void check_read(const Region& region, size_t offset, const Event& event, bool may_acquire) {
  History& history = region.history[offset];
  const Event& write = history.write;
  if (!is_ordered(write, event) && !write.is_agreed) fail_race(region, offset, write, event.manner);
  check_hidden_writes(region, offset, event);
  uint64_t& acquired = clocks.acquired[event.rank];
  if (may_acquire && write.manner & is_synchronising && write.time > acquired) acquired = write.time;
  if (event.manner & writes) return;  // and is remembered as a write
  if (history.read.rank != event.rank) {
    bool has_other_warp = history.earlier_read.time > clocks.last_barrier && !is_same_warp(history.earlier_read, event);
    if (!has_other_warp || !is_same_warp(history.read, event)) history.earlier_read = history.read;
  }
  history.read = event;
}

void check_write(const Region& region, size_t offset, Event event, bool may_agree) {
  History& history = region.history[offset];
  check_hidden_writes(region, offset, event);
  if (!is_ordered(history.write, event)) {
    if (!may_agree || history.write.manner & is_atomic) fail_race(region, offset, history.write, event.manner);
    if (!second_write.region) second_write = {&region, offset, history.write};
    event.is_agreed = true;
  } else if (!is_ordered(history.read, event)) {
    fail_race(region, offset, history.read, event.manner);
  } else if (!is_ordered(history.earlier_read, event)) {
    fail_race(region, offset, history.earlier_read, event.manner);
  }
  if (!(history.write.manner & is_atomic)) {
    history.last_plain_write = history.write;
    history.earlier_atomic_write = {};
  } else if (history.write.rank != event.rank) {
    history.earlier_atomic_write = history.write;
  }
  history.write = event;
}

// A count or a sum that no branch depends on puts nothing in order.
bool may_acquire(const Access& access) { return access.manner & is_synchronising && access.manner & decides; }

// It also hands on what the thread knows of the other lanes of its warp.
void note_release(const Access& access) {
  if (!(access.manner & is_synchronising && access.manner & writes)) return;
  unsigned rank = worker.current->rank;
  uint64_t* released = &clocks.released[rank - rank % warp_size];
  for (unsigned lane = 0; lane < warp_size; lane++) {
    released[lane] = later(released[lane], later(clocks.warp_met[rank / warp_size], clocks.known[rank][lane]));
  }
  clocks.last_release = clocks.now;
  clocks.released[rank] = clocks.now;
}

// What one of these lanes has acquired, all have.
void share_acquired(unsigned warp, unsigned lanes) {
  uint64_t* acquired = &clocks.acquired[warp * warp_size];
  uint64_t latest = 0;
  for (unsigned rest = lanes; rest; rest &= rest - 1) latest = later(latest, acquired[__builtin_ctz(rest)]);
  for (unsigned rest = lanes; rest; rest &= rest - 1) acquired[__builtin_ctz(rest)] = latest;
}

}  // namespace

History* new_history(size_t bytes) { return static_cast<History*>(calloc(bytes + 1, sizeof(History))); }

void check_new_block() {
  clocks.block_start = clocks.now;
  clocks.last_barrier = clocks.now;
  unwritten_read = {};
  second_write = {};
}

void report_unwritten_read() {
  Suspicion found = unwritten_read;
  if (!found.region) return;
  unwritten_read = {};
  worker.current = &worker.threads[found.event.rank];
  worker.current->place = found.event.place;
  fail("a read of byte %zu of %s, which no thread of the block has written", found.offset, found.region->extent.name);
}

void order_block() {
  report_unwritten_read();
  clocks.last_barrier = clocks.now;
}

void order_lanes(unsigned warp, unsigned lanes) {
  share_acquired(warp, lanes);
  if (lanes == ~0u) {
    clocks.warp_met[warp] = clocks.now;
    return;
  }
  auto* known = &clocks.known[warp * warp_size];
  for (unsigned about = 0; about < warp_size; about++) {
    uint64_t latest = lanes >> about & 1 ? clocks.now : 0;
    for (unsigned rest = lanes; rest && latest != clocks.now; rest &= rest - 1) {
      uint64_t own = known[__builtin_ctz(rest)][about];
      if (own > latest) latest = own;
    }
    for (unsigned rest = lanes; rest; rest &= rest - 1) known[__builtin_ctz(rest)][about] = latest;
  }
}

void check_shared(const Region& region, const Access& access) {
  const Thread& self = *worker.current;
  Event event{.time = ++clocks.now, .rank = self.rank, .manner = access.manner & of_an_event, .place = self.place};
  size_t start = access.address - region.extent.address;
  if (unwritten_read.region && clocks.now - unwritten_read.event.time > accesses_after_a_bad_read) {
    report_unwritten_read();
  }
  if (access.manner & reads) {
    if (!(access.manner & puts_back)) check_written(region, start, access.size, event);
    for (size_t offset = start; offset < start + access.size; offset++) {
      check_read(region, offset, event, may_acquire(access));
    }
  }
  if (access.manner & writes) {
    bool may_agree = !(access.manner & is_atomic) && access.size <= largest_agreed_write;
    for (size_t offset = start; offset < start + access.size; offset++) check_write(region, offset, event, may_agree);
  }
  if (second_write.region) {
    overwritten_size = start + access.size - second_write.offset;
    memcpy(overwritten, reinterpret_cast<char*>(region.extent.address) + second_write.offset, overwritten_size);
  }
  note_release(access);
}

// A flag or a lock in global memory orders shared memory too. Which write a read has seen is not known.
void note_unshared(const Access& access) {
  if (!(access.manner & is_synchronising)) return;
  clocks.now++;
  if (may_acquire(access)) clocks.acquired[worker.current->rank] = clocks.last_release;
  note_release(access);
}

// After each plain write.
extern "C" void gpu_build_check_stored() {
  const Region* region = second_write.region;
  if (!region) return;
  second_write.region = nullptr;
  const char* now = reinterpret_cast<char*>(region->extent.address) + second_write.offset;
  if (memcmp(now, overwritten, overwritten_size)) fail_race(*region, second_write.offset, second_write.event, writes);
}

}  // namespace gpu_build
