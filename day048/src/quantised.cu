// y = a * x, where x and y are floats and a is rows x cols quantised weights. quantised.cuh gives the format.
#include "integers.cuh"
#include "quantised.cuh"

// Day 41's warp per row, on a byte for each weight. `levels` is rows x cols, and `scales` is rows x groups.
extern "C" __global__ void int8_rows(const signed char* __restrict__ levels, const float* __restrict__ scales,
                                     const float* __restrict__ x, float* __restrict__ y, int rows, int cols) {
  const int row = blockIdx.x * (kBlockSize / kWarpSize) + primitives::warp_index();
  if (row >= rows) return;  // The whole warp leaves together.
  float sum = 0;
  for (int col = primitives::lane_index(); col < cols; col += kWarpSize) {
    sum += levels[row * cols + col] * scales[row * groups_in(cols) + col / kGroupWidth] * x[col];
  }
  sum = primitives::warp_reduce(sum, primitives::Sum());
  if (primitives::lane_index() == 0) y[row] = sum;
}

// A block per band. Each level of a share is converted to a float, and each row's sum is scaled once.
extern "C" __global__ void __launch_bounds__(kBlockSize, 4)
    int8_tiles(const uint4* __restrict__ tiles, const float* __restrict__ scales, const float* __restrict__ x,
               float* __restrict__ y, int rows, int cols) {
  float sums[Share<8>::kRows] = {};
#pragma unroll 1
  for (int group = first_group(); group < groups_in(cols); group += groups_per_turn()) {
    const Share<8> share(tiles, scales, x, cols, group);
#pragma unroll
    for (int r = 0; r < Share<8>::kRows; ++r) {
      float dot = 0;
#pragma unroll
      for (int t = 0; t < kTilesPerShare; ++t) {
#pragma unroll
        for (int c = 0; c < kTileWidth; ++c) dot += signed_byte(share.tiles[t].words[r], c) * share.x[t].of[c];
      }
      sums[r] += dot * share.scales.of[r];
    }
  }
  store_band(sums, y, rows);
}

// Row r's four levels, each at the top of a byte. A 4-bit level keeps its sign there, and reads 16 times too large.
template <int kBits>
__device__ unsigned row_bytes(const unsigned (&words)[kTileWords], int r) {
  if (kBits == 8) return words[r];
  return (r < kTileWords ? words[r] << 4 : words[r - kTileWords]) & 0xf0f0f0f0;
}

// A block per band. It is x that is converted, to integers, once for all the band's rows. The levels stay as they are.
template <int kBits>
__device__ void multiply_in_integers(const uint4* __restrict__ tiles, const float* __restrict__ scales,
                                     const float* __restrict__ x, float* __restrict__ y, int rows, int cols) {
  float sums[Share<kBits>::kRows] = {};
#pragma unroll 1
  for (int group = first_group(); group < groups_in(cols); group += groups_per_turn()) {
    const Share<kBits> share(tiles, scales, x, cols, group);
    float largest = 1e-33f;  // Much less, and the reciprocal of x_scale would overflow.
#pragma unroll
    for (int i = 0; i < kTilesPerShare * kTileWidth; ++i) {
      largest = larger_magnitude(largest, share.x[i / kTileWidth].of[i % kTileWidth]);
    }
    const float x_scale = largest * (1 / kLargestShort);

    int dots[Share<kBits>::kRows] = {};
#pragma unroll
    for (int t = 0; t < kTilesPerShare; ++t) {
      const FourShorts shorts = to_shorts(share.x[t].of, __fdividef(1, x_scale));
#pragma unroll
      for (int r = 0; r < Share<kBits>::kRows; ++r) {
        dots[r] = add_dot(dots[r], shorts, row_bytes<kBits>(share.tiles[t].words, r));
      }
    }
    const float unit = x_scale * (1.0f / (1 << (8 - kBits)));
#pragma unroll
    for (int r = 0; r < Share<kBits>::kRows; ++r) sums[r] += dots[r] * unit * share.scales.of[r];
  }
  store_band(sums, y, rows);
}

extern "C" __global__ void __launch_bounds__(kBlockSize, 4)
    int8_integers(const uint4* __restrict__ tiles, const float* __restrict__ scales, const float* __restrict__ x,
                  float* __restrict__ y, int rows, int cols) {
  multiply_in_integers<8>(tiles, scales, x, y, rows, cols);
}

extern "C" __global__ void __launch_bounds__(kBlockSize, 4)
    int4_integers(const uint4* __restrict__ tiles, const float* __restrict__ scales, const float* __restrict__ x,
                  float* __restrict__ y, int rows, int cols) {
  multiply_in_integers<4>(tiles, scales, x, y, rows, cols);
}
