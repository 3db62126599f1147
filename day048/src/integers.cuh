// Four columns of x as 16-bit integers, and their dot product with four levels.
#pragma once

constexpr float kLargestShort = 32767;

// Two to a word, the first in the low half.
struct FourShorts {
  int front, back;
};

// The larger of two magnitudes. Comparing their bits keeps a NaN, which fmaxf would drop.
__device__ inline float larger_magnitude(float largest, float value) {
  return __int_as_float(max(__float_as_int(largest), __float_as_int(value) & 0x7fffffff));
}

// Floats near 1.5 * 2^23 are 1 apart, so adding that rounds a value to an integer, and leaves it in the low bits.
// That costs nothing here, since it fuses with the multiplication. A conversion is among the slowest instructions.
__device__ inline FourShorts to_shorts(const float (&values)[4], float factor) {
  const auto rounded = [&](int i) { return __float_as_uint(values[i] * factor + 12582912.0f); };
  constexpr unsigned kLowHalves = 0x5410;
  return {int(__byte_perm(rounded(0), rounded(1), kLowHalves)), int(__byte_perm(rounded(2), rounded(3), kLowHalves))};
}

__device__ inline int signed_byte(unsigned word, int index) { return static_cast<signed char>(word >> 8 * index); }

// sum + the dot product of four shorts and four signed bytes. From sm_61, one instruction does half of it.
__device__ inline int add_dot(int sum, FourShorts x, unsigned bytes) {
#if __CUDA_ARCH__ >= 610
  return __dp2a_hi(x.back, int(bytes), __dp2a_lo(x.front, int(bytes), sum));
#else
  return sum + short(x.front) * signed_byte(bytes, 0) + (x.front >> 16) * signed_byte(bytes, 1) +
         short(x.back) * signed_byte(bytes, 2) + (x.back >> 16) * signed_byte(bytes, 3);
#endif
}
