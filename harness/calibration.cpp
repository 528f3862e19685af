// What `gpu-loader calibrate` runs, on one thread. It needs no libc, and
// scripts/build-calibration compiles it into loader/calibration.

#include "busy_wait.h"

#include <stddef.h>
#include <stdint.h>

namespace {

namespace gpu {
#ifdef __NVPTX__
uint64_t get_thread_id() { return __nvvm_read_ptx_sreg_tid_x(); }
uint64_t get_block_id() { return __nvvm_read_ptx_sreg_ctaid_x(); }
#else
uint64_t get_thread_id() { return __builtin_amdgcn_workitem_id_x(); }
uint64_t get_block_id() { return __builtin_amdgcn_workgroup_id_x(); }
#endif
// Only a launch that holds many copies asks this, and there is none.
uint64_t get_num_blocks() { return 1; }
uint64_t processor_clock() { return __builtin_readcyclecounter(); }
uint64_t fixed_frequency_clock() { return __builtin_readsteadycounter(); }
} // namespace gpu

struct Name {
  const char *text;
  const char *data() const { return text; }
  size_t size() const {
    size_t length = 0;
    while (text[length])
      ++length;
    return length;
  }
};

// loader/src/bench/calibrate.rs knows these by their order.
enum Probe {
  CYCLE_READ,
  CYCLE_STEP,
  STEADY_READ,
  STEADY_STEP,
  WAIT_CYCLES,
  WAIT_TICKS,
  PROBES
};

struct Benchmark {
  Probe probe;
  Name test_name;
  Name suite_name = {"Calibration"};
  uint32_t num_threads = 1;
};

constexpr uint32_t MAX_BENCHMARKS = PROBES;
constexpr uint32_t registered = PROBES;
constexpr Benchmark benchmarks[] = {
    {CYCLE_READ, {"CycleRead"}},   {CYCLE_STEP, {"CycleStep"}},
    {STEADY_READ, {"SteadyRead"}}, {STEADY_STEP, {"SteadyStep"}},
    {WAIT_CYCLES, {"WaitCycles"}}, {WAIT_TICKS, {"WaitTicks"}}};
constexpr struct {
  const Benchmark *operator[](uint64_t i) const { return &benchmarks[i]; }
} registry;

bool describe(const Benchmark &, uint64_t &, uint64_t &) { return true; }
uint64_t clock_overhead(const Benchmark *) { return 0; }

} // namespace

extern "C" {
// The host sets the length of the two waits.
[[gnu::visibility("protected")]] volatile uint64_t __gpu_loader_wait;
}

namespace {

uint64_t call(const Benchmark &benchmark, uint32_t index) {
  const uint64_t wait = __gpu_loader_wait;
  switch (benchmark.probe) {
  case CYCLE_READ: {
    const uint64_t start = gpu::processor_clock();
    return cycles_between(start, gpu::processor_clock());
  }
  // Spans of many lengths. The host finds the step as their common divisor.
  case CYCLE_STEP:
    return wait_cycles(1000 + index % 1000);
  case STEADY_READ: {
    const uint64_t start = gpu::processor_clock();
    [[maybe_unused]] volatile uint64_t ticks = gpu::fixed_frequency_clock();
    return cycles_between(start, gpu::processor_clock());
  }
  case STEADY_STEP: {
    const uint64_t start = gpu::fixed_frequency_clock();
    uint64_t now = start;
    while (now == start)
      now = gpu::fixed_frequency_clock();
    return now - start;
  }
  case WAIT_CYCLES:
    return wait_cycles(wait);
  default:
    return wait_ticks(wait);
  }
}

} // namespace

#define CALLS_SURVIVE_WRAPS
#include "sampling.h"
