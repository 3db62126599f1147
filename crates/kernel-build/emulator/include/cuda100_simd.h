// What simd.cpp provides: arithmetic on the two shorts or the four bytes of a word. It is linked when a kernel names
// anything in this namespace.
#pragma once

// Each row is a name without its 2 or 4, how a lane is read, and the result for lanes `a` and `b`.
#define CUDA100_SIMD_UNARY(X)                        \
  X(__vabs, signed, a < 0 ? -a : a)                  \
  X(__vabsss, signed, clamped<Lane>(a < 0 ? -a : a)) \
  X(__vneg, signed, -a)                              \
  X(__vnegss, signed, clamped<Lane>(-a))
#define CUDA100_SIMD_BINARY(X)                      \
  X(__vadd, unsigned, a + b)                        \
  X(__vaddss, signed, clamped<Lane>(a + b))         \
  X(__vaddus, unsigned, clamped<Lane>(a + b))       \
  X(__vsub, unsigned, a - b)                        \
  X(__vsubss, signed, clamped<Lane>(a - b))         \
  X(__vsubus, unsigned, clamped<Lane>(a - b))       \
  X(__vavgs, signed, (a + b + (a + b >= 0)) >> 1)   \
  X(__vavgu, unsigned, (a + b + 1) >> 1)            \
  X(__vhaddu, unsigned, (a + b) >> 1)               \
  X(__vabsdiffs, signed, a < b ? b - a : a - b)     \
  X(__vabsdiffu, unsigned, a < b ? b - a : a - b)   \
  X(__vmaxs, signed, a < b ? b : a)                 \
  X(__vmaxu, unsigned, a < b ? b : a)               \
  X(__vmins, signed, a < b ? a : b)                 \
  X(__vminu, unsigned, a < b ? a : b)               \
  CUDA100_SIMD_COMPARISON(X, eq, unsigned, a == b)  \
  CUDA100_SIMD_COMPARISON(X, ne, unsigned, a != b)  \
  CUDA100_SIMD_COMPARISON(X, ges, signed, a >= b)   \
  CUDA100_SIMD_COMPARISON(X, geu, unsigned, a >= b) \
  CUDA100_SIMD_COMPARISON(X, gts, signed, a > b)    \
  CUDA100_SIMD_COMPARISON(X, gtu, unsigned, a > b)  \
  CUDA100_SIMD_COMPARISON(X, les, signed, a <= b)   \
  CUDA100_SIMD_COMPARISON(X, leu, unsigned, a <= b) \
  CUDA100_SIMD_COMPARISON(X, lts, signed, a < b)    \
  CUDA100_SIMD_COMPARISON(X, ltu, unsigned, a < b)
#define CUDA100_SIMD_COMPARISON(X, name, sign, holds) X(__vset##name, sign, holds) X(__vcmp##name, sign, -(holds))

#define CUDA100_DECLARE_UNARY(name, ...) unsigned name##2(unsigned), name##4(unsigned);
#define CUDA100_DECLARE_BINARY(name, ...) unsigned name##2(unsigned, unsigned), name##4(unsigned, unsigned);

inline namespace cuda100_simd {

CUDA100_SIMD_UNARY(CUDA100_DECLARE_UNARY)
CUDA100_SIMD_BINARY(CUDA100_DECLARE_BINARY)
// Sums of the lanes' absolute differences.
CUDA100_DECLARE_BINARY(__vsads)
CUDA100_DECLARE_BINARY(__vsadu)

// The position of the nth set bit from `base`, upward or for a negative n downward; all ones if there is none.
unsigned __fns(unsigned mask, unsigned base, int n);

}  // namespace cuda100_simd
