// Only the grid's first block has work to do, so the row's mean shows
// whether the blocks that have finished disturb it.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "src/__support/GPU/utils.h"

namespace gpu = LIBC_NAMESPACE::gpu;

constexpr uint32_t LOADS = 4096;
// All zeros, which the compiler cannot know of a variable that others can see.
[[gnu::used, gnu::visibility("protected")]] uint64_t steps[LOADS * 64];

static uint64_t chase() {
  if (gpu::get_block_id() != 0)
    return 0;
  const uint32_t lanes = gpu::get_lane_size();
  const uint64_t start = gpu::processor_clock();
  for (uint64_t at = gpu::get_lane_id(); at < LOADS * lanes; at += lanes)
    at += *static_cast<volatile uint64_t *>(&steps[at]);
  return (gpu::processor_clock() - start) / LOADS;
}
SINGLE_WAVE_BENCHMARK(BusyBlock, LoadLatency, chase);
