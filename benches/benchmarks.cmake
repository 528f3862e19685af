# gpu-loader's own GPU programs. Name this file in GPU_LOADER_INCLUDE.
#
# add_benchmark is libc's, and adds to `ninja gpu-benchmark`. The rest are ordinary
# programs, which IS_GPU_BENCHMARK only keeps out of check-libc.

set(here ${CMAKE_CURRENT_LIST_DIR})
add_custom_target(gpu-loader-benchmarks)
add_custom_target(gpu-loader-programs)

foreach(name IN ITEMS busy_wait memory)
  add_benchmark(
    ${name}_benchmark
    SUITE gpu-loader-benchmarks
    SRCS ${here}/${name}_benchmark.cpp
    LOADER_ARGS --threads 64
  )
endforeach()

add_libc_hermetic(
  busy_wait_slowed
  IS_GPU_BENCHMARK
  SUITE gpu-loader-programs
  SRCS ${here}/busy_wait_benchmark.cpp
  COMPILE_OPTIONS -DPERCENT=103
  LINK_LIBRARIES LibcGpuBenchmark.hermetic
  DEPENDS libc.src.stdio.printf
)

set(functions stdio.feof stdio.fprintf stdio.fread stdio.fwrite stdio.printf stdio.puts
  stdio.stderr stdio.stdin stdio.stdout stdlib.atoi)
list(TRANSFORM functions PREPEND libc.src.)
add_libc_hermetic(
  workloads
  IS_GPU_BENCHMARK
  SUITE gpu-loader-programs
  SRCS ${here}/workloads.cpp
  DEPENDS ${functions}
)

# Large inputs and small ones, for timing the loader. They are slow to build.
add_custom_target(gpu-loader-scale)
foreach(megabytes IN ITEMS 5 50)
  add_libc_hermetic(
    scale.image_${megabytes}
    IS_GPU_BENCHMARK
    SUITE gpu-loader-scale
    SRCS ${here}/large_image.cpp
    COMPILE_OPTIONS -DMEGABYTES=${megabytes}
  )
endforeach()
foreach(rows IN ITEMS 100 1000)
  add_libc_hermetic(
    scale.rows_${rows}
    IS_GPU_BENCHMARK
    SUITE gpu-loader-scale
    SRCS ${here}/many_benchmarks.cpp
    COMPILE_OPTIONS -DROWS=${rows}
    LINK_LIBRARIES LibcGpuBenchmark.hermetic
    DEPENDS libc.src.stdio.printf
  )
endforeach()

# The rest need the call index and the input generators of LLVM 22.
if(NOT EXISTS ${LIBC_SOURCE_DIR}/benchmarks/gpu/Random.h)
  return()
endif()

add_benchmark(
  divergence_benchmark
  SUITE gpu-loader-benchmarks
  SRCS ${here}/divergence_benchmark.cpp
  LOADER_ARGS --threads 32
)

foreach(name IN ITEMS busy_block known_means)
  add_libc_hermetic(
    ${name}_benchmark
    IS_GPU_BENCHMARK
    SUITE gpu-loader-programs
    SRCS ${here}/${name}_benchmark.cpp
    LINK_LIBRARIES LibcGpuBenchmark.hermetic
    DEPENDS libc.src.stdio.printf
  )
endforeach()

# libc has worked out how to link the vendor's library, if there is one.
get_directory_property(vendor_flags DIRECTORY src/math DEFINITION math_benchmark_flags)
if(NOT vendor_flags)
  message(STATUS "gpu-loader: no libdevice or ocml, so no trigonometry benchmark")
  return()
endif()
include(${here}/variants.cmake)

set(functions math.cosf math.sincosf math.sinf math.tanf stdio.printf)
list(TRANSFORM functions PREPEND libc.src.)

add_benchmark(
  trigonometry_benchmark
  SUITE gpu-loader-benchmarks
  SRCS ${here}/trigonometry_benchmark.cpp
  COMPILE_OPTIONS ${vendor_flags}
  DEPENDS ${functions}
  LOADER_ARGS --threads 64
)

add_libc_hermetic(
  trigonometry_check
  IS_GPU_BENCHMARK
  SUITE gpu-loader-programs
  SRCS ${here}/trigonometry_check.cpp
  COMPILE_OPTIONS ${vendor_flags}
  DEPENDS ${functions}
  LOADER_ARGS --threads 1 --blocks 512
)
