// What the kernels that decode GPT-2 work on: the model, and a batch of new tokens with their texts' cache.
#pragma once

#include "attention_query.cuh"
#include "norm_row.cuh"
#include "weights.cuh"

namespace primitives {

// The five products. The first four are in every block of the model, which the code calls a layer.
constexpr int kToQkv = 0, kFromHeads = 1, kExpand = 2, kContract = 3, kToLogits = 4;

// Each tensor of layer 0 is followed by those of the other layers.
struct Model {
  Linear to_qkv, from_heads, expand, contract, table;
  Norm ln_1, ln_2, ln_f;
  const float4* positions;
  int width, layers;
};

// Each array but the cache has a row for each new token.
struct Batch {
  const int* tokens;
  const int2* places;  // The number of the token's text, and its position there.
  float* stream;       // The residual stream.
  float* queries;
  float* hidden;
  float* logits;
  HeadRow* answers;  // Attention's, by part, row and head.
  Normalizer* normalizers;
  void* cache;  // By layer, text, key or value, head and position. It holds halves, unless the weights are floats.
  int rows, most_parts;
  int texts, capacity;
};

// One of those rows, with its place. Read that first: a load that waits for another doubles a kernel's latency.
struct Row {
  int index, text, position;
};

__device__ inline Row row_of(const Batch& batch, int index) {
  const int2 place = batch.places[index];
  return {index, place.x, place.y};
}

__device__ inline Linear linear_of(const Model& model, int product, int layer) {
  if (product == kToLogits) return model.table;
  Linear linear = model.to_qkv;
  if (product == kFromHeads) linear = model.from_heads;
  if (product == kExpand) linear = model.expand;
  if (product == kContract) linear = model.contract;
  const long long skipped = layer * linear.rows;
  linear.weights = static_cast<const char*>(linear.weights) + skipped * linear.fours * linear.bytes_in_four;
  linear.scales += skipped, linear.biases += skipped;
  return linear;
}

// The LayerNorm that comes before a product.
__device__ inline Norm norm_of(const Model& model, int product, int layer) {
  if (product == kToLogits) return model.ln_f;
  Norm norm = model.ln_1;
  if (product == kExpand) norm = model.ln_2;
  norm.weight += layer * norm.vectors, norm.bias += layer * norm.vectors;
  return norm;
}

// Where a head's keys start in the cache, in rows. The values follow the keys of all the text's heads, as more heads.
__device__ inline long long first_cached_row(const Model& model, const Batch& batch, int layer, int text, int head) {
  return static_cast<long long>((layer * batch.texts + text) * 2 * (model.width / kHeadSize) + head) * batch.capacity;
}

}  // namespace primitives
