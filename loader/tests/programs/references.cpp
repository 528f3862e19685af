// Functions that reach a variable in each way that there is, and ones that do
// not. It needs no libc.

namespace {

int variable;

[[gnu::noinline]] int writer(int x) { return variable += x; }
[[gnu::noinline]] int reader(int x) {
  static constexpr int TABLE[] = {3, 1, 4, 1, 5, 9, 2, 6};
  return TABLE[x % 8];
}

} // namespace

#define KEPT extern "C" [[gnu::used, gnu::retain]]

KEPT int reads_constants(int x) { return "constants"[x]; }
KEPT int calls_a_writer(int x) { return writer(x) + 1; }
KEPT int calls_a_reader(int x) { return reader(x) + 1; }
KEPT int calls_a_writer_by_table(int x) {
  static constexpr int (*TABLE[])(int) = {reader, writer, reader, reader};
  return TABLE[x](x) + 1;
}

extern "C" {
[[gnu::used, gnu::retain]] int (*__gpu_loader_functions)(int) = calls_a_writer;
[[gnu::visibility("protected"), clang::amdgpu_kernel]] void kernel() {
  __gpu_loader_functions(1);
}
}
