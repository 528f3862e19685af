// The device side of gpu-loader's benchmarks: it calls benchmark functions when
// the host asks, and stores what they return. loader/src/bench is the
// other end; the structures here, and the version in the kernels' names,
// must match it.
//
// The file that includes this first defines libc's `gpu` functions, `fence`,
// `registry`, `registered`, `MAX_BENCHMARKS`, `call` and `clock_overhead`.

#pragma once

#include "stopwatch.h"

#ifdef __NVPTX__
#define KERNEL extern "C" [[gnu::visibility("protected"), clang::nvptx_kernel]]
#else
#define KERNEL extern "C" [[gnu::visibility("protected"), clang::amdgpu_kernel]]
#endif

namespace {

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
  uint64_t call_stride;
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
  uint64_t next_slot; // Filled in alone, for an order with no calls.
};

[[maybe_unused]] constexpr int hardware_field(int id, int offset, int bits) {
  return id | offset << 6 | (bits - 1) << 11;
}

uint32_t multiprocessor_id() {
#ifdef __NVPTX__
  return __nvvm_read_ptx_sreg_smid();
#elif defined(__GFX9__)
  // The compute unit, shader array and engine from HW_ID; on gfx94x, the die
  // too.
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

// On NVIDIA, which of a multiprocessor's four partitions the wave after this
// one will start in. Elsewhere, a value that is no slot.
uint64_t next_slot() {
#ifdef __NVPTX__
  return (__nvvm_read_ptx_sreg_warpid() + 1) % 4;
#else
  return UINT64_MAX;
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

// A fence invalidates NVIDIA's L1 cache, and every so many invalidations, an
// even number, stall the next load for 129 cycles. libc's timers have one fence
// before their span and one after. The stall stays outside the span as long as
// the launch's other fences come in pairs too, and from one wave.
void fence_in_step() {
  fence();
#ifdef __NVPTX__
  asm volatile("" ::: "memory"); // Or the compiler would merge the two.
  fence();
#endif
}

// After this, one thread's fence publishes all that the block has stored.
void gather_stores() {
#ifdef __AMDGPU__
  fence(); // Its barrier, unlike NVIDIA's, does not order memory.
#endif
  gpu::sync_threads();
}

void wait_for(const Order &order, uint64_t sequence) {
  while (load(order.sequence) < sequence) {
#ifdef __AMDGPU__
    __builtin_amdgcn_s_sleep(2);
#endif
  }
  fence_in_step();
}

// Fills every `stride`th word of `samples`.
void measure(const Order &order, uint64_t *samples, uint64_t stride,
             Stopwatch &watch) {
  auto &subject = *registry[load(order.benchmark)];
  const auto first_call = static_cast<uint32_t>(load(order.first_call));
  const auto call_stride = static_cast<uint32_t>(load(order.call_stride));
  const auto warm_ups = static_cast<uint32_t>(load(order.warm_ups));
  const auto calls = static_cast<uint32_t>(load(order.calls));
  // One call site, so that warming up also warms this loop. The first real
  // sample overwrites what the warm-up stored.
#pragma clang loop unroll(disable)
  for (uint32_t i = 0; i < warm_ups + calls; ++i) {
    const uint32_t index = i < warm_ups ? 0 : i - warm_ups;
    store(samples[index * stride], watch.sample([&] {
      return call(subject, first_call + index * call_stride);
    }));
  }
}

} // namespace

KERNEL void __gpu_loader_list_v1(Catalog *catalog, uint64_t capacity) {
  char *out = reinterpret_cast<char *>(catalog + 1);
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < registered && i < MAX_BENCHMARKS; ++i) {
    const auto suite = registry[i]->suite_name;
    const auto name = registry[i]->test_name;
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

#ifdef __AMDGPU__
// For the host to hold the steady clock against the dispatch's own timestamps.
KERNEL void __gpu_loader_wait_v1(uint64_t ticks) { wait_ticks(ticks); }
#else
// Finds the longest time for which another program had the GPU.
KERNEL void __gpu_loader_watch_v1(uint64_t ticks, uint64_t *longest_pause) {
  const uint64_t start = gpu::fixed_frequency_clock();
  uint64_t longest = 0;
  for (uint64_t before = start, now; before - start < ticks; before = now) {
    now = gpu::fixed_frequency_clock();
    longest = now - before > longest ? now - before : longest;
  }
  store(*longest_pause, longest);
}
#endif

// Carries out orders, from number `sequence` on, until one is the last. Samples
// gather in `scratch`, on the device, and go to the host in `samples` once the
// block has stopped measuring. Both are indexed by block, then call, then
// thread.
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
    if (count == 0) {
      if (block == 0 && thread == 0)
        store(receipts->next_slot, next_slot());
      return;
    }

    Stopwatch watch;
    if (thread < threads)
      measure(*order, scratch + block * count + thread, threads, watch);
    gpu::sync_threads();
    watch.stop();

    for (uint64_t i = thread; i < count; i += gpu::get_num_threads())
      store(samples[block * count + i], load(scratch[block * count + i]));
    gather_stores();
    if (thread == 0) {
      Receipt &receipt = receipts[block];
      store(receipt.multiprocessor, multiprocessor_id());
      store(receipt.cycles, watch.cycles);
      store(receipt.ticks, watch.ticks);
      fence_in_step();
      store(receipt.sequence, sequence);
    }
  }
}
