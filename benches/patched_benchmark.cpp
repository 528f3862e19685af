// One of libc's math benchmarks, SOURCE, after a patch. FUNCTION is the libc
// function that it times, and HEADER declares that. The other macros choose the
// patch, and SIZE varies it.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "src/__support/GPU/utils.h"

#include HEADER

namespace libc = LIBC_NAMESPACE;

namespace {

template <typename T, int N> struct Table {
  T values[N];
  constexpr Table() : values() {
    for (int i = 0; i < N; ++i)
      values[i] = static_cast<T>(i * 7 + 1);
  }
};

template <typename T, int N> uint64_t read_table(uint32_t call) {
  alignas(16) static constexpr Table<T, N> table;
  const uint64_t start = libc::gpu::processor_clock();
  [[maybe_unused]] volatile T value =
      table.values[(call + libc::gpu::get_thread_id()) % N];
  return libc::gpu::processor_clock() - start;
}

template <int WORDS> uint64_t fill_stack(uint32_t call) {
  volatile uint32_t words[WORDS];
  const uint64_t start = libc::gpu::processor_clock();
#pragma clang loop unroll(disable)
  for (int i = 0; i < WORDS; ++i)
    words[i] = call;
  return (libc::gpu::processor_clock() - start) / WORDS;
}

// Every reading is live until the last has been taken.
template <int N> uint64_t fill_registers() {
  uint32_t readings[N];
#pragma unroll
  for (uint32_t &reading : readings)
    reading = libc::gpu::processor_clock();
  uint32_t mixed = 0;
#pragma unroll
  for (int i = N - 1; i >= 0; --i)
    mixed = mixed * readings[N - 1] + readings[i];
  return readings[N - 1] - readings[0] + (mixed == 1);
}

} // namespace

// These leave the machine code of every row as it was.
#ifdef ROW_BEFORE
static uint64_t trivial() { return SIZE; }
SINGLE_WAVE_BENCHMARK(Added, Trivial, trivial);
#endif
#ifdef TABLE_BEFORE
SINGLE_WAVE_BENCHMARK(Added, SmallTable, (read_table<double, 2 * SIZE>));
#endif
#ifdef STACK_BEFORE
SINGLE_WAVE_BENCHMARK(Added, DeepStack, (fill_stack<17000 + 37 * SIZE>));
#endif
#ifdef REGISTERS_BEFORE
SINGLE_WAVE_BENCHMARK(Added, ManyRegisters, (fill_registers<130 + SIZE>));
#endif

// These change libc's function, and leave the vendor's rows alone.
#if defined(SPECIAL_CASE) || defined(SLOWER)
namespace LIBC_NAMESPACE_DECL {
template <typename T, typename... Rest> T patched(T x, Rest... rest) {
#ifdef SPECIAL_CASE
  if (x == static_cast<T>(SIZE + 0.125))
    return x;
#else
  // Each of these steps waits for the last, and none changes the value.
  uint32_t hidden_one = 1;
  asm("" : "+r"(hidden_one));
  const T one = static_cast<T>(hidden_one);
#pragma unroll
  for (int i = 0; i < SIZE; ++i)
    x *= one;
#endif
  return FUNCTION(x, rest...);
}
} // namespace LIBC_NAMESPACE_DECL
#include RENAME
#endif

#include SOURCE

#ifdef TABLE_AFTER
SINGLE_WAVE_BENCHMARK(Added, LargeTable, (read_table<double, 2500 + 2 * SIZE>));
#endif
