#pragma once

#include "../../day028/src/team.cuh"

using primitives::kWarpSize;

constexpr int kBlockSize = 256;
constexpr int kRowsPerTeam = 2;
constexpr int kColumnsPerTurn = 8;  // Of each thread.

// A sum for each of a team's rows, so that one reduction serves them all.
struct RowSums {
  float of[kRowsPerTeam];
};

__device__ inline RowSums operator+(RowSums a, RowSums b) {
#pragma unroll
  for (int r = 0; r < kRowsPerTeam; ++r) a.of[r] += b.of[r];
  return a;
}
