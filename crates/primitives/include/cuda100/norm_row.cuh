// LayerNorm of one row by one block, as a part of some other kernel.
#pragma once

#include "dot.cuh"
#include "reduce.cuh"
#include "vectors.cuh"

namespace primitives {

constexpr int kNormThreads = 256;
constexpr int kNormVectors = 2;  // For each thread, so a row has at most 2,048 floats.

struct Norm {
  const float4* weight;
  const float4* bias;
  int vectors;  // The float4s in a row.
  float epsilon;
};

// A block of kNormThreads calls this. `read(i)` gives the row's float4 number i, and is called once for each.
template <class Read>
__device__ void normalize_row(const Norm& norm, Read read, float4* out) {
  __shared__ ReduceStorage<float2, kNormThreads> for_both;
  __shared__ ReduceStorage<float, kNormThreads> for_variance;
  float4 x[kNormVectors] = {}, weight[kNormVectors], bias[kNormVectors];
#pragma unroll
  for (int k = 0; k < kNormVectors; ++k) {
    const int i = k * kNormThreads + threadIdx.x;
    if (i < norm.vectors) weight[k] = norm.weight[i], bias[k] = norm.bias[i], x[k] = read(i);
  }
  const float share = __fdividef(1, norm.vectors * kVectorWidth);
  const auto add_both = [](float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); };
  float2 sums = {};  // Of the values, and of their squares.
#pragma unroll
  for (const float4& v : x) sums = add_both(sums, make_float2(v.x + v.y + v.z + v.w, dot(v, v)));
  sums = block_reduce(sums, add_both, for_both);
  const float mean = sums.x * share;
  float variance = sums.y * share - mean * mean, squares = 0;
#pragma unroll
  for (int k = 0; k < kNormVectors; ++k) {
    x[k] = x[k] + make_float4(-mean, -mean, -mean, -mean);
    if (k * kNormThreads + threadIdx.x < norm.vectors) squares += dot(x[k], x[k]);
  }
  // That variance has lost one bit at most, unless the mean is large. Then it takes a second reduction.
  if (!__syncthreads_and(mean * mean <= variance)) variance = block_reduce(squares, Sum(), for_variance) * share;
  const float factor = rsqrtf(variance + norm.epsilon);
#pragma unroll
  for (int k = 0; k < kNormVectors; ++k) {
    const int i = k * kNormThreads + threadIdx.x;
    if (i >= norm.vectors) break;
    const float4 v = x[k], w = weight[k];
    out[i] = make_float4(v.x * factor * w.x, v.y * factor * w.y, v.z * factor * w.z, v.w * factor * w.w) + bias[k];
  }
}

}  // namespace primitives
