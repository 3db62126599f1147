// The frame of every kernel whose results are compared with a GPU's.
#pragma once

constexpr unsigned kAll = 0xffffffffu;

// a, b and c are random words, and x and y are floats with the awkward values well represented.
#define RESULT(name, expression)                                                                              \
  extern "C" __global__ void name(const unsigned* in, unsigned long long* out) {                              \
    const int t = blockIdx.x * blockDim.x + threadIdx.x;                                                      \
    const Operands o = {in[3 * t], in[3 * t + 1], in[3 * t + 2], awkward(in[3 * t]), awkward(in[3 * t + 1])}; \
    static_cast<void>(o);                                                                                     \
    out[t] = bits(expression);                                                                                \
  }

struct Operands {
  unsigned a, b, c;
  float x, y;
};

__device__ float awkward(unsigned word) {
  switch (word % 16) {
    case 0:
      return __uint_as_float(word & 0x80000000u);
    case 1:
      return __uint_as_float((word & 0x80000000u) | 0x7f800000u);
    case 2:
      return __uint_as_float(0x7fc00000u);
    case 3:
    case 4:
    case 5:
      return (static_cast<int>(word >> 20) - 2048) * 0.5f;
    case 6:
    case 7:
      return static_cast<int>(word) * 2.0f;
    default:
      return __uint_as_float(word);
  }
}

template <class T>
__device__ unsigned long long bits(T value) {
  return value;
}
// Which NaN an operation gives is not specified.
__device__ unsigned long long bits(float value) { return value != value ? 1 : __float_as_uint(value); }
__device__ unsigned long long bits(double value) { return value != value ? 1 : __double_as_longlong(value); }

// Any bits at all, a float's awkward values, and numbers near the limits of the integers.
__device__ double awkward(unsigned high, unsigned low) {
  if (low % 4 == 0) return awkward(high);
  if (low % 4 == 1) return __hiloint2double(high, low);
  return __hiloint2double((high & 0x83ffffffu) | (low % 4 == 2 ? 0x40000000u : 0x3c000000u), low);
}

// Several results as one.
__device__ unsigned long long joined() { return 0; }
template <class First, class... Rest>
__device__ unsigned long long joined(First first, Rest... rest) {
  return joined(rest...) * 0x100000001b3ull + bits(first);
}
