// What every test kernel starts with.

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long;
using i64 = long;

#ifdef __AMDGPU__
#define KERNEL(name)                                                           \
  extern "C" [[gnu::visibility("protected"), clang::amdgpu_kernel]] void name( \
      u64 *data)
#define SHARED                                                                 \
  [[clang::loader_uninitialized]] static __attribute__((address_space(3)))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK __builtin_amdgcn_workgroup_id_x()

[[maybe_unused]] static void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#endif
