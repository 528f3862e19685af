// A benchmark that company on the GPU slows down: one block's data fits the L2
// cache, and that of a hundred blocks does not.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "src/__support/GPU/utils.h"

namespace gpu = LIBC_NAMESPACE::gpu;

constexpr uint64_t SLICES = 128;
constexpr uint64_t SLICE_WORDS = (1 << 20) / sizeof(uint64_t);
static uint64_t table[SLICES][SLICE_WORDS];

static uint64_t dependent_loads() {
  uint64_t *slice = table[gpu::get_block_id() % SLICES];
  const uint64_t lanes = gpu::get_lane_size();

  const uint64_t start = gpu::processor_clock();
  // The table is all zeros, but each load has to wait for the last to know
  // that.
  uint64_t word = gpu::get_lane_id();
  while (word < SLICE_WORDS)
    word += lanes + __atomic_load_n(&slice[word], __ATOMIC_RELAXED);
  const uint64_t cycles = gpu::processor_clock() - start;

  // Keeps the compiler from knowing it too.
  if (cycles == 0)
    __atomic_store_n(slice, word, __ATOMIC_RELAXED);
  return cycles / (SLICE_WORDS / lanes);
}
SINGLE_WAVE_BENCHMARK(MemoryBenchmark, DependentLoad, dependent_loads);
