// How c is shared out among blocks, warps and threads, and how a thread adds up its share.
#pragma once

#include "../../day001/src/vector_add.cuh"  // kVectorWidth.

constexpr int kWarpSize = 32;

// A warp's lanes form a grid of 4 x 8.
constexpr int kLanesDown = 4;
constexpr int kLanesAcross = 8;

// A block computes Rows x Cols of c, Depth terms at a time, and each of its threads ThreadRows x ThreadCols of those.
template <int Rows, int Cols, int Depth, int ThreadRows, int ThreadCols>
struct Tiling {
  static constexpr int kRows = Rows, kCols = Cols, kDepth = Depth;
  static constexpr int kThreadRows = ThreadRows, kThreadCols = ThreadCols;
  static constexpr int kWarpRows = kLanesDown * ThreadRows, kWarpCols = kLanesAcross * ThreadCols;
  static constexpr int kThreads = (Rows / ThreadRows) * (Cols / ThreadCols);
  static_assert(Rows % kWarpRows == 0 && Cols % kWarpCols == 0, "a block's tile is made of whole warps' tiles");
};

struct Place {
  int row, col;
};

// Where this block's tile starts in c. The grid has one dimension, because along y it could hold only 65,535 tiles.
template <class Tile>
__device__ Place block_corner(int n) {
  const unsigned tiles_across = (n + Tile::kCols - 1) / Tile::kCols;
  return {static_cast<int>(blockIdx.x / tiles_across) * Tile::kRows,
          static_cast<int>(blockIdx.x % tiles_across) * Tile::kCols};
}

// Where this thread's first patch of 4 x 4 starts in the block's tile.
template <class Tile>
__device__ Place thread_corner() {
  constexpr int kWarpsAcross = Tile::kCols / Tile::kWarpCols;
  const int warp = threadIdx.x / kWarpSize, lane = threadIdx.x % kWarpSize;
  const int down = lane / 16 * 2 + lane % 2, across = lane % 16 / 2;
  return {warp / kWarpsAcross * Tile::kWarpRows + down * kVectorWidth,
          warp % kWarpsAcross * Tile::kWarpCols + across * kVectorWidth};
}

// kDepth terms of a block's tile, in shared memory. a is transposed, so that both have a row for each term.
template <class Tile>
struct alignas(16) Stage {
  float a[Tile::kDepth][Tile::kRows + kVectorWidth];
  float b[Tile::kDepth][Tile::kCols];
};

// One term of a thread's sums, in registers: part of a column of a, and part of a row of b.
template <class Tile>
struct Fragments {
  float a[Tile::kThreadRows], b[Tile::kThreadCols];

  __device__ void load(const Stage<Tile>& stage, int term) {
    const Place mine = thread_corner<Tile>();
    load_runs<kLanesDown>(&stage.a[term][mine.row], a);
    load_runs<kLanesAcross>(&stage.b[term][mine.col], b);
  }

 private:
  // kLanes lanes take turns, a float4 each.
  template <int kLanes, int kCount>
  __device__ static void load_runs(const float* first, float (&values)[kCount]) {
#pragma unroll
    for (int i = 0; i < kCount; i += kVectorWidth) {
      const float4 run = *reinterpret_cast<const float4*>(first + i * kLanes);
      values[i] = run.x, values[i + 1] = run.y, values[i + 2] = run.z, values[i + 3] = run.w;
    }
  }
};

// A thread's share of c, in registers.
template <class Tile>
struct Sums {
  float values[Tile::kThreadRows][Tile::kThreadCols] = {};

  __device__ void add_outer_product(const Fragments<Tile>& term) {
#pragma unroll
    for (int r = 0; r < Tile::kThreadRows; ++r) {
#pragma unroll
      for (int c = 0; c < Tile::kThreadCols; ++c) values[r][c] += term.a[r] * term.b[c];
    }
  }

  // Calls `epilogue(row, col, float4)` for each run of four neighbours in a row that starts inside the m x n matrix.
  template <class Epilogue>
  __device__ void for_each_run(int m, int n, Epilogue epilogue) const {
    const Place block = block_corner<Tile>(n), mine = thread_corner<Tile>();
#pragma unroll
    for (int r = 0; r < Tile::kThreadRows; ++r) {
      const int row = block.row + mine.row + (r - r % kVectorWidth) * kLanesDown + r % kVectorWidth;
#pragma unroll
      for (int c = 0; c < Tile::kThreadCols; c += kVectorWidth) {
        const int col = block.col + mine.col + c * kLanesAcross;
        const float* run = &values[r][c];
        if (row < m && col < n) epilogue(row, col, make_float4(run[0], run[1], run[2], run[3]));
      }
    }
  }
};

// The plain epilogue. kAligned promises that n is a multiple of 4.
template <bool kAligned>
struct StoreRun {
  float* c;
  int n;

  __device__ void operator()(int row, int col, float4 run) const {
    float* to = c + row * n + col;
    if (kAligned) {
      *reinterpret_cast<float4*>(to) = run;
      return;
    }
    to[0] = run.x;
    if (col + 1 < n) to[1] = run.y;
    if (col + 2 < n) to[2] = run.z;
    if (col + 3 < n) to[3] = run.w;
  }
};
