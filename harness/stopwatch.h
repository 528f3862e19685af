// Times a block's run of calls, and sees each call through a counter that
// wraps.

#pragma once

#include "busy_wait.h"

namespace {

#if !defined(NARROW_CYCLE_COUNTER) || defined(CALLS_SURVIVE_WRAPS)

struct Stopwatch {
  uint64_t ticks = gpu::fixed_frequency_clock();
  uint64_t cycles = gpu::processor_clock();

  template <typename Call> uint64_t sample(Call call) { return call(); }

  void stop() {
    // In the same order as at the start, so that what a reading takes cancels.
    ticks = gpu::fixed_frequency_clock() - ticks;
    cycles = cycles_between(cycles, gpu::processor_clock());
  }
};

#else

// libc subtracts two readings in 64 bits and then divides, so a call that a
// wrap falls in cannot be repaired, only made again.
class Stopwatch {
  // 4 GHz, which no gfx11 reaches, over their steady clock's 100 MHz.
  static constexpr uint64_t MOST_CYCLES_PER_TICK = 40;
  // More than two, since a wave may be taken off the GPU in the middle of one.
  static constexpr int ATTEMPTS = 8;
  // In place of a sample. It is neither a span nor a span that came out
  // negative.
  static constexpr uint64_t TOO_LONG = uint64_t{1} << 63;

  // The steady clock is read on both sides of the counter, so that its span
  // holds the counter's whatever delays the wave.
  struct Reading {
    uint64_t ticks_before = gpu::fixed_frequency_clock();
    uint64_t cycles = gpu::processor_clock() % CYCLE_COUNTER_PERIOD;
    uint64_t ticks_after = gpu::fixed_frequency_clock();
  } last;

  // Whether the counter has certainly not wrapped since the last lap.
  bool lap() {
    const Reading before = last, now = last = {};
    const uint64_t seen = cycles_between(before.cycles, now.cycles);
    const uint64_t most =
        (now.ticks_after - before.ticks_before + 1) * MOST_CYCLES_PER_TICK;
    if (most >= seen + CYCLE_COUNTER_PERIOD)
      return false;
    cycles += seen;
    ticks += now.ticks_before - before.ticks_before;
    return now.cycles >= before.cycles;
  }

public:
  // Both leave out the laps that may have hidden a whole period.
  uint64_t ticks = 0, cycles = 0;

  template <typename Call> uint64_t sample(Call call) {
#pragma clang loop unroll(disable)
    for (int attempt = 0; attempt < ATTEMPTS; ++attempt) {
      const uint64_t result = call();
      if (lap())
        return result;
      // The next attempt starts just after a wrap, with a whole period ahead.
      while (lap()) {
      }
    }
    return TOO_LONG;
  }

  void stop() { lap(); }
};

#endif

} // namespace
