// Waiting for a known time, on counters that may wrap.

#pragma once

#include <stdint.h>

#if defined(__GFX11__) && !defined(NARROW_CYCLE_COUNTER)
#define NARROW_CYCLE_COUNTER
#endif

#ifdef NARROW_CYCLE_COUNTER
constexpr uint64_t CYCLE_COUNTER_PERIOD = 1 << 20;
#endif

// How far the cycle counter went between two readings, if less than once round.
inline uint64_t cycles_between(uint64_t before, uint64_t after) {
#ifdef NARROW_CYCLE_COUNTER
  return (after - before) % CYCLE_COUNTER_PERIOD;
#else
  return after - before;
#endif
}

// Spins until `done(cycles so far)`, and returns them. Adding up short steps
// keeps the count right however often the counter wraps.
template <typename Done> uint64_t spin_until(Done done) {
  uint64_t cycles = 0;
  for (uint64_t before = __builtin_readcyclecounter(); !done(cycles);) {
    const uint64_t now = __builtin_readcyclecounter();
    cycles += cycles_between(before, now);
    before = now;
  }
  return cycles;
}

inline uint64_t wait_cycles(uint64_t wanted) {
  return spin_until([=](uint64_t cycles) { return cycles >= wanted; });
}

// Waits by the steady clock, and returns the cycles that it took.
inline uint64_t wait_ticks(uint64_t wanted) {
  const uint64_t start = __builtin_readsteadycounter();
  return spin_until([=](uint64_t) {
    return __builtin_readsteadycounter() - start >= wanted;
  });
}
