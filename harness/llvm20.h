// The benchmarks of LLVM 20 and 21 use things that their libc no longer has.
// This is included ahead of them.

// The fence that LLVM 22's benchmarks use.
namespace LIBC_NAMESPACE::gpu {
[[gnu::always_inline]] inline void memory_fence() {
  __scoped_atomic_thread_fence(__ATOMIC_ACQ_REL, __MEMORY_SCOPE_DEVICE);
}
} // namespace LIBC_NAMESPACE::gpu

// Without the declarations of the vendor's functions, its rows are left out.
#if !__has_include("src/math/nvptx/declarations.h")
#undef NVPTX_MATH_FOUND
#undef AMDGPU_MATH_FOUND
#endif
