// A benchmark that works, then ones that do not.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "src/stdio/puts.h"

static volatile int forever = 1;

static uint64_t works() { return 500; }

static uint64_t traps() {
  LIBC_NAMESPACE::puts("about to trap");
  __builtin_trap();
}

static uint64_t hangs() {
  while (forever)
    ;
  return 0;
}

SINGLE_THREADED_BENCHMARK(Faulty, Works, works);
SINGLE_THREADED_BENCHMARK(Faulty, Traps, traps);
SINGLE_THREADED_BENCHMARK(Faulty, Hangs, hangs);
