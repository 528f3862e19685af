// A benchmark that anything else running on the GPU slows down.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "src/__support/GPU/utils.h"

namespace gpu = LIBC_NAMESPACE::gpu;

// Several times any L2 cache.
constexpr uint64_t WORDS = 1 << 25;
constexpr uint64_t LOADS = 16;
static uint64_t table[WORDS];

// Each thread of each call reads other places.
static uint64_t scattered_loads() {
  const uint64_t thread =
      gpu::get_block_id() * gpu::get_num_threads() + gpu::get_thread_id();
  const uint64_t start = gpu::processor_clock();
  const uint64_t first = (start << 24 | thread) * LOADS;
  uint64_t offset = 0;
  for (uint64_t i = 0; i < LOADS; ++i) {
    // The table is all zeros, but each load has to wait for the last to know that.
    const uint64_t place = (first + i + offset) * 0x9e3779b97f4a7c15 >> 39;
    offset = __atomic_load_n(&table[place], __ATOMIC_RELAXED);
  }
  if (offset != 0)
    __atomic_store_n(&table[0], offset, __ATOMIC_RELAXED);
  return (gpu::processor_clock() - start) / LOADS;
}
BENCHMARK(MemoryBenchmark, ScatteredLoad, scattered_loads);
