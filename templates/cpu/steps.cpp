// Keeps the lanes of a warp in step at volatile accesses. Those that are furthest behind in the
// source go first, so lanes that have skipped a branch or left a loop wait for the others.
#include "state.h"

namespace gpu_build {
namespace {

// The lanes behind may be polling for one that is ahead. After this many rounds all go on, until
// the block's next barrier.
constexpr unsigned longest_hold = 1 << 14;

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

unsigned& held_rounds(Warp& warp) {
  if (warp.held_phase != worker.phase) warp.held_rounds = 0;
  warp.held_phase = worker.phase;
  return warp.held_rounds;
}

// The lanes that go on now.
unsigned release(Warp& warp, const Thread* lanes) {
  unsigned& held = held_rounds(warp);
  if (held >= longest_hold) return warp.stepping;
  // Lanes that are leaving a warp function have yet to say where they are.
  bool are_all_placed = !(warp.meeting & ~warp.waiting);
  unsigned going = are_all_placed ? hindmost(lanes, warp.stepping) : 0;
  held = going == warp.stepping ? 0 : held + 1;
  return going;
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
    if (!warp.released) warp.released = release(warp, lanes_of(self));
  } while (!(warp.released & own_bit));
  warp.released &= ~own_bit;
  warp.stepping &= ~own_bit;
}

// For a lane that is known to be polling.
void let_lanes_part() { held_rounds(warp_of(*worker.current)) = longest_hold; }

}  // namespace gpu_build
