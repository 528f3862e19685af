// The least that the loader takes for a program, with no libc, so that a test
// can build it for any target. Its status is the clock rate that it was given,
// in MHz.

#define VISIBLE [[gnu::visibility("protected")]]
#define KERNEL VISIBLE [[clang::amdgpu_kernel]]

extern "C" {

VISIBLE unsigned long __llvm_libc_clock_freq;
#ifdef CLIENT_ADDRESS
VISIBLE unsigned long __llvm_libc_rpc_client = CLIENT_ADDRESS;
#else
VISIBLE unsigned long __llvm_rpc_client[552 / 8];
#endif

KERNEL void _begin(int, char **, char **) {}

KERNEL void _start(int, char **, char **, int *status) {
#ifdef LAST_REGISTER
  asm volatile("" ::: LAST_REGISTER);
#endif
#ifdef DYNAMIC_STACK
  *(volatile char *)__builtin_alloca(*status + 1) = 0;
#endif
#ifdef ILLEGAL_INSTRUCTION
  asm volatile(".long 0xffffffff");
#endif
  // Using a hidden argument is what gives a kernel any.
  if (__builtin_amdgcn_workgroup_size_x() < 1000)
    *status = __llvm_libc_clock_freq / 1000000;
}

KERNEL void _end() {}
}
