// A linear layer times one input, with weights in any of three precisions.
#include <cuda100/reduce.cuh>
#include <cuda100/weight_strips.cuh>

using namespace primitives;

constexpr int kBlockSize = 256;
constexpr int kStripRows = 4;
using primitives::kFp16;
using primitives::kFp32;
using primitives::kInt8;

extern "C" __global__ void warp_per_row(Linear layer, const float4* __restrict__ input, float* __restrict__ out) {
  const int row = blockIdx.x * (kBlockSize / kWarpSize) + warp_index();
  if (row >= layer.rows) return;
  float sum = 0;
  with_weights(layer, [&](auto weights) {
#pragma unroll 6
    for (int four = lane_index(); four < layer.fours; four += kWarpSize)
      sum += dot(widened(weights[row * layer.fours + four]), input[four]);
  });
  sum = warp_reduce(sum, Sum());
  if (lane_index() == 0) out[row] = sum * layer.scales[row] + layer.biases[row];
}

extern "C" __global__ void __launch_bounds__(kBlockSize, 2)
    strips(Linear layer, const float4* __restrict__ input, float* __restrict__ out) {
  const auto store = [&](int row, float value) { out[row] = value; };
  with_weights(layer, [&](auto weights) {
    multiply_strips<kStripRows>(
        whole_grid(), weights, layer, input, [] {}, store);
  });
}
