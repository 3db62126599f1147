// The intrinsics that work on the parts of a word. It is optimised and uninstrumented.
#include "cuda100_simd.h"

namespace {

template <class Lane>
int clamped(int value) {
  constexpr int kValues = 1 << 8 * sizeof(Lane);
  constexpr int kLowest = Lane(-1) < 0 ? -kValues / 2 : 0, kHighest = kLowest + kValues - 1;
  return value < kLowest ? kLowest : value > kHighest ? kHighest : value;
}

unsigned sum_of_shorts(unsigned word) { return (word & 0xffff) + (word >> 16); }
unsigned sum_of_bytes(unsigned word) { return sum_of_shorts((word & 0xff00ff) + (word >> 8 & 0xff00ff)); }

}  // namespace

#define EACH_LANE(Type, first, second, result)                     \
  using Lane = Type;                                               \
  constexpr int kBits = 8 * sizeof(Lane);                          \
  unsigned word = 0;                                               \
  for (int shift = 0; shift < 32; shift += kBits) {                \
    const int a = Lane(first >> shift), b = Lane(second >> shift); \
    word |= ((result) & ((1u << kBits) - 1)) << shift;             \
  }                                                                \
  return word;

#define DEFINE_UNARY(name, sign, result)                               \
  unsigned name##2(unsigned x) { EACH_LANE(sign short, x, 0, result) } \
  unsigned name##4(unsigned x) { EACH_LANE(sign char, x, 0, result) }
#define DEFINE_BINARY(name, sign, result)                                          \
  unsigned name##2(unsigned x, unsigned y) { EACH_LANE(sign short, x, y, result) } \
  unsigned name##4(unsigned x, unsigned y) { EACH_LANE(sign char, x, y, result) }

inline namespace cuda100_simd {

CUDA100_SIMD_UNARY(DEFINE_UNARY)
CUDA100_SIMD_BINARY(DEFINE_BINARY)

unsigned __vsads2(unsigned x, unsigned y) { return sum_of_shorts(__vabsdiffs2(x, y)); }
unsigned __vsadu2(unsigned x, unsigned y) { return sum_of_shorts(__vabsdiffu2(x, y)); }
unsigned __vsads4(unsigned x, unsigned y) { return sum_of_bytes(__vabsdiffs4(x, y)); }
unsigned __vsadu4(unsigned x, unsigned y) { return sum_of_bytes(__vabsdiffu4(x, y)); }

unsigned __fns(unsigned mask, unsigned base, int n) {
  if (n == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
  const int step = n < 0 ? -1 : 1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if (mask >> bit & 1 && (n -= step) == 0) return bit;
  }
  return ~0u;
}

}  // namespace cuda100_simd
