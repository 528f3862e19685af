// libc beside the vendor. gpu-loader pairs a benchmark with the one that has Nv
// or Amd in front of its name, and prints their ratio.

#include "benchmarks/gpu/LibcGpuBenchmark.h"
#include "benchmarks/gpu/Random.h"
#include "trigonometry.h"

namespace libc = LIBC_NAMESPACE;

// A sample is the mean of 128 calls, on inputs from 2^-10 to 2^4.
template <float (*Function)(float)> uint64_t throughput(uint32_t call_index) {
  using namespace libc::benchmarks;
  return MathPerf<float>::run_throughput<128>(
      Function, UniformExponent<float>(-10, 3), call_index);
}

template <void (*SinCos)(float, float *, float *)> float sum_of(float x) {
  float sine, cosine;
  SinCos(x, &sine, &cosine);
  return sine + cosine;
}

#ifdef NVPTX_MATH_FOUND
#define VENDOR(Name) Nv##Name
#else
#define VENDOR(Name) Amd##Name
#endif
#define REGISTER(Name, Function)                                               \
  SINGLE_WAVE_BENCHMARK(TrigonometryBenchmark, Name, throughput<Function>)
#define BOTH(Name, Ours, Theirs)                                               \
  REGISTER(Name, Ours);                                                        \
  REGISTER(VENDOR(Name), Theirs)

BOTH(Sinf, libc::sinf, vendor::sinf);
BOTH(Cosf, libc::cosf, vendor::cosf);
BOTH(Tanf, libc::tanf, vendor::tanf);
BOTH(Sincosf, sum_of<libc::sincosf>, sum_of<vendor::sincosf>);
