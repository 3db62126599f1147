// Attention over parts of the keys. Each part gives a query an answer of its own, with the Normalizer of its scores.
#pragma once

#include "approximations.cuh"
#include "attention_tiles.cuh"
#include "normalizer.cuh"

namespace primitives {

struct MergedAnswer {
  float4 answer;
  Normalizer normalizer;
};

// One float4 of the whole answer: the mean of the parts' answers, weighted by their sums under one maximum.
// The first part's are at `answers` and `normalizers`, and each later part's are `rows` further on.
__device__ inline MergedAnswer merge_answers(const HeadRow* answers, const Normalizer* normalizers, int parts, int rows,
                                             int vector) {
  constexpr int kInFlight = 8;
  Normalizer all = no_logits();
  float sums[kVectorWidth] = {};
  for (int first = 0; first < parts; first += kInFlight) {
    Normalizer theirs[kInFlight];
    float answer[kInFlight][kVectorWidth] = {}, maximum = all.maximum;
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int part = first + i;
      theirs[i] = no_logits();  // So a part past the last weighs nothing.
      if (part < parts)
        theirs[i] = normalizers[part * rows], unpack<1>(answers[part * rows].vectors + vector, answer[i]);
      maximum = fmaxf(maximum, theirs[i].maximum);
    }
    const float correction = bare_exp(all.maximum - maximum);
    scale(sums, correction);
    all = {maximum, all.sum * correction};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const float weight = theirs[i].sum * bare_exp(theirs[i].maximum - maximum);
      all.sum += weight;
#pragma unroll
      for (int j = 0; j < kVectorWidth; ++j) sums[j] += weight * answer[i][j];
    }
  }
  scale(sums, bare_reciprocal(all.sum));
  return {make_float4(sums[0], sums[1], sums[2], sums[3]), all};
}

}  // namespace primitives
