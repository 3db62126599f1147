// The arithmetic behind cuda_fp16.h, linked only into the libraries that include it. It is optimised and
// uninstrumented.
#include "cuda100_half_abi.h"

namespace {

using cuda100::Rounding;
using Bits = unsigned long long;

constexpr unsigned kSign = 0x8000, kInfinity = 0x7c00, kLargest = 0x7bff;
// A GPU gives this one NaN, whichever it was given.
constexpr unsigned kNaN = 0x7fff;
constexpr int kFractionBits = 10, kLowestExponent = -14, kHighestExponent = 15;
constexpr int kDoubleFractionBits = 52, kDoubleBias = 1023;

template <class To, class From>
To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace

namespace cuda100 {

float widen_half(unsigned bits) {
  const unsigned magnitude = bits & (kSign - 1), sign = (bits & kSign) << 16;
  if (magnitude > kInfinity) return same_bits<float>(0x7fffffffu);
  if (magnitude == kInfinity) return same_bits<float>(sign | 0x7f800000u);
  if (magnitude >> kFractionBits == 0) return same_bits<float>(sign | same_bits<unsigned>(magnitude / 16777216.0f));
  // A float has 13 more bits of fraction, and its exponent's bias is 112 more.
  return same_bits<float>(sign | ((magnitude << 13) + (112u << 23)));
}

unsigned round_to_half(double value, Rounding rounding) {
  if (value != value) return kNaN;
  const Bits bits = same_bits<Bits>(value), leading_one = 1ull << kDoubleFractionBits;
  const unsigned sign = bits >> 48 & kSign;
  const int exponent = static_cast<int>(bits >> kDoubleFractionBits & 0x7ff) - kDoubleBias;
  const bool is_nearest = rounding == Rounding::Nearest,
             is_outward = rounding == (sign ? Rounding::Down : Rounding::Up);
  if (exponent > kHighestExponent)
    return sign | (is_nearest || is_outward || exponent > kDoubleBias ? kInfinity : kLargest);
  if (exponent < kLowestExponent - kFractionBits - 1) return sign | (is_outward && value != 0);

  // A subnormal keeps fewer bits. In a normal number the leading one adds to the exponent's field, as does a carry.
  const int scale = exponent < kLowestExponent ? kLowestExponent : exponent;
  const int dropped = kDoubleFractionBits - kFractionBits + scale - exponent;
  const Bits significand = (bits & (leading_one - 1)) | leading_one, last_place = 1ull << dropped;
  const Bits bias = is_nearest ? last_place / 2 - 1 + (significand >> dropped & 1) : is_outward ? last_place - 1 : 0;
  return sign | (((scale - kLowestExponent) << kFractionBits) + ((significand + bias) >> dropped));
}

// Unlike any other, a double's NaN keeps its sign and the top of its fraction.
unsigned double_to_half(double value) {
  if (value == value) return round_to_half(value, Rounding::Nearest);
  const Bits bits = same_bits<Bits>(value);
  return (bits >> 48 & kSign) | 0x7e00 | (bits >> (kDoubleFractionBits - kFractionBits) & 0x3ff);
}

// A double holds the product exactly. It rounds the sum only where the product is under 2^-31 of c, and then the sum is
// nowhere near a tie between two halves. So the result is that of a single rounding.
unsigned half_fma(unsigned a, unsigned b, unsigned c) {
  return round_to_half(static_cast<double>(widen_half(a)) * widen_half(b) + widen_half(c), Rounding::Nearest);
}

unsigned half2_fma(unsigned a, unsigned b, unsigned c) {
  return half_fma(a, b, c) | half_fma(a >> 16, b >> 16, c >> 16) << 16;
}

}  // namespace cuda100
