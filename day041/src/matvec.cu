// y = a * x, where a is rows x cols, row-major with no padding. Each element of y is a row's dot product with x.
#include "matvec.cuh"

// Each thread walks along a row of its own.
// review: allow(uncoalesced-access) The next step turns the warp to lie along the row.
extern "C" __global__ void thread_per_row(const float* __restrict__ a, const float* __restrict__ x,
                                          float* __restrict__ y, int rows, int cols) {
  const int row = blockIdx.x * kBlockSize + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int col = 0; col < cols; ++col) sum += a[row * cols + col] * x[col];
  y[row] = sum;
}

// A warp reads 32 neighbouring columns of its row at a time, and adds up its lanes' sums at the end.
extern "C" __global__ void warp_per_row(const float* __restrict__ a, const float* __restrict__ x, float* __restrict__ y,
                                        int rows, int cols) {
  const int row = blockIdx.x * (kBlockSize / kWarpSize) + primitives::warp_index();
  if (row >= rows) return;  // The whole warp leaves together.
  float sum = 0;
  for (int col = primitives::lane_index(); col < cols; col += kWarpSize) sum += a[row * cols + col] * x[col];
  sum = primitives::warp_reduce(sum, Sum());
  if (primitives::lane_index() == 0) y[row] = sum;
}

// A whole block shares each row. The grid has a block for each.
extern "C" __global__ void block_per_row(const float* __restrict__ a, const float* __restrict__ x,
                                         float* __restrict__ y, int cols) {
  float sum = 0;
  for (int col = threadIdx.x; col < cols; col += kBlockSize) sum += a[blockIdx.x * cols + col] * x[col];
  sum = Team<kBlockSize>::reduce(sum, Sum());
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

// A team of kTeam threads takes kRowsPerTeam rows, which share each load of x. The grid's y axis deals a row's turns
// out among gridDim.y slices, and `sums` is rows x gridDim.y: with one slice, it is y.
template <int kTeam>
__device__ void multiply_rows(const float* __restrict__ a, const float* __restrict__ x, float* __restrict__ sums,
                              int rows, int cols) {
  constexpr int kColumns = kTeam < 8 ? kColumnsPerTurn / 2 : kColumnsPerTurn;  // The smallest teams have short rows.
  constexpr int kTeams = Team<kTeam>::kBlockThreads / kTeam, kTurn = kTeam * kColumns;
  // Neighbouring teams take neighbouring rows, so that a warp of small teams still reads one stretch of memory.
  const int top = blockIdx.x * kTeams * kRowsPerTeam + threadIdx.x / kTeam;
  const float* row[kRowsPerTeam];
#pragma unroll
  for (int r = 0; r < kRowsPerTeam; ++r) row[r] = a + min(top + r * kTeams, rows - 1) * cols;

  RowSums mine = {};
#pragma unroll 1
  for (int first = blockIdx.y * kTurn + Team<kTeam>::member(); first < cols; first += gridDim.y * kTurn) {
    // All of a turn's loads start before the first is waited for.
    float from_x[kColumns] = {}, from_a[kColumns][kRowsPerTeam] = {};
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
      const int col = first + i * kTeam;
      if (col >= cols) continue;
      from_x[i] = x[col];
#pragma unroll
      for (int r = 0; r < kRowsPerTeam; ++r) {
        from_a[i][r] = row[r][col];  // review: allow(uncoalesced-access) A small team has short rows, side by side.
      }
    }
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
#pragma unroll
      for (int r = 0; r < kRowsPerTeam; ++r) mine.of[r] += from_a[i][r] * from_x[i];
    }
  }

  const RowSums all = Team<kTeam>::reduce(mine, Sum());
#pragma unroll
  for (int r = 0; r < kRowsPerTeam; ++r) {
    const int index = top + r * kTeams;
    // review: allow(uncoalesced-access) Only a team of a whole block has more than one slice.
    if (Team<kTeam>::member() == 0 && index < rows) sums[index * gridDim.y + blockIdx.y] = all.of[r];
  }
}

#define TEAMS(kTeam)                                                                                         \
  TEAM_KERNEL(teams, kTeam)                                                                                  \
  (const float* __restrict__ a, const float* __restrict__ x, float* __restrict__ sums, int rows, int cols) { \
    multiply_rows<kTeam>(a, x, sums, rows, cols);                                                            \
  }
#define FOR_EACH_SIZE(DEFINE) \
  DEFINE(1) DEFINE(2) DEFINE(4) DEFINE(8) DEFINE(16) DEFINE(32) DEFINE(64) DEFINE(128) DEFINE(256)
FOR_EACH_SIZE(TEAMS)

// A block per row adds up the sums of that row's slices.
extern "C" __global__ void add_slices(const float* __restrict__ sums, float* __restrict__ y, int slices) {
  float sum = 0;
#pragma unroll 8
  for (int slice = threadIdx.x; slice < slices; slice += kBlockSize) sum += sums[blockIdx.x * slices + slice];
  sum = Team<kBlockSize>::reduce(sum, Sum());
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
