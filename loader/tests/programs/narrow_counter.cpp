// The harness as gfx11 gets it, and benchmarks that time themselves as libc's
// do there: two 20-bit readings, subtracted in 64 bits.

#define NARROW_CYCLE_COUNTER
#include "../../../harness/libc_benchmarks.cpp"

template <uint64_t CYCLES> static uint64_t span() {
  const uint64_t start = gpu::processor_clock() % CYCLE_COUNTER_PERIOD;
  wait_cycles(CYCLES);
  return gpu::processor_clock() % CYCLE_COUNTER_PERIOD - start;
}

SINGLE_THREADED_BENCHMARK(Wraps, Short, span<1000>);
// By the counter alone, this cannot be told from the one above.
SINGLE_THREADED_BENCHMARK(Wraps, OnePeriodMore,
                          span<CYCLE_COUNTER_PERIOD + 1000>);
SINGLE_THREADED_BENCHMARK(Wraps, Shorter, span<500>);
