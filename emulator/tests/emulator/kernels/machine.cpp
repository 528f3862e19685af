// Kernels that use what surrounds arithmetic: the grid, memory and other waves.

#define ADD(word, value) __atomic_fetch_add(&(word), value, __ATOMIC_SEQ_CST)
#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)

// Counts the visits to each point of a 16 x 16 x 16 grid of 4 x 3 x 7 blocks.
KERNEL(visit) {
  u32 x = 4 * BLOCK + THREAD;
  u32 y =
      3 * __builtin_amdgcn_workgroup_id_y() + __builtin_amdgcn_workitem_id_y();
  u32 z =
      7 * __builtin_amdgcn_workgroup_id_z() + __builtin_amdgcn_workitem_id_z();
  ADD(data[256 * z + 16 * y + x], __builtin_amdgcn_grid_size_y());
}

[[gnu::noinline]] static void exchange(u64 *a, u64 *b) {
  u64 kept = *a;
  *a = *b;
  *b = kept;
}

// Reverses each block's 256 words. The last wave ends before the barrier.
KERNEL(reverse) {
  SHARED u64 words[256];
  if (THREAD >= 256)
    return;
  u64 own = 0;
  exchange(&own, &data[256 * BLOCK + THREAD]);
  exchange(&own, (u64 *)&words[THREAD]);
  barrier();
  data[256 * BLOCK + THREAD] = words[255 - THREAD];
}

[[gnu::noinline]] static u64 fibonacci(u64 n) {
  volatile u64 kept = n;
  return n < 2 ? n : fibonacci(kept - 1) * 1 + fibonacci(kept - 2) + (kept - n);
}
static u64 twice(u64 n) { return 2 * n; }
static u64 (*volatile functions[])(u64) = {fibonacci, twice};

KERNEL(call) { data[THREAD] = functions[THREAD % 2](data[THREAD]); }

// Stores a word at every alignment in the stack, and reads it back shifted.
KERNEL(unaligned) {
  using loose = u64 __attribute__((aligned(1)));
  volatile u8 bytes[32] = {};
  *(volatile loose *)&bytes[THREAD % 8] = data[THREAD];
  bytes[2] = bytes[2];
  data[THREAD] = *(volatile loose *)&bytes[THREAD % 8 + 1];
}

template <typename T, typename Pointer>
static void every_atomic(Pointer words) {
  const T value = T(THREAD) - 100;
  ADD(words[0], value);
  __atomic_fetch_sub(&words[1], value, __ATOMIC_RELAXED);
  __atomic_fetch_min(&words[2], value, __ATOMIC_RELAXED);
  __atomic_fetch_max(&words[3], value, __ATOMIC_RELAXED);
  __atomic_fetch_or(&words[4], T(1) << THREAD % 7, __ATOMIC_RELAXED);
  __atomic_fetch_and(&words[4], ~(T(1) << (8 + THREAD % 7)), __ATOMIC_RELAXED);
  __atomic_fetch_xor(&words[5], T(THREAD == 9 ? 0 : THREAD), __ATOMIC_RELAXED);
  ADD(words[7], __atomic_exchange_n(&words[6], T(3), __ATOMIC_RELAXED));
  for (T seen = 0;
       !__atomic_compare_exchange_n(&words[8], &seen, seen + 2, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
    ;
}

template <typename T> static void atomics_in_lds(u64 *data) {
  SHARED T words[9];
  if (THREAD < 9)
    words[THREAD] = 0;
  barrier();
  every_atomic<T>(words);
  barrier();
  if (THREAD < 9)
    ((T *)data)[THREAD] = words[THREAD];
}

KERNEL(global_i32) { every_atomic<i32>((i32 *)data); }
KERNEL(global_i64) { every_atomic<i64>((i64 *)data); }
KERNEL(lds_i32) { atomics_in_lds<i32>(data); }
KERNEL(lds_i64) { atomics_in_lds<i64>(data); }

// Blocks pass a turn from the last to the first, spinning without sleep.
KERNEL(relay) {
  while (LOAD(data[0]) != BLOCK)
    ;
  data[1] = 3 * data[1] + BLOCK;
  __atomic_store_n(&data[0], BLOCK - 1ul, __ATOMIC_RELEASE);
}

KERNEL(wait_for_host) {
  while (!LOAD(data[0]))
    __builtin_amdgcn_s_sleep(2);
}

KERNEL(wait_ticks) {
  for (u64 start = __builtin_readsteadycounter();
       __builtin_readsteadycounter() - start < data[0];)
    __builtin_amdgcn_s_sleep(2);
}
