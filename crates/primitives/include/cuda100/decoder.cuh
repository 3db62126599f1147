// The pieces of a pass through GPT-2 for one new token, which is one `Row` of a batch. A block of kDecoderThreads calls
// each, unless it says otherwise.
#pragma once

#include "decoder_model.cuh"
#include "gemm_epilogue.cuh"
#include "weight_strips.cuh"

namespace primitives {

constexpr int kDecoderThreads = 256;
static_assert(kDecoderThreads == kNormThreads && kDecoderThreads == kQueryThreads, "one block does all three");

__device__ inline void embed_token(const Model& model, const Batch& batch, Row row) {
  const int token = batch.tokens[row.index], fours = model.table.fours;
  const float4* position = model.positions + row.position * fours;
  float4* x = reinterpret_cast<float4*>(batch.stream) + row.index * fours;
  with_weights(model.table, [&](auto table) {
    const float scale = model.table.scales[token];
    for (int i = threadIdx.x; i < fours; i += kDecoderThreads) {
      const float4 w = widened(table[token * fours + i]);
      x[i] = make_float4(w.x * scale, w.y * scale, w.z * scale, w.w * scale) + position[i];
    }
  });
}

// Asks for these bytes to be brought into the L2 cache. It is only a hint, and does no harm if they then change.
__device__ inline void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

__device__ inline void prefetch(const Norm& norm) {
  if (threadIdx.x < norm.vectors) prefetch(norm.weight + threadIdx.x), prefetch(norm.bias + threadIdx.x);
}

// One part of one head's attention. Once `wait()` has returned, the token's query is there, and so are its own key and
// value in the cache.
template <class Wait>
__device__ void attend_to_part(const Model& model, const Batch& batch, int layer, Row row, int head, int part,
                               Wait wait) {
  const CacheParts parts(row.position + 1, batch.most_parts);
  if (part >= parts.count) return;
  int heads = model.width / kHeadSize, vector = own_vector();  // With `const`, the Nano's g++ 7 would crash below.
  const int at = (part * batch.rows + row.index) * heads + head;
  const auto store = [&](MergedAnswer merged) {
    batch.answers[at].vectors[vector] = merged.answer;
    if (vector == 0) batch.normalizers[at] = merged.normalizer;
  };
  const auto attend = [&](auto cache) {
    const auto keys = cache + first_cached_row(model, batch, layer, row.text, head) * kRowVectors;
    const auto values = keys + heads * batch.capacity * kRowVectors;
    const int first = parts.first_key(part), end = parts.end_key(part);
    // The first turn's keys and values, with four threads to each.
    const int early = min(first + int(threadIdx.x) / 4, end - 1) * kRowVectors + threadIdx.x % 4 * 4;
    prefetch(keys + early), prefetch(values + early);
    wait();
    const float4 query = reinterpret_cast<const HeadRow*>(batch.queries)[row.index * heads + head].vectors[vector];
    const auto read_key = [&](int key) { return widened(keys[key * kRowVectors + vector]); };
    const auto read_value = [&](int key) { return widened(values[key * kRowVectors + vector]); };
    attend_to_keys(query, first, end, read_key, read_value, store);
  };
  if (model.table.precision == kFp32) {
    attend(static_cast<const float4*>(batch.cache));
  } else {
    attend(static_cast<const FourHalves*>(batch.cache));
  }
}

// The prologue of a product: it writes that product's input, to shared or to global memory. It calls `wait()` before it
// reads anything that an earlier piece wrote.
template <class Wait>
__device__ void make_input(const Model& model, const Batch& batch, int product, int layer, Row row, float4* input,
                           Wait wait) {
  const int fours = model.table.fours;
  if (product == kContract) {
    const float4* hidden = reinterpret_cast<const float4*>(batch.hidden) + row.index * 4 * fours;
    wait();
#pragma unroll 3
    for (int i = threadIdx.x; i < 4 * fours; i += kDecoderThreads) input[i] = hidden[i];
  } else if (product == kFromHeads) {
    const int heads = model.width / kHeadSize, parts = CacheParts(row.position + 1, batch.most_parts).count;
    wait();
    for (int i = threadIdx.x; i < fours; i += kDecoderThreads) {
      const int at = row.index * heads + i / kRowVectors;
      input[i] =
          merge_answers(batch.answers + at, batch.normalizers + at, parts, batch.rows * heads, own_vector()).answer;
    }
  } else {
    const Norm norm = norm_of(model, product, layer);
    prefetch(norm);
    wait();
    const float4* x = reinterpret_cast<const float4*>(batch.stream) + row.index * fours;
    const auto read = [&](int i) { return x[i]; };
    normalize_row(norm, read, input);
  }
}

// The epilogue of a product: any one thread calls this, to put one output where the next piece wants it.
__device__ inline void store_output(const Model& model, const Batch& batch, int product, int layer, Row row, int col,
                                    float value) {
  if (product == kToLogits) {
    batch.logits[row.index * model.table.rows + col] = value;
  } else if (product == kExpand) {
    batch.hidden[row.index * model.expand.rows + col] = gelu(value);
  } else if (product != kToQkv) {
    atomicAdd(batch.stream + row.index * model.width + col, value);
  } else if (col < model.width) {
    batch.queries[row.index * model.width + col] = value;
  } else {
    const long long first = first_cached_row(model, batch, layer, row.text, (col - model.width) / kHeadSize);
    const long long at = (first + row.position) * kHeadSize + col % kHeadSize;
    if (model.table.precision == kFp32) {
      static_cast<float*>(batch.cache)[at] = value;
    } else {
      static_cast<half*>(batch.cache)[at] = __float2half(value);
    }
  }
}

// A layer that narrows has few rows, and long ones.
__device__ constexpr int strip_rows(int product) { return product == kContract ? 1 : 4; }

// The whole crew calls this, for a batch of one row. `input` is shared memory, with room for the widest. `wait()` is
// called once the first weights have been asked for.
template <int kProduct, class Wait>
__device__ void fused_product(Crew crew, const Model& model, const Batch& batch, int layer, Row row, float4* input,
                              Wait wait) {
  const Linear linear = linear_of(model, kProduct, layer);
  const auto prologue = [&] {
    make_input(model, batch, kProduct, layer, row, input, wait);
    __syncthreads();  // The whole input is written before any warp reads it.
  };
  const auto epilogue = [&](int col, float value) { store_output(model, batch, kProduct, layer, row, col, value); };
  with_weights(linear, [&](auto weights) {
    multiply_strips<strip_rows(kProduct)>(crew, weights, linear, input, prologue, epilogue);
  });
}

}  // namespace primitives
