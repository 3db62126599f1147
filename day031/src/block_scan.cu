// Each block scans its own tile of kBlockSize numbers: out[i] is the sum of those before in[i] in its tile.
#include "block_scan.cuh"

// In each round, every element adds the one `distance` before it. The span that it has summed doubles.
extern "C" __global__ void hillis_steele(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n) {
  __shared__ unsigned sums[kBlockSize];
  const int thread = threadIdx.x, i = blockIdx.x * kBlockSize + thread;
  const unsigned value = i < n ? in[i] : 0;

  unsigned sum = value;
  for (int distance = 1; distance < kBlockSize; distance *= 2) {
    sums[thread] = sum;
    __syncthreads();  // This round's sums are all written before any is read.
    if (thread >= distance) sum += sums[thread - distance];
    __syncthreads();  // And all read before the next round overwrites them.
  }
  if (i < n) out[i] = sum - value;
}

// Sums go up a binary tree, and prefixes come back down it. A node lives in the last element of its span.
// review: allow(bank-conflict) The next step scans in registers.
extern "C" __global__ void blelloch(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n) {
  __shared__ unsigned tree[kBlockSize];
  const int thread = threadIdx.x, i = blockIdx.x * kBlockSize + thread;
  tree[thread] = i < n ? in[i] : 0;

  for (int span = 1; span < kBlockSize / 2; span *= 2) {
    __syncthreads();  // The level below is complete.
    const int right = (thread + 1) * 2 * span - 1;
    if (right < kBlockSize) tree[right] += tree[right - span];
  }
  for (int span = kBlockSize / 2; span >= 1; span /= 2) {
    __syncthreads();  // The level above is complete.
    const int right = (thread + 1) * 2 * span - 1;
    if (right < kBlockSize) {
      // What comes before a node comes before its left half. Its right half has the left half before it too.
      const unsigned before = span == kBlockSize / 2 ? 0 : tree[right];
      tree[right] = before + tree[right - span];
      tree[right - span] = before;
    }
  }
  __syncthreads();  // The leaves are complete before each thread reads its own.
  if (i < n) out[i] = tree[thread];
}

// Hillis-Steele within each warp, in registers. Only the warps' totals go through shared memory.
extern "C" __global__ void shuffles(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n) {
  __shared__ unsigned warp_totals[kWarps];
  const int i = blockIdx.x * kBlockSize + threadIdx.x;
  const int lane = threadIdx.x % kWarpSize, warp = threadIdx.x / kWarpSize;
  const unsigned value = i < n ? in[i] : 0;

  unsigned sum = value;
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(kAllLanes, sum, distance);
    if (lane >= distance) sum += earlier;
  }
  if (lane == kWarpSize - 1) warp_totals[warp] = sum;
  __syncthreads();  // Every warp's total is written before any is read.

#pragma unroll
  for (int other = 0; other < kWarps; ++other) {
    if (other < warp) sum += warp_totals[other];
  }
  if (i < n) out[i] = sum - value;
}
