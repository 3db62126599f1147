// What half.cpp provides. A 16-bit float travels as the low 16 bits of a word, and a pair as all 32.
#pragma once

namespace cuda100 {

enum class Rounding { Nearest, TowardZero, Down, Up };

#define CUDA100_DECLARE_FORMAT(format, one, infinity)                          \
  namespace format {                                                           \
  constexpr unsigned kOnes = one * 0x10001u, kInfinity = infinity;             \
  float widen_half(unsigned bits);                                             \
  unsigned round_to_half(double value, Rounding rounding = Rounding::Nearest); \
  unsigned double_to_half(double value);                                       \
  unsigned half_fma(unsigned a, unsigned b, unsigned c);                       \
  unsigned half2_fma(unsigned a, unsigned b, unsigned c);                      \
  }
CUDA100_DECLARE_FORMAT(fp16, 0x3c00, 0x7c00)
CUDA100_DECLARE_FORMAT(bf16, 0x3f80, 0x7f80)

namespace below_half {
// 8-bit floats. E5M2 is the top byte of a half, and every E4M3 is a half too.
unsigned fp8_to_half(unsigned bits, bool is_e5m2);
unsigned round_to_fp8(double value, bool is_e5m2, bool saturates);
}  // namespace below_half

}  // namespace cuda100
