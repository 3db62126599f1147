// What half and bfloat16 share outright. The rest is written once too, in terms of macros that each format defines:
//
//   CUDA100_FORMAT                its namespace in cuda100_half_abi.h
//   CUDA100_HALF, CUDA100_HALF2   its type and its pair, and with _RAW their plain bits
//   CUDA100_NAMED(before, after)  the name of a function, around the format's own word
//   CUDA100_HALF_DOUBLED          the one function whose name has that word twice
#pragma once

#include "cuda100_atomics.h"
#include "cuda100_half_abi.h"
#include "cuda100_math.h"
#include "cuda100_sync.h"
#include "cuda100_vectors.h"

// Every other call is reported to the emulator, which takes longer than the arithmetic. This is not for a function that
// a kernel calls, whose accesses would lose their line.
#define CUDA100_UNSEEN inline __attribute__((always_inline))

namespace cuda100 {

// Selects the constructors that take bits.
enum class FromBits { Tag };

// A GPU clamps to the integer's range. NaN gives 0, except in 64 bits.
template <class Int>
Int half_to_integer(double whole) {
  constexpr Bits kTopBit = 1ull << (8 * sizeof(Int) - 1);
  constexpr Int kLowest = Int(-1) < 0 ? kTopBit : 0, kHighest = ~kLowest;
  return saturate<Int>(whole, kLowest, kHighest, sizeof(Int) == 8 ? kTopBit : 0);
}

// A 64-bit integer that a double would round keeps a last bit that says so. Rounding it again is then right.
template <class T>
CUDA100_UNSEEN double to_odd(T x) {
  constexpr long long kExact = 1ll << 53;
  const bool is_exact = sizeof(T) < 8 || (x > 0 ? x < T(kExact) : -1.0 * x < kExact);
  return is_exact || !(Bits(x) & 0x7ff) ? x : T((Bits(x) & ~0x7ffull) | 0x800);
}
CUDA100_UNSEEN double to_odd(float x) { return x; }

CUDA100_UNSEEN unsigned pair_of(unsigned low, unsigned high) { return (low & 0xffff) | high << 16; }

// NaN gives 0.
CUDA100_UNSEEN double clamp_to_unit(double x) { return x > 1 ? 1 : x > 0 ? x : 0; }

}  // namespace cuda100
