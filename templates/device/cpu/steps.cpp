// Keeps the lanes of a warp in step at volatile accesses. Those that are furthest behind in the
// source go first, so lanes that have skipped a branch or left a loop wait for the others.
#include "state.h"

namespace gpu_build {
namespace {

constexpr unsigned all_lanes = ~0u;
// The lanes behind may be polling for one that is ahead, so the others wait for only so many rounds.
constexpr unsigned longest_idle_hold = 128;
constexpr unsigned longest_hold = 1 << 16;

// Negative if `a` is behind `b`, and zero if they are together.
int compare(const Position& a, const Position& b) {
  for (unsigned depth = 0; depth <= a.depth && depth <= b.depth && depth < max_depth; depth++) {
    if (a.places[depth] != b.places[depth]) return a.places[depth] < b.places[depth] ? -1 : 1;
  }
  return 0;
}

unsigned hindmost(const Thread* lanes, unsigned among) {
  const Position* last = &lanes[__builtin_ctz(among)].position;
  unsigned found = 0;
  for (unsigned rest = among; rest; rest &= rest - 1) {
    const Position& own = lanes[__builtin_ctz(rest)].position;
    int order = compare(own, *last);
    if (order > 0) continue;
    if (order < 0) found = 0;
    found |= rest & -rest;
    last = &own;
  }
  return found;
}

void count_hold(Warp& warp, unsigned rounds) {
  warp.held_rounds += rounds;
  warp.idle_rounds += rounds;
  if (warp.held_rounds > longest_hold || warp.idle_rounds > longest_idle_hold) warp.has_parted = true;
}

// The lanes that go on now.
unsigned release(Warp& warp, Thread& self) {
  if (warp.phase != worker.phase) rejoin(warp);
  // Lanes that are leaving a pause have yet to say where they are.
  unsigned unplaced = warp.pausing & ~warp.waiting;
  unsigned going = unplaced ? 0 : hindmost(lanes_of(self), warp.stepping);
  if (going == all_lanes || (going == warp.stepping && !warp.has_parted)) {
    rejoin(warp);
  } else if (!unplaced) {
    count_hold(warp, 1);
  } else if (lane_of(self) == unsigned(__builtin_ctz(warp.stepping))) {  // each lane asks in such a round
    count_hold(warp, __builtin_popcount(unplaced));
  }
  return warp.has_parted ? warp.stepping : going;
}

}  // namespace

void keep_in_step(unsigned place) {
  Thread& self = *worker.current;
  Warp& warp = warp_of(self);
  unsigned own_bit = 1u << lane_of(self);
  self.position.note(place);
  warp.stepping |= own_bit;
  do {
    yield_in_warp();
    if (!warp.released) warp.released = release(warp, self);
  } while (!(warp.released & own_bit));
  warp.released &= ~own_bit;
  warp.stepping &= ~own_bit;
}

void rejoin(Warp& warp) {
  warp.held_rounds = 0;
  warp.idle_rounds = 0;
  warp.has_parted = false;
  warp.phase = worker.phase;
}

void note_read(const void* address) {
  Thread& self = *worker.current;
  if (address == self.last_read[0] || address == self.last_read[1]) return;
  self.last_read[1] = self.last_read[0];
  self.last_read[0] = address;
  warp_of(self).idle_rounds = 0;
}

void note_write() { warp_of(*worker.current).idle_rounds = 0; }

}  // namespace gpu_build
