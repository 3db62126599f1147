// The yardstick's middle kernel: day 28's softmax, in place, with the causal mask folded into its loads.
// A masked score is never read, so the mask makes it faster.
#pragma once

#include "attention.cuh"

constexpr int kVectorsPerThread = 8;

template <int kTeam>
__device__ void masked_softmax(float* scores, int rows, int length) {
  using Row = RowTiles<kTeam, kVectorsPerThread>;
  const Row row(rows, length);
  const int position = Team<kTeam>::index() % length;
  typename Row::Items items;
  const auto load = [&](int tile) {
    const float* mine = scores + min(Team<kTeam>::index(), rows - 1) * length;
    const auto sees = [&](int item) { return row.holds(tile, item) && row.column(tile, item) <= position; };
#pragma unroll
    for (int i = 0; i < Row::kLooseItem; i += kVectorWidth) {
      const float4 four = sees(i) ? *reinterpret_cast<const float4*>(mine + row.column(tile, i)) : float4{};
      items[i] = four.x, items[i + 1] = four.y, items[i + 2] = four.z, items[i + 3] = four.w;
    }
    items[Row::kLooseItem] = sees(Row::kLooseItem) ? mine[row.column(tile, Row::kLooseItem)] : 0;
#pragma unroll
    for (int i = 0; i < Row::kItems; ++i) items[i] = sees(i) ? items[i] : minus_infinity();
  };

  Normalizer seen = no_logits();
  for (int tile = 0; tile <= row.last_tile(); ++tile) {
    load(tile);
    seen = rescaled(seen, fmaxf(seen.maximum, primitives::thread_reduce(items, Max())));
#pragma unroll
    for (float score : items) seen.sum += bare_exp(score - seen.maximum);
  }
  const Normalizer all = team_total<kTeam>(seen);
  const float share = 1 / all.sum;
  for (int tile = row.last_tile(); tile >= 0; --tile) {
    if (tile != row.last_tile()) load(tile);
#pragma unroll
    for (float& item : items) item = bare_exp(item - all.maximum) * share;
    row.store(scores, tile, items);
  }
}

#define MASKED_SOFTMAX(kTeam)                                               \
  TEAM_KERNEL(masked_softmax, kTeam)(float* scores, int rows, int length) { \
    masked_softmax<kTeam>(scores, rows, length);                            \
  }
FOR_EACH_TEAM(MASKED_SOFTMAX)
