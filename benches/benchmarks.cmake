# gpu-loader's own GPU programs. Name this file in GPU_LOADER_INCLUDE.

add_custom_target(gpu-loader-benchmarks)

add_benchmark(
  memory_benchmark
  SUITE gpu-loader-benchmarks
  SRCS ${CMAKE_CURRENT_LIST_DIR}/memory_benchmark.cpp
  LOADER_ARGS --threads 64
)

# An ordinary program, which runs under upstream's loader too. IS_GPU_BENCHMARK only
# keeps it out of check-libc.
add_custom_target(gpu-loader-workloads)
add_libc_hermetic(
  workloads
  IS_GPU_BENCHMARK
  SUITE gpu-loader-workloads
  SRCS ${CMAKE_CURRENT_LIST_DIR}/workloads.cpp
  DEPENDS
    libc.src.stdio.feof
    libc.src.stdio.fread
    libc.src.stdio.fwrite
    libc.src.stdio.printf
    libc.src.stdio.puts
    libc.src.stdio.stdin
    libc.src.stdio.stdout
    libc.src.stdlib.atoi
)
