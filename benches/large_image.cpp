// A program that is MEGABYTES large, and fails unless its last word arrived.

#include <stdint.h>

constexpr int WORDS = MEGABYTES * 1000 * 1000 / sizeof(uint64_t);

#pragma clang diagnostic ignored "-Wc99-designator"
#pragma clang diagnostic ignored "-Wgnu-designator"
static volatile uint64_t table[WORDS] = {[0 ... WORDS - 1] = 7};

extern "C" int main(int argc, char **, char **) {
  return table[WORDS - argc] != 7;
}
