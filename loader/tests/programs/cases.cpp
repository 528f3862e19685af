// `cases NAME [ARG]` does one thing that a loader has to get right.

#include "src/__support/CPP/string_view.h"
#include "src/__support/GPU/utils.h"
#include "src/__support/RPC/rpc_client.h"
#include "src/stdio/clearerr.h"
#include "src/stdio/fclose.h"
#include "src/stdio/feof.h"
#include "src/stdio/ferror.h"
#include "src/stdio/fflush.h"
#include "src/stdio/fgetc.h"
#include "src/stdio/fgets.h"
#include "src/stdio/fopen.h"
#include "src/stdio/fprintf.h"
#include "src/stdio/fputs.h"
#include "src/stdio/fread.h"
#include "src/stdio/fseek.h"
#include "src/stdio/ftell.h"
#include "src/stdio/fwrite.h"
#include "src/stdio/printf.h"
#include "src/stdio/puts.h"
#include "src/stdio/remove.h"
#include "src/stdio/ungetc.h"
#include "src/stdlib/abort.h"
#include "src/stdlib/atoi.h"
#include "src/stdlib/exit.h"
#include "src/stdlib/free.h"
#include "src/stdlib/malloc.h"
#if LLVM_RELEASE >= 20
#include "src/stdio/rename.h"
#include "src/stdlib/system.h"
#endif

#include <stdio.h>

// From LLVM 20, malloc on NVIDIA is CUDA's.
#if defined(__AMDGPU__) || LLVM_RELEASE < 20
#define MALLOC_CALLS_HOST
#endif

// Only from LLVM 23 does a header declare these.
namespace LIBC_NAMESPACE_DECL {
extern FILE *stdin, *stdout, *stderr;
}

namespace libc = LIBC_NAMESPACE;
namespace gpu = libc::gpu;

#if LLVM_RELEASE >= 20
constexpr uint32_t WRITE_LINE = LIBC_WRITE_TO_STDOUT_NEWLINE;
#else
constexpr uint16_t WRITE_LINE = RPC_WRITE_TO_STDOUT_NEWLINE;
#endif

#if LLVM_RELEASE >= 22
constexpr uint32_t INCREMENT = LIBC_TEST_INCREMENT;
#else
constexpr uint16_t INCREMENT = 0x8001;
#endif

static volatile int forever = 1;
static int *volatile nowhere = reinterpret_cast<int *>(8);

static void hang() {
  while (forever)
    ;
}

[[gnu::noinline]] static int recurse(int depth) {
  volatile int frame[64];
  frame[depth % 64] = depth;
  return depth == 0 ? 0 : recurse(depth - 1) + (frame[depth % 64] == depth);
}

static void print_all(char **strings) {
  while (*strings)
    libc::puts(*strings++);
}

static void formats() {
  const char *null = nullptr;
  libc::printf("%s|%s|%s\n", "a", null, "c");
  libc::printf("%Lf %d\n", static_cast<long double>(1.5), 7);
  libc::printf("%c %lld %hhd %5.2f %-4s| %#x %*d %p\n", 'x', -(1ll << 40), 300,
               3.14159, "ab", 255, 4, 2, null);
}

static void files() {
  FILE *file = libc::fopen("made.txt", "w+");
  libc::fprintf(file, "%s %d\nsecond line\n", "first", 1);
  libc::printf("written %ld\n", libc::ftell(file));
  libc::fseek(file, 4, SEEK_SET);
  libc::printf("sought %ld\n", libc::ftell(file));
  char line[32];
  libc::fgets(line, sizeof(line), file);
  libc::fgets(line, sizeof(line), file);
  const long position = libc::ftell(file);
  libc::printf("read %ld %s", position, line);
  libc::ungetc('!', file);
  libc::printf("again %c\n", libc::fgetc(file));
  libc::fgetc(file);
  libc::printf("end %d\n", libc::feof(file) != 0);
  libc::clearerr(file);
  libc::printf("cleared %d %d\n", libc::feof(file), libc::ferror(file));
  libc::printf("closed %d\n", libc::fclose(file));
  libc::printf("missing %d\n", libc::fopen("missing.txt", "r") == nullptr);
  libc::printf("removed %d\n", libc::remove("doomed.txt"));
  libc::fputs("never closed", libc::fopen("open.txt", "w"));
}

static bool count_on_the_host(uint64_t from, int steps) {
  uint64_t count = from;
  for (int step = 0; step < steps; ++step) {
    auto port = libc::rpc::client.open<INCREMENT>();
    port.send_and_recv(
        [&](auto *packet, uint32_t) { packet->data[0] = count; },
        [&](auto *packet, uint32_t) { count = packet->data[0]; });
#if LLVM_RELEASE < 23
    port.close();
#endif
  }
  return count == from + steps;
}

#ifdef MALLOC_CALLS_HOST
static int allocate(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    auto *block =
        static_cast<volatile uint64_t *>(libc::malloc(8 + round % 9 * 8));
    if (!block)
      return 1;
    const uint64_t mark = gpu::get_block_id() << 32 | gpu::get_thread_id();
    *block = mark;
    if (*block != mark)
      return 2;
    libc::free(const_cast<uint64_t *>(block));
  }
  return 0;
}
#endif

extern "C" int main(int argc, char **argv, char **envp) {
  const libc::cpp::string_view name = argv[1];
  const int number = argc > 2 ? libc::atoi(argv[2]) : 0;
  const int thread = static_cast<int>(gpu::get_thread_id());
  const bool first_block = gpu::get_block_id() == 0;
  char buffer[100];

  if (name == "status")
    return number << thread;
  if (name == "increment")
    return !count_on_the_host(gpu::get_block_id() << 32 | thread << 16, number);
  if (name == "arguments") {
    libc::printf("%d\n", argc);
    print_all(argv);
  } else if (name == "environment") {
    print_all(envp);
  } else if (name == "grid") {
    libc::printf("%u %u %u %u %u %u\n", gpu::get_block_id_x(),
                 gpu::get_block_id_y(), gpu::get_block_id_z(),
                 gpu::get_thread_id_x(), gpu::get_thread_id_y(),
                 gpu::get_thread_id_z());
  } else if (name == "formats") {
    formats();
  } else if (name == "lane-formats") {
    libc::printf(thread % 2 ? "%d %s %s\n" : "%d %s\n", thread, "one", "two");
  } else if (name == "both-streams") {
    libc::puts("out 1");
    libc::fputs("err 2\n", libc::stderr);
    libc::printf("out %d\n", 3);
    libc::fprintf(libc::stderr, "err %d\n", 4);
    return libc::fflush(libc::stdout) | libc::fflush(nullptr);
  } else if (name == "cat") {
    while (size_t size = libc::fread(buffer, 1, sizeof(buffer), libc::stdin))
      libc::fwrite(buffer, 1, size, libc::stdout);
  } else if (name == "read-beside-printing") {
    if (first_block)
      libc::printf("read %s", libc::fgets(buffer, sizeof(buffer), libc::stdin));
    else
      for (int i = 0; i < number; ++i)
        libc::puts("busy");
  } else if (name == "files") {
    files();
  } else if (name == "write-file") {
    libc::fputs("text", libc::fopen(argv[2], "w"));
  } else if (name == "close-stdout") {
    libc::printf("%d\n", libc::fclose(libc::stdout));
#if LLVM_RELEASE >= 20
  } else if (name == "system") {
    libc::puts("before");
    const int status = libc::system("echo during >old; cat old; exit 3");
    libc::printf("after %d %d\n", status, libc::rename("old", "new"));
#endif
#ifdef MALLOC_CALLS_HOST
  } else if (name == "allocate") {
    return allocate(number);
  } else if (name == "leak") {
    return libc::malloc(number) == nullptr;
#endif
  } else if (name == "recurse") {
    libc::printf("%d\n", recurse(number));
  } else if (name == "flood") {
    while (forever)
      libc::puts("more");
  } else {
    // The rest end badly, having printed.
    if (!first_block)
      hang();
    libc::printf("last %s\n", "words");
    if (name == "exit")
      libc::exit(number);
    if (name == "abort")
      libc::abort();
    if (name == "trap")
      __builtin_trap();
    if (name == "wild")
      *nowhere = 1;
    if (name == "hang-in-call") {
      // The start of a string whose end never comes.
      auto port = libc::rpc::client.open<WRITE_LINE>();
      port.send([](auto *packet, uint32_t) { packet->data[0] = 1000; });
      hang();
    }
    hang();
  }
  return 0;
}
