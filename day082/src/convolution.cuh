#pragma once

#include <cuda100/gemm_feeds.cuh>

using namespace primitives;

// `in` is images x height x width x channels, and `out` is images x out_height x out_width x filters.
// `weights` is window x window x channels x filters.
struct Geometry {
  int images, height, width, channels;
  int window, stride;
  int out_height, out_width, filters;

  __device__ int pixels() const { return images * out_height * out_width; }  // Of `out`.
  __device__ int terms() const { return window * window * channels; }        // Of each sum.
};

constexpr int kBlockSize = 256;

// Day 44's loop, on a tile that is tall, since a layer has far more pixels than filters.
constexpr int kPixelsPerTile = 128, kFiltersPerTile = 64, kStageTerms = 16;
using TallTile = Tiling<kPixelsPerTile, kFiltersPerTile, kStageTerms, 8, 8, 4>;
constexpr int kTallThreads = TallTile::kThreads;

// Half as long each way, with as many threads, for a layer that has few pixels or few filters.
using SmallTile = Tiling<kPixelsPerTile / 2, kFiltersPerTile / 2, kStageTerms, 4, 4, 4>;
