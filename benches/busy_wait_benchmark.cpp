// The smallest benchmark: a function that returns the cycles that something
// took, and a macro that registers it. Here the answers are known in advance.

#include "../harness/busy_wait.h"
#include "benchmarks/gpu/LibcGpuBenchmark.h"

// benchmarks.cmake also builds this with 103, as a regression to be found.
#ifndef PERCENT
#define PERCENT 100
#endif

static uint64_t short_wait() { return wait_cycles(20000); }
SINGLE_WAVE_BENCHMARK(BusyWaitBenchmark, Wait20000, short_wait);

static uint64_t long_wait() { return wait_cycles(1000 * PERCENT); }
SINGLE_WAVE_BENCHMARK(BusyWaitBenchmark, Wait100000, long_wait);
