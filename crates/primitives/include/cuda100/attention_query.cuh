// Attention for a single query. No key is used twice, so the time goes on reading them.
#pragma once

#include "approximations.cuh"
#include "attention_parts.cuh"
#include "dot.cuh"

namespace primitives {

constexpr int kQueryThreads = 256;
constexpr int kQueryTeams = kQueryThreads / kRowVectors;
constexpr int kKeysInFlight = 4;
constexpr int kKeysInTurn = kQueryTeams * kKeysInFlight;

// Which float4 of each row this thread holds.
__device__ inline int own_vector() { return threadIdx.x % kRowVectors; }

// A block of kQueryThreads calls this, for one key or more. Each team of 16 lanes reads whole rows, a float4 to a lane,
// and has an answer of its own until the end. The first team hands the merged one to `store`. Put a barrier before the
// next call.
template <class ReadKey, class ReadValue, class Store>
__device__ void attend_to_keys(float4 query, int first_key, int end_key, ReadKey read_key, ReadValue read_value,
                               Store store) {
  __shared__ HeadRow team_answers[kQueryTeams];
  __shared__ Normalizer team_normalizers[kQueryTeams];
  const int team = threadIdx.x / kRowVectors, vector = own_vector();

  Normalizer seen = no_logits();
  float sums[kVectorWidth] = {};
  for (int first = first_key; first < end_key; first += kKeysInTurn) {
    float4 keys[kKeysInFlight];
    float values[kKeysInFlight][kVectorWidth], scores[kKeysInFlight];
#pragma unroll
    for (int i = 0; i < kKeysInFlight; ++i) {
      const int row = min(first + i * kQueryTeams + team, end_key - 1);
      keys[i] = read_key(row);
      const float4 value = read_value(row);
      unpack<1>(&value, values[i]);
    }
#pragma unroll
    for (int i = 0; i < kKeysInFlight; ++i) {
      const float score = group_reduce<kRowVectors>(dot(query, keys[i]), Sum()) * kScoreScale;
      scores[i] = first + i * kQueryTeams + team < end_key ? score : minus_infinity();
    }
    const float maximum = fmaxf(seen.maximum, thread_reduce(scores, Max()));
    const float correction = bare_exp(seen.maximum - maximum);
    scale(sums, correction);
    seen = {maximum, seen.sum * correction};
#pragma unroll
    for (int i = 0; i < kKeysInFlight; ++i) {
      const float weight = bare_exp(scores[i] - maximum);
      seen.sum += weight;
#pragma unroll
      for (int j = 0; j < kVectorWidth; ++j) sums[j] += weight * values[i][j];
    }
  }
  scale(sums, seen.sum > 0 ? bare_reciprocal(seen.sum) : 0);  // A team may have had no key.
  pack<1>(sums, team_answers[team].vectors + vector);
  if (vector == 0) team_normalizers[team] = seen;
  __syncthreads();  // Every team's answer is written before the first team merges them.
  if (team == 0) store(merge_answers(team_answers, team_normalizers, kQueryTeams, 1, vector));
}

// A cache of `length` keys, cut into at most `most_parts` parts of whole turns. None of them is empty.
struct CacheParts {
  int length, keys_in_part, count;

  __device__ CacheParts(int length, int most_parts) : length(length) {
    keys_in_part = ((length - 1) / (most_parts * kKeysInTurn) + 1) * kKeysInTurn;
    count = (length - 1) / keys_in_part + 1;
  }
  __device__ int first_key(int part) const { return part * keys_in_part; }
  __device__ int end_key(int part) const { return min(first_key(part + 1), length); }
};

}  // namespace primitives
