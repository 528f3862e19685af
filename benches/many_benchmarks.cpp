// ROWS benchmarks in one file, each a short wait of its own length.

#include "../harness/busy_wait.h"
#include "benchmarks/gpu/LibcGpuBenchmark.h"

template <int N> static uint64_t wait() { return wait_cycles(N); }

// clang-format off
#define ONE(n) SINGLE_WAVE_BENCHMARK(Many, Wait##n, wait<n>);
#define TEN(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4) \
               ONE(n##5) ONE(n##6) ONE(n##7) ONE(n##8) ONE(n##9)
#define HUNDRED(n) TEN(n##0) TEN(n##1) TEN(n##2) TEN(n##3) TEN(n##4) \
                   TEN(n##5) TEN(n##6) TEN(n##7) TEN(n##8) TEN(n##9)

HUNDRED(10)
#if ROWS == 1000
HUNDRED(11) HUNDRED(12) HUNDRED(13) HUNDRED(14) HUNDRED(15)
HUNDRED(16) HUNDRED(17) HUNDRED(18) HUNDRED(19)
#endif
