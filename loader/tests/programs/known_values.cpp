// Benchmarks that return numbers which the tests know, in place of cycle
// counts.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "src/__support/GPU/utils.h"

namespace gpu = LIBC_NAMESPACE::gpu;

static uint64_t place() {
  return 1000 + 100000 * gpu::get_block_id() + gpu::get_thread_id();
}

BENCHMARK(Macros, AllThreads, place);
BENCHMARK_N_THREADS(Macros, FortyThreads, place, 40);
SINGLE_THREADED_BENCHMARK(Macros, OneThread, place);
SINGLE_WAVE_BENCHMARK(Macros, OneWave, place);

template <int N> static uint64_t constant() { return 500 + N; }

#define ONE(n) SINGLE_THREADED_BENCHMARK(Many, Row##n, constant<n>)
#define TEN(tens)                                                              \
  ONE(tens##0);                                                                \
  ONE(tens##1);                                                                \
  ONE(tens##2);                                                                \
  ONE(tens##3);                                                                \
  ONE(tens##4);                                                                \
  ONE(tens##5);                                                                \
  ONE(tens##6);                                                                \
  ONE(tens##7);                                                                \
  ONE(tens##8);                                                                \
  ONE(tens##9)
TEN();
TEN(1);
TEN(2);
TEN(3);
TEN(4);
TEN(5);
TEN(6);
