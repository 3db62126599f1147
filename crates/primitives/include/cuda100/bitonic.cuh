// A bitonic sorting network, over keys in shared memory or in registers.
#pragma once

#include "radix_sort.cuh"

namespace primitives {

// An unsigned integer that sorts as the float does: -NaN, -inf, the negatives, -0, +0, the positives, +inf, +NaN.
// Floats themselves will not do: NaN is neither above nor below anything, and fminf would drop it.
__device__ inline unsigned to_key(float value) { return ordered_bits(value); }

__device__ inline float from_key(unsigned key) { return __uint_as_float(key >> 31 ? key ^ 0x80000000 : ~key); }

// The network's only operation.
template <typename Key>
__device__ void put_in_order(Key& low, Key& high) {
  const Key a = low, b = high;
  low = min(a, b);
  high = max(a, b);
}

// The whole block sorts each run of `run` keys, which is a power of two and divides `count`. The keys are complete
// before the call, by a barrier, and every thread may read them after it.
template <typename Key>
__device__ void sort_in_shared(Key* keys, int count, int run) {
  for (int size = 2; size <= run; size *= 2) {
    for (int stride = size / 2; stride > 0; stride /= 2) {
      const int flipped_bits = stride == size / 2 ? size - 1 : stride;  // Each merge starts with the mirror image.
      for (int pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
        const int low = 2 * pair - (pair & (stride - 1));  // The pair's number, with a 0 put in at the stride's bit.
        put_in_order(keys[low], keys[low ^ flipped_bits]);
      }
      __syncthreads();  // This stage is complete before the next pairs the keys differently.
    }
  }
}

// A stage whose pairs lie within a thread: item i meets item i ^ flipped_bits.
template <typename Key, int kItems>
__device__ void stage_within_thread(Key (&keys)[kItems], int flipped_bits) {
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int other = i ^ flipped_bits;
    if (i < other && other < kItems) put_in_order(keys[i], keys[other]);
  }
}

// A thread sorts each run of its own keys. If they are not a power of two, the pairs that reach past them are left out.
template <typename Key, int kItems>
__device__ void sort_within_thread(Key (&keys)[kItems], int run = kItems) {
#pragma unroll
  for (int size = 2; size < 2 * kItems; size *= 2) {
    if (size / 2 >= run) return;
    stage_within_thread(keys, size - 1);
#pragma unroll
    for (int stride = size / 4; stride > 0; stride /= 2) stage_within_thread(keys, stride);
  }
}

// Ends a stage whose pairs span two threads. Each sees both keys, and the lower thread keeps the lower key.
template <bool kMirrors, typename Key, int kItems>
__device__ void keep_own_side(Key (&keys)[kItems], const Key (&theirs)[kItems], bool is_lower) {
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const Key other = theirs[kMirrors ? kItems - 1 - i : i];
    if ((other < keys[i]) == is_lower) keys[i] = other;
  }
}

template <bool kMirrors, typename Key, int kItems>
__device__ void stage_across_lanes(Key (&keys)[kItems], int flipped_bits) {
  Key theirs[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) theirs[i] = shuffle_xor(keys[i], flipped_bits);
  keep_own_side<kMirrors>(keys, theirs, lane_index() < (lane_index() ^ flipped_bits));
}

// The whole warp sorts its keys, and each lane ends with kItems neighbours. That is a power of two.
template <typename Key, int kItems>
__device__ void sort_in_warp(Key (&keys)[kItems]) {
  sort_within_thread(keys);
#pragma unroll
  for (int lanes = 2; lanes <= kWarpSize; lanes *= 2) {
    stage_across_lanes<true>(keys, lanes - 1);
#pragma unroll
    for (int stride = lanes / 4; stride > 0; stride /= 2) stage_across_lanes<false>(keys, stride);
#pragma unroll
    for (int stride = kItems / 2; stride > 0; stride /= 2) stage_within_thread(keys, stride);
  }
}

}  // namespace primitives
