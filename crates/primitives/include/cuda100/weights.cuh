// A linear layer whose weights are floats, halves or bytes. Its inputs and its sums are always floats.
#pragma once

#include <cuda_fp16.h>

#include "dot.cuh"

namespace primitives {

constexpr int kFp32 = 0, kFp16 = 1, kInt8 = 2;

// Output r is dot(row r of the weights, input) * scales[r] + biases[r].
struct Linear {
  const void* weights;
  const float* scales;
  const float* biases;
  int rows;
  int fours;  // In a row.
  int precision;
  int bytes_in_four;
};

// Four neighbours in a row, which one instruction loads, are a float4, these, or a FourBytes.
struct alignas(8) FourHalves {
  unsigned front, back;  // nvcc would load two `half2`s one at a time.
};

__device__ inline float4 widened(FourHalves four) {
  const float2 front = __half22float2(reinterpret_cast<const __half2&>(four.front));
  const float2 back = __half22float2(reinterpret_cast<const __half2&>(four.back));
  return make_float4(front.x, front.y, back.x, back.y);
}
__device__ inline float4 widened(float4 four) { return four; }

struct FourBytes {
  unsigned all;  // Each is signed.
};

// Converting an integer is slow. But a float near 2^23 counts in ones, so a byte can be put straight into its low bits.
__device__ inline float4 bytes_as_floats(FourBytes four) {
  const unsigned raised = four.all ^ 0x80808080;  // Each byte plus 128, which is never negative.
  constexpr unsigned kTwoToThe23 = 0x4b000000;
  const auto one = [&](int i) {
    return __uint_as_float(__byte_perm(raised, kTwoToThe23, 0x7650 + i)) - (8388608 + 128);
  };
  return make_float4(one(0), one(1), one(2), one(3));
}
__device__ inline float4 widened(FourBytes four) { return bytes_as_floats(four); }

// Calls `visit` with the layer's weights, as a pointer of their own type. So it is compiled once for each precision.
template <class Visit>
__device__ void with_weights(const Linear& layer, Visit visit) {
  if (layer.precision == kFp32) {
    visit(static_cast<const float4*>(layer.weights));
  } else if (layer.precision == kFp16) {
    visit(static_cast<const FourHalves*>(layer.weights));
  } else {
    visit(static_cast<const FourBytes*>(layer.weights));
  }
}

}  // namespace primitives
