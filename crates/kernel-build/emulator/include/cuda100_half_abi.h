// What half.cpp provides. A half travels as the low 16 bits of a word, and a half2 as all 32.
#pragma once

namespace cuda100 {

enum class Rounding { Nearest, TowardZero, Down, Up };

float widen_half(unsigned bits);
unsigned round_to_half(double value, Rounding rounding = Rounding::Nearest);
unsigned double_to_half(double value);
unsigned half_fma(unsigned a, unsigned b, unsigned c);
unsigned half2_fma(unsigned a, unsigned b, unsigned c);

}  // namespace cuda100
