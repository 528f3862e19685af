// Loads, stores and fences with a stated reach. libc's own fence stops at the
// device, and its barrier does not wait for stores on AMD.

#pragma once

#include <stdint.h>

namespace {

// These go past the L1 cache, whose contents are part of what is measured.
uint64_t load(const uint64_t &word) {
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
}
void store(uint64_t &word, uint64_t value) {
  __atomic_store_n(&word, value, __ATOMIC_RELAXED);
}
void increment(uint64_t &word) {
  __atomic_fetch_add(&word, 1, __ATOMIC_RELAXED);
}

// Orders memory with the rest of the GPU.
//
// On NVIDIA it is two fences. Each invalidates the L1 cache, and a stall of 129
// cycles follows every nth invalidation, where n is even. libc's timers have
// one fence before their span and one after, so the stall stays outside the
// span as long as the launch makes its other fences in pairs too.
void device_fence() {
#ifdef __NVPTX__
  __nvvm_membar_gl();
  __nvvm_membar_gl();
#else
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent");
#endif
}

// Orders memory with the host too.
void system_fence() {
#ifdef __NVPTX__
  __nvvm_membar_sys();
#else
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "");
#endif
}

// A barrier that orders the block's memory. After it, one thread's fence covers
// what all of them have stored.
void block_barrier() {
#ifdef __NVPTX__
  __syncthreads();
#else
  device_fence();
  __builtin_amdgcn_s_barrier();
  device_fence();
#endif
}

} // namespace
