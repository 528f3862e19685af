// A faster function is no use if it is wrong. Each block takes an angle of its
// own, from -8 to 8, and checks libc against the vendor and against itself.

#include "src/__support/GPU/utils.h"
#include "src/stdio/printf.h"
#include "trigonometry.h"

namespace libc = LIBC_NAMESPACE;

// The vendors allow themselves 4 units in the last place.
static int differs(const char *what, float x, float ours, float other) {
  if (__builtin_fabsf(ours - other) <= 6 * 0x1p-23f * __builtin_fabsf(ours))
    return 0;
  libc::printf("%s at %a: %a against %a\n", what, x, ours, other);
  return 1;
}

extern "C" int main(int, char **, char **) {
  const auto block = static_cast<float>(libc::gpu::get_block_id());
  const auto blocks = static_cast<float>(libc::gpu::get_num_blocks());
  const float x = 16 * (block + 0.5f) / blocks - 8;

  const float sine = libc::sinf(x), cosine = libc::cosf(x);
  const float tangent = libc::tanf(x);
  float ours[2], theirs[2];
  libc::sincosf(x, &ours[0], &ours[1]);
  vendor::sincosf(x, &theirs[0], &theirs[1]);

  // The program's status is the OR of what every thread returns.
  return differs("the vendor's sinf", x, sine, vendor::sinf(x)) |
         differs("the vendor's cosf", x, cosine, vendor::cosf(x)) |
         differs("the vendor's tanf", x, tangent, vendor::tanf(x)) |
         differs("the vendor's sincosf, sine", x, sine, theirs[0]) |
         differs("the vendor's sincosf, cosine", x, cosine, theirs[1]) |
         differs("sincosf, sine", x, sine, ours[0]) |
         differs("sincosf, cosine", x, cosine, ours[1]) |
         differs("sinf over cosf", x, tangent, sine / cosine);
}
