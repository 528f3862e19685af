// Waits whose true mean is known, for checking that intervals hold it. Each
// returns the cycles that it set out to wait, and its name ends in the mean.

#include "../harness/busy_wait.h"
#include "benchmarks/gpu/LibcGpuBenchmark.h"

// Evenly spread over 32 bits, and unrelated for any two salts.
static uint32_t scramble(uint32_t call, uint32_t salt) {
  uint64_t x = (uint64_t{salt} << 32 | call) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 32) * 0x94d049bb133111eb;
  return x >> 32;
}

static uint64_t wait(uint64_t cycles) {
  wait_cycles(cycles);
  return cycles;
}

// One call in ONE_IN takes TIMES as long as the rest.
template <uint32_t CYCLES, uint32_t ONE_IN, uint32_t TIMES>
static uint64_t two_peaks(uint32_t call) {
  const bool is_slow = scramble(call, CYCLES + ONE_IN) % ONE_IN == 0;
  return wait(is_slow ? TIMES * CYCLES : CYCLES);
}

// Anything from half of CYCLES to one and a half times.
template <uint32_t CYCLES> static uint64_t flat(uint32_t call) {
  return wait(CYCLES / 2 + scramble(call, CYCLES) % (CYCLES + 1));
}

// CYCLES, and a tenth more for each time that a coin comes up heads in a row.
template <uint32_t CYCLES> static uint64_t skewed(uint32_t call) {
  const uint32_t heads = __builtin_ctz(scramble(call, ~CYCLES) | 1u << 31);
  return wait(CYCLES + CYCLES / 10 * heads);
}

// clang-format off
#define ROW(name, ...) SINGLE_WAVE_BENCHMARK(KnownMeans, name, (__VA_ARGS__))
#define ROWS(cycles, half, tenth, rare)                                        \
  ROW(Flat_##cycles, flat<cycles>);                                            \
  ROW(Skewed_##tenth, skewed<cycles>);                                         \
  ROW(Half_##half, two_peaks<cycles, 2, 2>);                                   \
  ROW(Tenth_##tenth, two_peaks<cycles, 10, 2>);                                \
  ROW(Rare_##rare, two_peaks<cycles, 200, 5>)

ROWS(1000, 1500, 1100, 1020);
ROWS(4000, 6000, 4400, 4080);
ROWS(20000, 30000, 22000, 20400);
ROWS(100000, 150000, 110000, 102000);
ROWS(250000, 375000, 275000, 255000);
ROWS(1000000, 1500000, 1100000, 1020000);
