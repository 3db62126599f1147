// The main loop of a fast matrix product. A kernel gives it a tiling, and an epilogue to do something with the sums:
//
//   multiply<LargeTile, kAligned>(a, b, m, n, k).for_each_run(m, n, StoreRun<kAligned>{c, n});
//
// Launch one block of Tile::kThreads threads for each tile of c. kAligned promises that n is a multiple of 4.
#pragma once

#include "copier.cuh"

constexpr int kTileRows = 128, kTileCols = 128;
using LargeTile = Tiling<kTileRows, kTileCols, 8, 16, 8>;
constexpr int kTileThreads = LargeTile::kThreads;

template <class Tile, bool kAligned>
__device__ Sums<Tile> multiply(const float* __restrict__ a, const float* __restrict__ b, int m, int n, int k) {
  __shared__ Stage<Tile> stages[2];
  Copier<Tile, kAligned> copier(a, b, m, n, k);
  Fragments<Tile> fragments[2];
  Sums<Tile> sums;

  // The one short stage goes first, so that the loop copies only whole ones.
  const int later_stages = (k - 1) / Tile::kDepth;
  copier.start(stages[0], k - later_stages * Tile::kDepth);
  copier.finish(stages[0]);
  __syncthreads();  // The first stage is complete before anyone reads it.
  fragments[0].load(stages[0], 0);

  for (int turn = 0; turn < later_stages; ++turn) {
    Stage<Tile>&now = stages[turn % 2], &next = stages[(turn + 1) % 2];
    copier.start(next);
#pragma unroll
    for (int term = 0; term < Tile::kDepth - 1; ++term) {
      fragments[(term + 1) % 2].load(now, term + 1);
      sums.add_outer_product(fragments[term % 2]);
    }
    copier.finish(next);
    __syncthreads();  // `next` is complete, and nobody will read `now` again.
    fragments[0].load(next, 0);
    sums.add_outer_product(fragments[1]);
  }

#pragma unroll
  for (int term = 0; term < Tile::kDepth; ++term) {
    if (term + 1 < Tile::kDepth) fragments[(term + 1) % 2].load(stages[later_stages % 2], term + 1);
    sums.add_outer_product(fragments[term % 2]);
  }
  return sums;
}
