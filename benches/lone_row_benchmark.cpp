// One of libc's rows in an image of its own, so that upstream's harness runs
// it with no row before it. The macros are those of the row in libc's source.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "benchmarks/gpu/Random.h"
#include "benchmarks/gpu/src/math/platform.h"
#include "src/math/exp.h"
#include "src/math/expf.h"

namespace benchmarks = LIBC_NAMESPACE::benchmarks;
using LIBC_NAMESPACE::exp;
using LIBC_NAMESPACE::expf;

static uint64_t run(uint32_t call) {
  const benchmarks::UniformLinear<TYPE> inputs(-10, 10);
  return benchmarks::MathPerf<TYPE>::run_throughput<CALLS>(FUNCTION, inputs,
                                                           call);
}

// The macro would take NAME as it is written.
#define ROW(name) SINGLE_WAVE_BENCHMARK(Lone, name, run)
ROW(NAME);
