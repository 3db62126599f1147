// The format of a quantised matrix, and how a block reads it.
//
// A weight is a small signed integer, its level, times the scale of its group: kGroupWidth neighbours in its row.
//
// A tile is 16 bytes of levels: four columns of a band of rows. Word r holds row r, a byte for each column. With 4 bits
// the band has eight rows, and rows 4 to 7 take the high half of each byte. A band's tiles lie left to right, and so do
// its groups' scales, a row at a time within each. Zeros pad the matrix to whole bands and whole groups.
#pragma once

#include <cuda100/reduce.cuh>

using primitives::kWarpSize;

constexpr int kBlockSize = 256;  // The most. A band's block may be any number of warps up to this.
constexpr int kGroupWidth = 128;
constexpr int kTileWidth = 4;
constexpr int kTileWords = 4;
constexpr int kTilesPerGroup = kGroupWidth / kTileWidth;
constexpr int kTilesPerShare = 4;
constexpr int kSharesPerGroup = kTilesPerGroup / kTilesPerShare;

__device__ inline int groups_in(int cols) { return (cols + kGroupWidth - 1) / kGroupWidth; }

// Eight neighbouring threads take a group of their block's band, and then the block moves on.
__device__ inline int first_group() { return threadIdx.x / kSharesPerGroup; }
__device__ inline int groups_per_turn() { return blockDim.x / kSharesPerGroup; }

// One thread's part of a group: its tiles, their columns of x, and a scale for each row.
template <int kBits>
struct Share {
  static constexpr int kRows = kTileWords * 8 / kBits;

  struct alignas(16) Tile {
    unsigned words[kTileWords];
  };
  struct alignas(16) Scales {
    float of[kRows];
  };
  struct alignas(16) Columns {
    float of[kTileWidth];
  };

  Tile tiles[kTilesPerShare];
  Scales scales;
  Columns x[kTilesPerShare];

  __device__ Share(const uint4* all_tiles, const float* all_scales, const float* all_x, int cols, int group) {
    const int index = blockIdx.x * groups_in(cols) + group, member = threadIdx.x % kSharesPerGroup;
    const Tile* first_tile = reinterpret_cast<const Tile*>(all_tiles) + index * kTilesPerGroup + member;
#pragma unroll
    for (int t = 0; t < kTilesPerShare; ++t) tiles[t] = first_tile[t * kSharesPerGroup];
    scales = reinterpret_cast<const Scales*>(all_scales)[index];

    const int first_col = group * kGroupWidth + member * kTileWidth;
    if ((group + 1) * kGroupWidth <= cols) {
#pragma unroll
      for (int t = 0; t < kTilesPerShare; ++t)
        x[t] = reinterpret_cast<const Columns*>(all_x + first_col)[t * kSharesPerGroup];
    } else {  // Unlike the matrix, x has no padding.
#pragma unroll
      for (int i = 0; i < kTilesPerShare * kTileWidth; ++i) {
        const int t = i / kTileWidth, c = i % kTileWidth, col = first_col + t * kSharesPerGroup * kTileWidth + c;
        x[t].of[c] = col < cols ? all_x[col] : 0;
      }
    }
  }
};

// The whole block calls this, with each thread's sums for its band. A warp totals each row, which takes far fewer
// shuffles than reducing every row in every warp.
template <int kRows>
__device__ void store_band(const float (&sums)[kRows], float* y, int rows) {
  __shared__ float by_thread[kRows][kBlockSize];
#pragma unroll
  for (int r = 0; r < kRows; ++r) by_thread[r][threadIdx.x] = sums[r];
  __syncthreads();  // Every thread's sums are written before another warp reads them.
  for (int r = primitives::warp_index(); r < kRows; r += blockDim.x / kWarpSize) {
    float total = 0;
#pragma unroll
    for (int warp = 0; warp < kBlockSize / kWarpSize; ++warp) {
      if (warp * kWarpSize < blockDim.x) total += by_thread[r][warp * kWarpSize + primitives::lane_index()];
    }
    total = primitives::warp_reduce(total, primitives::Sum());
    if (primitives::lane_index() == 0 && blockIdx.x * kRows + r < rows) y[blockIdx.x * kRows + r] = total;
  }
}
