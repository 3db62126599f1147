// Products of weights in fp16 and up to 16 tokens at once, on tensor cores. Their inputs are kept as halves.
#include <cuda100/decoder.cuh>
#include <cuda100/mma.cuh>
#include <cuda100/overlap.cuh>

using namespace primitives;

constexpr int kBlockSize = kDecoderThreads, kWarps = kBlockSize / kWarpSize;
constexpr int kTileTokens = 16, kTileOutputs = 8;
constexpr int kTiles = 4, kBlockOutputs = kTiles * kTileOutputs, kBlockPairs = kBlockOutputs / 2;
constexpr int kQuarters = 4;  // kContract's rows are four times as long as the others'.
static_assert(kTileTokens * kBlockPairs == kBlockSize, "a thread adds up one pair of outputs");

// A block for each row. `quarters` has the last kContract's sums, which are not in the stream yet.
extern "C" __global__ void __launch_bounds__(kBlockSize)
    prepare_halves(Model model, Batch batch, int product, int layer, const float4* quarters, uint2* inputs) {
  __shared__ float4 floats[kNormThreads * kNormVectors];
  let_next_launch_start();
  const int fours = model.table.fours, first = blockIdx.x * fours;
  if (product == kToLogits || (product == kToQkv && layer > 0)) {
    float4* x = reinterpret_cast<float4*>(batch.stream) + first;
    const float4* terms = quarters + kQuarters * first;
    const auto add = [&](int i) {
      return x[i] = x[i] + terms[i] + terms[fours + i] + terms[2 * fours + i] + terms[3 * fours + i];
    };
    const Norm norm = norm_of(model, product, layer);
    prefetch(norm);
    wait_for_earlier_launches();
    normalize_row(norm, add, floats);
  } else {
    make_input(model, batch, product, layer, row_of(batch, blockIdx.x), floats, wait_for_earlier_launches);
  }
  // Each thread reads back only what it wrote.
  for (int i = threadIdx.x; i < fours; i += kBlockSize) {
    const float4 four = floats[i];
    inputs[first + i] = make_uint2(pack_halves(four.x, four.y), pack_halves(four.z, four.w));
  }
}

// A lane's share of the weights of a block's tiles. Each piece is an "eight": eight halves that are neighbours in a
// row.
struct TileStrip {
  static constexpr int kPieces = 3, kStride = kWarps * 4, kEights = kPieces * kStride;
  uint4 pieces[kPieces][kTiles];

  // The lane's pieces start at eight number `first`, and none is at `end` or after it.
  __device__ void load(const Linear& linear, int first_output, int first, int end) {
#pragma unroll
    for (int tile = 0; tile < kTiles; ++tile) {
      const int output = min(first_output + tile * kTileOutputs + fragment_row(), linear.rows - 1);
      const uint4* row = static_cast<const uint4*>(linear.weights) + output * (linear.fours / 2) + first;
#pragma unroll
      for (int p = 0; p < kPieces; ++p) pieces[p][tile] = first + p * kStride < end ? row[p * kStride] : uint4{};
    }
  }

  // `upper` and `lower` are the inputs of this lane's two tokens.
  __device__ void add_products(const uint4* upper, const uint4* lower, int first, int end,
                               float (&sums)[kTiles][4]) const {
#pragma unroll
    for (int p = 0; p < kPieces; ++p) {
      const int eight = first + p * kStride;
      const uint4 x = eight < end ? upper[eight] : uint4{}, y = eight < end ? lower[eight] : uint4{};
      // A sum's terms may come in any order, so long as both factors agree on it.
      const unsigned a[] = {x.x, y.x, x.y, y.y, x.z, y.z, x.w, y.w};
#pragma unroll
      for (int tile = 0; tile < kTiles; ++tile) {
        const uint4 w = pieces[p][tile];
        const unsigned b[] = {w.x, w.y, w.z, w.w};
        mma(sums[tile], a, b), mma(sums[tile], a + 4, b + 2);
      }
    }
  }
};

// The whole block calls this. Thread t gets pair t % kBlockPairs of token t / kBlockPairs, added up over the warps.
__device__ float2 total_for_thread(const float (&sums)[kTiles][4]) {
  __shared__ float2 pairs[kWarps][kTileTokens][kBlockPairs + 4];  // The padding spreads the stores over the banks.
#pragma unroll
  for (int tile = 0; tile < kTiles; ++tile) {
    const int pair = (tile * kTileOutputs + fragment_col()) / 2;
    pairs[warp_index()][fragment_row()][pair] = make_float2(sums[tile][0], sums[tile][1]);
    pairs[warp_index()][fragment_row() + 8][pair] = make_float2(sums[tile][2], sums[tile][3]);
  }
  __syncthreads();  // Every warp's sums are written before they are added up.
  float2 total = {};
  for (int warp = 0; warp < kWarps; ++warp) {
    const float2 theirs = pairs[warp][threadIdx.x / kBlockPairs][threadIdx.x % kBlockPairs];
    total.x += theirs.x, total.y += theirs.y;
  }
  return total;
}

// blockIdx.x picks the block's outputs, blockIdx.y its tokens, and blockIdx.z a quarter of kContract's terms.
extern "C" __global__ void __launch_bounds__(kBlockSize, 2)
    tensor_cores(Model model, Batch batch, int product, int layer, const uint4* inputs, float2* quarters) {
  let_next_launch_start();
  const Linear linear = linear_of(model, product, layer);
  const int first_output = blockIdx.x * kBlockOutputs, first_token = blockIdx.y * kTileTokens;
  const int start = blockIdx.z * model.width / 8, end = start + model.width / 8,
            own = warp_index() * 4 + lane_index() % 4;
  TileStrip strip;
  strip.load(linear, first_output, start + own, end);
  const int token = first_token + threadIdx.x / kBlockPairs, output = first_output + threadIdx.x % kBlockPairs * 2;
  const Row row = row_of(batch, min(token, batch.rows - 1));
  const auto bias_of = [&](int output) { return blockIdx.z == 0 && output < linear.rows ? linear.biases[output] : 0; };
  const float2 bias = make_float2(bias_of(output), bias_of(output + 1));
  wait_for_earlier_launches();

  const auto input_of = [&](int token) {
    return inputs + min(first_token + token, batch.rows - 1) * (linear.fours / 2);
  };
  float sums[kTiles][4] = {};
  for (int left = start; left < end; left += strip.kEights) {
    if (left > start) strip.load(linear, first_output, left + own, end);
    strip.add_products(input_of(fragment_row()), input_of(fragment_row() + 8), left + own, end, sums);
  }
  const float2 total = total_for_thread(sums), values = make_float2(total.x + bias.x, total.y + bias.y);

  if (token >= batch.rows || output >= linear.rows) return;
  if (product == kExpand) {
    reinterpret_cast<unsigned*>(batch.hidden)[(token * linear.rows + output) / 2] =
        pack_halves(gelu(values.x), gelu(values.y));
  } else if (product == kContract) {
    quarters[((token * kQuarters + blockIdx.z) * linear.rows + output) / 2] = values;
  } else {
    store_output(model, batch, product, layer, row, output, values.x);
    if (output + 1 < linear.rows) store_output(model, batch, product, layer, row, output + 1, values.y);
  }
}
