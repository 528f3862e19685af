// The device side of gpu-loader's benchmarks. It stands in for the two source
// files of libc's LibcGpuBenchmark library, calls benchmark functions when the
// host asks, and stores what they return. loader/src/bench/harness.rs is the
// other end: the structures below and the version must match it.
//
// Built with -fno-access-control, as libc's Benchmark keeps its function
// private.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "src/__support/CPP/algorithm.h"
#include "src/__support/CPP/atomic.h"
#include "src/__support/GPU/utils.h"
#include "src/stdio/printf.h"

#ifdef __NVPTX__
#define KERNEL extern "C" [[gnu::visibility("protected"), clang::nvptx_kernel]]
#else
#define KERNEL extern "C" [[gnu::visibility("protected"), clang::amdgpu_kernel]]
#endif

namespace cpp = LIBC_NAMESPACE::cpp;
namespace gpu = LIBC_NAMESPACE::gpu;
using LIBC_NAMESPACE::benchmarks::Benchmark;

namespace {

constexpr uint32_t MAX_BENCHMARKS = 16384;

struct Catalog {
  uint32_t registered; // May exceed MAX_BENCHMARKS, which the host refuses.
  uint32_t overhead;
  uint64_t bytes; // Of all the entries, whether or not they fitted.
};

// Followed by the suite's name and the benchmark's, without padding.
struct Entry {
  uint32_t threads;
  uint32_t suite_bytes;
  uint32_t name_bytes;
};

// The host fills in the rest, then raises `sequence`.
struct Order {
  uint64_t sequence;
  uint64_t benchmark;
  uint64_t threads; // How many of each block's take part.
  uint64_t first_call;
  uint64_t warm_ups;
  uint64_t calls;
  uint64_t last; // Whether the kernel ends after this order.
};

// A block fills in the rest, then copies the order's `sequence`.
struct Receipt {
  uint64_t sequence;
  uint64_t multiprocessor;
  uint64_t cycles;
  uint64_t ticks;
};

Benchmark *registry[MAX_BENCHMARKS];
uint32_t registered;

// From LLVM 22 the function takes a call index and its result is final.
// Before, it takes nothing, and the cost of reading the clock is yet to come off.
template <typename B>
auto call(B &benchmark, uint32_t index) -> decltype(benchmark.target(index)) {
  return benchmark.target(index);
}
template <typename B>
auto call(B &benchmark, uint32_t) -> decltype(benchmark.func()) {
  return benchmark.func();
}

template <typename B> auto clock_overhead(B *b) -> decltype(b->target(0)) {
  return 0;
}
template <typename B> auto clock_overhead(B *b) -> decltype(b->func()) {
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < 10; ++i)
    least = cpp::min(least, LIBC_NAMESPACE::overhead());
  return least;
}

[[maybe_unused]] constexpr int hardware_field(int id, int offset, int bits) {
  return id | offset << 6 | (bits - 1) << 11;
}

uint32_t multiprocessor_id() {
#ifdef __NVPTX__
  return __nvvm_read_ptx_sreg_smid();
#elif defined(__GFX9__)
  // The compute unit, shader array and engine from HW_ID; on gfx94x, the die too.
  uint32_t id = __builtin_amdgcn_s_getreg(hardware_field(4, 8, 8));
#if defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) ||       \
    defined(__gfx950__)
  id |= __builtin_amdgcn_s_getreg(hardware_field(20, 0, 4)) << 8;
#endif
  return id;
#else
  // The work-group processor, shader array and engine from HW_ID1.
  return __builtin_amdgcn_s_getreg(hardware_field(23, 10, 4)) |
         __builtin_amdgcn_s_getreg(hardware_field(23, 16, 1)) << 4 |
         __builtin_amdgcn_s_getreg(hardware_field(23, 18, 3)) << 5;
#endif
}

char *append(char *out, const void *from, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i)
    *out++ = static_cast<const char *>(from)[i];
  return out;
}

// These go past the L1 cache, whose contents are part of what is measured.
uint64_t load(const uint64_t &word) {
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
}
void store(uint64_t &word, uint64_t value) {
  __atomic_store_n(&word, value, __ATOMIC_RELAXED);
}

void fence() { cpp::atomic_thread_fence(cpp::MemoryOrder::ACQ_REL); }

void wait_for(const Order &order, uint64_t sequence) {
  while (load(order.sequence) < sequence) {
#ifdef __AMDGPU__
    __builtin_amdgcn_s_sleep(2);
#endif
  }
  fence();
}

// Fills every `stride`th word of `samples`.
void measure(const Order &order, uint64_t *samples, uint64_t stride) {
  Benchmark &subject = *registry[load(order.benchmark)];
  const auto first_call = static_cast<uint32_t>(load(order.first_call));
  const auto warm_ups = static_cast<uint32_t>(load(order.warm_ups));
  const auto calls = static_cast<uint32_t>(load(order.calls));
  // One call site, so that warming up also warms this loop. The first real
  // sample overwrites what the warm-up stored.
#pragma clang loop unroll(disable)
  for (uint32_t i = 0; i < warm_ups + calls; ++i) {
    const uint32_t index = i < warm_ups ? 0 : i - warm_ups;
    store(samples[index * stride], call(subject, first_call + index));
  }
}

} // namespace

void Benchmark::add_benchmark(Benchmark *benchmark) {
  if (registered < MAX_BENCHMARKS)
    registry[registered] = benchmark;
  ++registered;
}

KERNEL void __gpu_loader_list_v1(Catalog *catalog, uint64_t capacity) {
  char *out = reinterpret_cast<char *>(catalog + 1);
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < registered && i < MAX_BENCHMARKS; ++i) {
    const cpp::string_view suite = registry[i]->suite_name;
    const cpp::string_view name = registry[i]->test_name;
    const Entry entry = {registry[i]->num_threads,
                         static_cast<uint32_t>(suite.size()),
                         static_cast<uint32_t>(name.size())};
    bytes += sizeof(entry) + suite.size() + name.size();
    if (bytes > capacity)
      continue;
    out = append(out, &entry, sizeof(entry));
    out = append(out, suite.data(), suite.size());
    out = append(out, name.data(), name.size());
  }
  *catalog = {registered, static_cast<uint32_t>(clock_overhead(registry[0])),
              bytes};
}

// Carries out orders, from number `sequence` on, until one is the last. Samples
// gather in `scratch`, on the device, and go to the host in `samples` once the
// block has stopped measuring. Both are indexed by block, then call, then thread.
KERNEL void __gpu_loader_sample_v1(const Order *order, uint64_t sequence,
                                   Receipt *receipts, uint64_t *scratch,
                                   uint64_t *samples) {
  const uint64_t thread = gpu::get_thread_id();
  const uint64_t block = gpu::get_block_id();
  for (bool last = false; !last; ++sequence) {
    if (thread == 0)
      wait_for(*order, sequence);
    gpu::sync_threads();
    last = load(order->last);
    const uint64_t threads = load(order->threads);
    const uint64_t count = threads * load(order->calls);
    if (count == 0)
      return;

    const uint64_t start_ticks = gpu::fixed_frequency_clock();
    const uint64_t start_cycles = gpu::processor_clock();
    if (thread < threads)
      measure(*order, scratch + block * count + thread, threads);
    gpu::sync_threads();
    const uint64_t cycles = gpu::processor_clock() - start_cycles;
    const uint64_t ticks = gpu::fixed_frequency_clock() - start_ticks;

    for (uint64_t i = thread; i < count; i += gpu::get_num_threads())
      store(samples[block * count + i], load(scratch[block * count + i]));
    fence();
    gpu::sync_threads();
    if (thread == 0) {
      Receipt &receipt = receipts[block];
      store(receipt.multiprocessor, multiprocessor_id());
      store(receipt.cycles, cycles);
      store(receipt.ticks, ticks);
      fence();
      store(receipt.sequence, sequence);
    }
  }
}

// gpu-loader launches the kernels above instead of this.
extern "C" int main(int, char **, char **) {
  if (gpu::get_thread_id() == 0 && gpu::get_block_id() == 0)
    LIBC_NAMESPACE::printf("This benchmark was built with GpuLoader.cmake; run "
                           "it with gpu-loader.\n");
  return 1;
}
