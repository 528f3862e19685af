// Benchmarks that can tell how they are run. None times anything: each returns
// what it saw.

#include "../../../harness/busy_wait.h"
#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "src/__support/GPU/utils.h"
#include "src/stdio/puts.h"
#include "src/stdlib/free.h"
#include "src/stdlib/malloc.h"

namespace libc = LIBC_NAMESPACE;
namespace gpu = LIBC_NAMESPACE::gpu;

// From LLVM 20, malloc on NVIDIA is CUDA's.
#if defined(__NVPTX__) && LLVM_RELEASE >= 20
extern "C" void *malloc(size_t);
extern "C" void free(void *);
namespace heap {
using ::free;
using ::malloc;
} // namespace heap
#else
namespace heap = LIBC_NAMESPACE;
#endif

#ifdef ANNOUNCE
[[gnu::constructor]] static void announce() { libc::puts("constructed"); }
#endif

static uint64_t grid() {
  return 1000 + 100 * gpu::get_num_blocks() + gpu::get_block_id();
}
SINGLE_THREADED_BENCHMARK(Effects, Grid, grid);

static uint64_t block_size() { return 1000 + gpu::get_num_threads(); }
SINGLE_THREADED_BENCHMARK(Effects, BlockSize, block_size);

// Counts up by one for each call, if no two overlap and the count survives.
static volatile uint64_t counter = 1000;
[[gnu::noinline]] static void add_one(volatile uint64_t *to) {
  const uint64_t seen = *to;
  wait_cycles(500);
  *to = seen + 1;
}
static uint64_t count() {
  if (gpu::get_block_id() == 0)
    add_one(&counter);
  return 1000;
}
SINGLE_THREADED_BENCHMARK(Effects, Count, count);

static uint64_t read_count() { return counter > 1000 ? 2000 : 1000; }
SINGLE_THREADED_BENCHMARK(Effects, ReadCount, read_count);

// Leaves memory as it found it, and returns how many others were inside.
static uint64_t inside;
static uint64_t company() {
  const uint64_t others = __atomic_fetch_add(&inside, 1, __ATOMIC_RELAXED);
  wait_cycles(500);
  __atomic_fetch_sub(&inside, 1, __ATOMIC_RELAXED);
  return 1000 + others;
}
SINGLE_THREADED_BENCHMARK(Effects, Company, company);

// Counts through an address that it keeps, so it must not be moved.
static uint64_t tally;
static uint64_t *volatile kept_address;
static uint64_t follow() {
  if (!kept_address)
    kept_address = &tally;
  ++*kept_address;
  return kept_address == &tally ? 1000 : 2000;
}
SINGLE_THREADED_BENCHMARK(Effects, Follow, follow);

static uint64_t allocate() {
  auto *word = static_cast<volatile uint64_t *>(heap::malloc(8));
  *word = 1000;
  const uint64_t kept = *word;
  heap::free(const_cast<uint64_t *>(word));
  return kept;
}
SINGLE_THREADED_BENCHMARK(Effects, Allocate, allocate);

static uint64_t print() { return libc::puts("called") < 0 ? 0 : 1000; }
SINGLE_THREADED_BENCHMARK(Effects, Print, print);

static uint64_t look_up() {
  static constexpr uint16_t TABLE[] = {1000, 1300, 1100, 1700, 1500, 1200};
  return TABLE[gpu::get_thread_id() % 6];
}
BENCHMARK_N_THREADS(Effects, LookUp, look_up, 6);

// Where the table lies, which moves with each placement of the image.
static uint64_t address() {
  static constexpr char TEXT[] = "anywhere";
  return reinterpret_cast<uint64_t>(TEXT) % (1 << 30);
}
SINGLE_THREADED_BENCHMARK(Effects, Address, address);

// Returns the steady clock's ticks, which go on while another program has the
// GPU. The second call, which is the first that counts, takes long enough to
// be interrupted on purpose.
static uint64_t stall() {
  static int calls;
  const uint64_t start = gpu::fixed_frequency_clock();
  const bool is_second = ++calls == 2;
  if (is_second)
    libc::puts("stalling");
  wait_ticks(is_second ? 50'000'000 : 10'000'000);
  return gpu::fixed_frequency_clock() - start;
}
SINGLE_THREADED_BENCHMARK(Effects, Stall, stall);

#if LLVM_RELEASE >= 22
static uint64_t echo(uint32_t call) { return call; }
SINGLE_THREADED_BENCHMARK(Effects, Index, echo);
#endif

[[gnu::destructor]] static void report() {
  char text[] = "counted 00000000";
  for (uint64_t at = 15, left = counter - 1000; left; left /= 10)
    text[at--] += left % 10;
  libc::puts(text);
}
