// A product for many tokens at once, on any chip, and the step from one token to the next.
#include <cuda100/decoder.cuh>

using namespace primitives;

constexpr int kBlockSize = 128;
constexpr int kWarpOutputs = 4;
constexpr int kWarpTokens = kWarpSize / kWarpOutputs;

// A warp makes kWarpOutputs outputs for each of kWarpTokens tokens. blockIdx.y picks the tokens.
extern "C" __global__ void __launch_bounds__(kBlockSize)
    eight_tokens(Model model, Batch batch, int product, int layer, const float4* __restrict__ inputs) {
  const Linear linear = linear_of(model, product, layer);
  const int first_output = (blockIdx.x * (kBlockSize / kWarpSize) + warp_index()) * kWarpOutputs;
  const int first_token = blockIdx.y * kWarpTokens;
  if (first_output >= linear.rows) return;

  float sums[kWarpTokens * kWarpOutputs] = {};
  with_weights(linear, [&](auto weights) {
#pragma unroll 2
    for (int four = lane_index(); four < linear.fours; four += kWarpSize) {
      float4 w[kWarpOutputs];
#pragma unroll
      for (int o = 0; o < kWarpOutputs; ++o)
        w[o] = widened(weights[min(first_output + o, linear.rows - 1) * linear.fours + four]);
#pragma unroll
      for (int t = 0; t < kWarpTokens; ++t) {
        if (first_token + t >= batch.rows) break;
        const float4 x = inputs[(first_token + t) * linear.fours + four];
#pragma unroll
        for (int o = 0; o < kWarpOutputs; ++o) sums[t * kWarpOutputs + o] += dot(w[o], x);
      }
    }
  });
  const float total = total_for_lane(sums);
  const int token = first_token + lane_index() / kWarpOutputs, output = first_output + lane_index() % kWarpOutputs;
  if (token >= batch.rows || output >= linear.rows) return;
  const float value = total * linear.scales[output] + linear.biases[output];
  store_output(model, batch, product, layer, row_of(batch, token), output, value);
}

constexpr int kRecentTokens = 8;

// A thread for each row, whose next token has just been drawn. The host collects the recent ones now and then.
extern "C" __global__ void advance(const int* __restrict__ tokens, int2* __restrict__ places, int* __restrict__ recent,
                                   int capacity) {
  const int2 place = places[threadIdx.x];
  recent[place.y % kRecentTokens * blockDim.x + threadIdx.x] = tokens[threadIdx.x];
  places[threadIdx.x] = make_int2(place.x, min(place.y + 1, capacity - 1));
}
