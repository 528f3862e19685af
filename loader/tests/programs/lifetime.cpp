// COUNT constructors and destructors, declared out of order, around main.

#include "src/stdio/puts.h"
#include "src/stdlib/atexit.h"

using LIBC_NAMESPACE::puts;

#define PAIR(priority)                                                         \
  [[gnu::constructor(priority)]] static void construct_##priority() {          \
    puts("construct " #priority);                                              \
  }                                                                            \
  [[gnu::destructor(priority)]] static void destroy_##priority() {             \
    puts("destroy " #priority);                                                \
  }

#if COUNT >= 1
PAIR(200)
#endif
#if COUNT >= 3
PAIR(1000)
PAIR(101)

// nvlink declares no stack size for a kernel that runs this.
[[gnu::constructor(2000)]] static void use_a_large_frame() {
  volatile char frame[6000];
  for (volatile char &byte : frame)
    byte = 1;
}
#endif

#ifdef __NVPTX__
#define KERNEL extern "C" [[gnu::visibility("protected"), clang::nvptx_kernel]]
#else
#define KERNEL extern "C" [[gnu::visibility("protected"), clang::amdgpu_kernel]]
#endif

KERNEL void first_kernel() { puts("first"); }
KERNEL void second_kernel() { puts("second"); }

extern "C" int main(int, char **, char **) {
  LIBC_NAMESPACE::atexit([] { puts("atexit"); });
  puts("main");
  return 3;
}
