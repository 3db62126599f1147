#pragma once

#include <cuda100/gemm_slices.cuh>
#include <cuda100/warp.cuh>

using primitives::kWarpSize;

constexpr int kBlockSize = 256;
constexpr float kEpsilon = 1e-5f;  // Added to the variance, as in the forward pass.

constexpr int kItems = 8;           // The columns that a thread of `private_sums` owns.
constexpr int kLargestTeam = 512;   // So a row may have up to 4,096, or 8,192 with twice the items.
constexpr int kThreadsPerSm = 512;  // So many fit on an SM at 128 registers each.

// The means over a row of two things, from each thread's share of their sums. The row's team is the blockDim.x threads
// that have one threadIdx.y: part of a warp, a warp, or a whole block of several warps. The whole block calls this.
// Each round has shared memory of its own, so one round's barrier lets the other's be used again.
template <int kRound>
__device__ float2 row_means(float2 sums, int cols) {
  __shared__ float2 warp_sums[kLargestTeam / kWarpSize];
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const float2 other = primitives::shuffle_xor(sums, distance);
    if (distance < blockDim.x) sums = {sums.x + other.x, sums.y + other.y};
  }
  if (blockDim.x > kWarpSize) {
    if (threadIdx.x % kWarpSize == 0) warp_sums[threadIdx.x / kWarpSize] = sums;
    __syncthreads();  // Every warp's sums are written before any are read.
    sums = {0, 0};
#pragma unroll 4
    for (int warp = 0; warp < blockDim.x / kWarpSize; ++warp) {
      sums = {sums.x + warp_sums[warp].x, sums.y + warp_sums[warp].y};
    }
  }
  const float share = 1.0f / cols;
  return {sums.x * share, sums.y * share};
}

// The four numbers that a row's gradients depend on. g is d_out * weight.
struct Row {
  float mean, scale, mean_g, mean_g_normal;

  // `first` is the means of x and of g, and `second` those of (x - mean)^2 and of g * (x - mean).
  __device__ Row(float2 first, float2 second)
      : mean(first.x), scale(rsqrtf(second.x + kEpsilon)), mean_g(first.y), mean_g_normal(second.y * scale) {}

  __device__ float normal(float x) const { return (x - mean) * scale; }
  __device__ float d_in(float x, float g) const { return scale * (g - mean_g - normal(x) * mean_g_normal); }
};

// The kOwned columns that this thread owns. T is float or float4, and the threads of a team take a T each in turn.
template <class T, int kOwned>
struct Owned {
  static constexpr int kWidth = sizeof(T) / sizeof(float);

  __device__ static int column(int item) { return (item / kWidth * blockDim.x + threadIdx.x) * kWidth + item % kWidth; }

  // Columns from `cols` on read as 0.
  __device__ static void load(float (&items)[kOwned], const float* row, int cols) {
#pragma unroll
    for (int i = 0; i < kOwned; i += kWidth) {
      T loaded = {};
      if (column(i) < cols) loaded = *reinterpret_cast<const T*>(row + column(i));
      memcpy(&items[i], &loaded, sizeof(T));
    }
  }

  __device__ static void store(const float (&items)[kOwned], float* row, int cols) {
#pragma unroll
    for (int i = 0; i < kOwned; i += kWidth) {
      T stored;
      memcpy(&stored, &items[i], sizeof(T));
      if (column(i) < cols) *reinterpret_cast<T*>(row + column(i)) = stored;
    }
  }
};
