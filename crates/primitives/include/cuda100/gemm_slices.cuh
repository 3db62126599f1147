// The second half of a split-K product: adding up the matrices that its slices left, always in the same order.
#pragma once

namespace primitives {

// `slices` is slice_count arrays of `count` floats, end to end. Calls `store(index, total)` once for each index.
// The block has kThreads threads. Along x they take kEach elements each, and their rows take the slices in turn.
template <int kThreads, int kEach, class Store>
__device__ void for_each_total(const float* slices, int count, int slice_count, Store store) {
  constexpr int kAtOnce = 16 / kEach;  // The slices that a thread starts to load before it waits for any.
  __shared__ float row_sums[kEach][kThreads];
  const int width = blockDim.x, first = blockIdx.x * width * kEach + threadIdx.x;

  float sums[kEach] = {};
#pragma unroll 1
  for (int first_slice = threadIdx.y; first_slice < slice_count; first_slice += kAtOnce * blockDim.y) {
#pragma unroll
    for (int at = 0; at < kAtOnce * kEach; ++at) {
      const int i = at % kEach, slice = first_slice + at / kEach * blockDim.y;
      sums[i] += slice < slice_count ? slices[slice * count + min(first + i * width, count - 1)] : 0.0f;
    }
  }
#pragma unroll
  for (int i = 0; i < kEach; ++i) row_sums[i][threadIdx.y * width + threadIdx.x] = sums[i];
  __syncthreads();  // The first row of threads reads the others' sums.

  if (threadIdx.y > 0) return;
#pragma unroll 2
  for (int row = 1; row < blockDim.y; ++row) {
#pragma unroll
    for (int i = 0; i < kEach; ++i) sums[i] += row_sums[i][row * width + threadIdx.x];
  }
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    if (first + i * width < count) store(first + i * width, sums[i]);
  }
}

}  // namespace primitives
