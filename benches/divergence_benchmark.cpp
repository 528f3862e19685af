// A function whose mean describes none of its calls. One input in 64 takes a
// slow path, and a wave waits for its slowest lane, so the histogram has two
// peaks with nothing between them. See it with --histogram.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "benchmarks/gpu/Random.h"
#include "src/__support/GPU/utils.h"

namespace libc = LIBC_NAMESPACE;

[[gnu::noinline]] static uint32_t usually_quick(uint32_t x) {
  const int rounds = x % 64 == 0 ? 64 : 4;
#pragma clang loop unroll(disable)
  for (int i = 0; i < rounds; ++i)
    x = (x ^ x >> 15) * 0x2c1b3c6d;
  return x;
}

// Inputs that depend only on the call's index and the thread are the same in
// every run, which is what lets two runs be compared closely.
static uint64_t divergent(uint32_t call_index) {
  libc::benchmarks::RandomGenerator random(uint64_t(call_index) << 32 |
                                           libc::gpu::get_thread_id());
  return libc::latency(usually_quick, random.next32());
}

// BENCHMARK runs on all the threads of LOADER_ARGS, so --threads can sweep it.
BENCHMARK(DivergenceBenchmark, UsuallyQuick, divergent);
