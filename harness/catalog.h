// Tells the host which benchmarks the image has. loader/src/bench/catalog.rs is
// the other end.

#pragma once

namespace {

struct Catalog {
  uint32_t registered; // May exceed MAX_BENCHMARKS, which the host refuses.
  uint32_t overhead;
  uint64_t bytes; // Of all the entries, whether or not they fitted.
};

// Followed by the suite's name and the benchmark's, without padding.
struct Entry {
  uint64_t function;
  uint64_t object; // What a function object is called on, or 0.
  uint32_t takes_index;
  uint32_t threads;
  uint32_t suite_bytes;
  uint32_t name_bytes;
};

[[gnu::noinline]] char *append(char *out, const void *from, size_t bytes) {
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < bytes; ++i)
    *out++ = static_cast<const char *>(from)[i];
  return out;
}

void nothing() {}

} // namespace

// The host works out from this which function an address belongs to; see
// loader/src/image/effects.
extern "C" {
[[gnu::used, gnu::retain,
  gnu::visibility("protected")]] void (*__gpu_loader_functions)() = nothing;
}

KERNEL void __gpu_loader_list_v2(Catalog *catalog, uint64_t capacity) {
  char *out = reinterpret_cast<char *>(catalog + 1);
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < registered && i < MAX_BENCHMARKS; ++i) {
    const auto suite = registry[i]->suite_name;
    const auto name = registry[i]->test_name;
    Entry entry = {};
    entry.takes_index = describe(*registry[i], entry.function, entry.object);
    entry.threads = registry[i]->num_threads;
    entry.suite_bytes = static_cast<uint32_t>(suite.size());
    entry.name_bytes = static_cast<uint32_t>(name.size());
    bytes += sizeof(entry) + suite.size() + name.size();
    if (bytes > capacity)
      continue;
    out = append(out, &entry, sizeof(entry));
    out = append(out, suite.data(), suite.size());
    out = append(out, name.data(), name.size());
  }
  *catalog = {registered, static_cast<uint32_t>(clock_overhead(registry[0])),
              bytes};
}
