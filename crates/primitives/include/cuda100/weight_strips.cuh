// A linear layer times one input, where a warp takes several rows at once.
#pragma once

#include "warp.cuh"
#include "weights.cuh"

namespace primitives {

// Lane i gets the whole warp's total of sums[i % kCount]. At each step a lane gives its partner half of its sums and
// keeps the other half, so four totals take 6 shuffles, where four reductions would take 20.
template <int kCount>
__device__ float total_for_lane(float (&sums)[kCount]) {
#pragma unroll
  for (int half = kCount / 2; half > 0; half /= 2) {
    const bool keeps_upper = lane_index() & half;
#pragma unroll
    for (int i = 0; i < kCount / 2; ++i) {
      if (i >= half) break;  // A bound that never changes lets the compiler unroll both loops.
      const float lower = sums[i], upper = sums[i + half];
      sums[i] = (keeps_upper ? upper : lower) + __shfl_xor_sync(kAllLanes, keeps_upper ? lower : upper, half);
    }
  }
#pragma unroll
  for (int distance = kCount; distance < kWarpSize; distance *= 2)
    sums[0] += __shfl_xor_sync(kAllLanes, sums[0], distance);
  return sums[0];
}

// A warp's piece of kRows rows, in registers. Each lane has kPieces fours of each row, a warp's width apart.
template <class Four, int kRows, int kPieces>
struct Strip {
  static constexpr int kFours = kPieces * kWarpSize;
  Four pieces[kPieces][kRows];

  // Its corner is at row `top` and four `left`. Past the last row it repeats that one.
  __device__ void load(const Four* weights, const Linear& layer, int top, int left) {
    const int first = left + lane_index();
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const Four* row = weights + min(top + r, layer.rows - 1) * layer.fours + first;
#pragma unroll
      for (int p = 0; p < kPieces; ++p) {
        if (p * kWarpSize < layer.fours - first) pieces[p][r] = row[p * kWarpSize];
      }
    }
  }

  __device__ void add_products(const float4* input, const Linear& layer, int left, float* sums) const {
    const int first = left + lane_index();
#pragma unroll
    for (int p = 0; p < kPieces; ++p) {
      float4 x = {};  // With zeros in place of a `break`, all the loads of x can start at once.
      if (p * kWarpSize < layer.fours - first) x = (input + first)[p * kWarpSize];
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        const float4 w = widened(pieces[p][r]);
        sums[r] = sums[r] + w.x * x.x + w.y * x.y + w.z * x.z + w.w * x.w;  // `+=` would cost a fifth instruction.
      }
    }
  }
};

// The blocks that share a job, and this one's number among them.
struct Crew {
  int block, blocks;
};

__device__ inline Crew whole_grid() { return {int(blockIdx.x), int(gridDim.x)}; }

// The whole crew calls this. Its warps take kRows rows at a time, and hand each output to `store(row, value)`.
// `prepare()` is called once, after the first weights have been asked for and before `input` is read.
template <int kRows, class Four, class Prepare, class Store>
__device__ void multiply_strips(Crew crew, const Four* weights, const Linear& layer, const float4* input,
                                Prepare prepare, Store store) {
  // At most 48 registers for each lane. With halves or bytes, four rows of 768 or one of 3,072 are a single strip.
  // It starts as zeros, since a piece past the end of a row is never loaded, and is still multiplied by 0.
  Strip<Four, kRows, (sizeof(Four) > 8 ? 12 : 24) / kRows> strip = {};
  // Neighbouring strips go to different blocks, so that a small layer is spread over all of them.
  int top = (warp_index() * crew.blocks + crew.block) * kRows, left = 0;
  float scale = 0, bias = 0;
  const auto load = [&] {
    strip.load(weights, layer, top, left);
    const int own_row = min(top + lane_index() % kRows, layer.rows - 1);
    if (left == 0) scale = layer.scales[own_row], bias = layer.biases[own_row];
  };
  if (top < layer.rows) load();
  prepare();
  float sums[kRows] = {};
  while (top < layer.rows) {
    strip.add_products(input, layer, left, sums);
    left += strip.kFours;
    if (left >= layer.fours) {
      const float total = total_for_lane(sums);
      if (lane_index() < kRows && top + lane_index() < layer.rows) store(top + lane_index(), total * scale + bias);
      for (float& sum : sums) sum = 0;
      top += blockDim.x / kWarpSize * crew.blocks * kRows, left = 0;
    }
    if (top < layer.rows) load();
  }
}

}  // namespace primitives
