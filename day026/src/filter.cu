// Copies the values that are above a threshold to the front of `kept`, in any order.
// Every kernel adds their number to `count`, which the host has set to zero.
#include <cuda100/warp.cuh>

using primitives::kAllLanes;
using primitives::kWarpSize;
using primitives::lane_index;

constexpr int kBlockSize = 512;
constexpr int kRounds = 16;  // The values that a thread of `per_block` looks at.

// Past the end it gives the threshold, which is not above itself. So every lane can stay for the votes.
__device__ float load_or_reject(const float* __restrict__ values, int i, int n, float threshold) {
  return i < n ? values[i] : threshold;
}

// The count before a thread's addition is a place that no other thread will be given.
// review: allow(hot-atomic) The next step makes one atomic for each warp.
extern "C" __global__ void per_thread(const float* __restrict__ values, int n, float threshold,
                                      float* __restrict__ kept, int* count) {
  const float value = load_or_reject(values, blockIdx.x * kBlockSize + threadIdx.x, n, threshold);
  if (value > threshold) kept[atomicAdd(count, 1)] = value;
}

// How many lanes before this one voted yes.
__device__ int rank_among(unsigned ballot) { return __popc(ballot & ((1u << lane_index()) - 1)); }

// The whole warp calls this. One lane reserves `places` for all of them, and each learns where the first is.
__device__ int reserve_for_warp(int* count, int places) {
  int first = 0;
  if (lane_index() == 0 && places > 0) first = atomicAdd(count, places);
  return __shfl_sync(kAllLanes, first, 0);
}

extern "C" __global__ void per_warp(const float* __restrict__ values, int n, float threshold, float* __restrict__ kept,
                                    int* count) {
  const float value = load_or_reject(values, blockIdx.x * kBlockSize + threadIdx.x, n, threshold);
  const unsigned ballot = __ballot_sync(kAllLanes, value > threshold);
  const int first = reserve_for_warp(count, __popc(ballot));
  if (value > threshold) kept[first + rank_among(ballot)] = value;
}

// Warps reserve places within their block's share, by atomics in shared memory. One global atomic places the share.
extern "C" __global__ void per_block(const float* __restrict__ values, int n, float threshold, float* __restrict__ kept,
                                     int* count) {
  __shared__ int block_count, block_first;
  if (threadIdx.x == 0) block_count = 0;

  float mine[kRounds];
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    mine[round] = load_or_reject(values, (blockIdx.x * kRounds + round) * kBlockSize + threadIdx.x, n, threshold);
  }
  __syncthreads();  // The block's count is zero before any warp adds to it.
  int warp_count = 0;
#pragma unroll
  for (int round = 0; round < kRounds; ++round) warp_count += __popc(__ballot_sync(kAllLanes, mine[round] > threshold));

  int next = reserve_for_warp(&block_count, warp_count);
  __syncthreads();  // Every warp has added to the block's count before it is read.
  if (threadIdx.x == 0) block_first = atomicAdd(count, block_count);
  __syncthreads();  // The block's first place is written before it is read.
  next += block_first;

#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    const unsigned ballot = __ballot_sync(kAllLanes, mine[round] > threshold);
    if (mine[round] > threshold) kept[next + rank_among(ballot)] = mine[round];
    next += __popc(ballot);
  }
}
