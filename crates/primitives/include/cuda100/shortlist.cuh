// A list in shared memory of the values that may be among the best k, and the cutoff that they must reach.
#pragma once

#include "reduce.cuh"

namespace primitives {

constexpr int kListLength = 256;
constexpr int kListedPerLane = kListLength / kWarpSize;

// A key and its place in one number, which is higher for the higher key, and then for the earlier place.
using Listed = unsigned long long;

__device__ inline Listed listed(unsigned key, unsigned place) { return static_cast<Listed>(key) << 32 | ~place; }
__device__ inline unsigned key_of(Listed entry) { return entry >> 32; }
__device__ inline unsigned place_of(Listed entry) { return ~static_cast<unsigned>(entry); }

// From sm_80 on, one instruction reduces a warp's integers.
#if __CUDA_ARCH__ >= 800
__device__ inline unsigned warp_count(unsigned count) { return __reduce_add_sync(kAllLanes, count); }
__device__ inline unsigned warp_highest(unsigned value) { return __reduce_max_sync(kAllLanes, value); }
#else
__device__ inline unsigned warp_count(unsigned count) { return warp_reduce(count, Sum()); }
__device__ inline unsigned warp_highest(unsigned value) { return warp_reduce(value, Max()); }
#endif

struct Bar {
  unsigned height;
  int reaching;
};

// The whole warp calls this, to find a height that at least `fewest` of its numbers reach. It halves the range in which
// that can lie until no more than `most` do, or until only ties are left.
__device__ inline Bar find_bar(const unsigned (&numbers)[kListedPerLane], int fewest, int most) {
  Bar low = {~warp_highest(~thread_reduce(numbers, Min())), kListLength};
  for (unsigned high = warp_highest(thread_reduce(numbers, Max())); low.reaching > most && low.height < high;) {
    const unsigned middle = high - (high - low.height) / 2;
    int reaching = 0;
#pragma unroll
    for (unsigned number : numbers) reaching += number >= middle;
    reaching = warp_count(reaching);
    if (reaching >= fewest) {
      low = {middle, reaching};
    } else {
      high = middle - 1;
    }
  }
  return low;
}

// For k of up to half the list's length.
struct Shortlist {
  Listed entries[kListLength];
  Listed cutoff;
  int count;  // Of the entries offered, which may be more than the list holds.

  // One warp calls this, on a list of k entries or more. It sets a cutoff that k of them reach and few more, `room` at
  // most, and that no place from `width` on can reach. Each slot is left with an entry just below the cutoff.
  __device__ void empty_into_cutoff(int k, int room, int width) {
    Listed mine[kListedPerLane];
    unsigned numbers[kListedPerLane];
#pragma unroll
    for (int i = 0; i < kListedPerLane; ++i)
      mine[i] = entries[i * kWarpSize + lane_index()], numbers[i] = key_of(mine[i]);
    const int most = min(k + k / 16 + 4, room);
    const Bar keys = find_bar(numbers, k, most);
    Listed found = static_cast<Listed>(keys.height) << 32;
    if (keys.reaching > most) {
      // Too many keys tie, so their places decide.
#pragma unroll
      for (int i = 0; i < kListedPerLane; ++i) numbers[i] = mine[i] < found ? 0 : min(mine[i] - found, Listed{~0u});
      found |= find_bar(numbers, k, most).height;
    }
    found = max(found, listed(0, width - 1));
#pragma unroll
    for (int i = 0; i < kListedPerLane; ++i) entries[i * kWarpSize + lane_index()] = found - 1;
    if (lane_index() == 0) cutoff = found, count = 0;
  }

  // Entries beyond the list's length are lost. If it `is_crowded` they are dealt round it again instead, and each slot
  // keeps its best, so that the next cutoff rules out about half of them or more.
  __device__ void offer(Listed entry, bool is_crowded) {
    const int slot = atomicAdd(&count, 1);
    if (is_crowded) {
      atomicMax(&entries[slot % kListLength], entry);
    } else if (slot < kListLength) {
      entries[slot] = entry;
    }
  }

  // One warp calls this, on a list that has lost no entry. It keeps the best: k or more, and `room` at most.
  __device__ void shorten(int k, int room, int width) {
    Listed mine[kListedPerLane];
#pragma unroll
    for (int i = 0; i < kListedPerLane; ++i) mine[i] = entries[i * kWarpSize + lane_index()];
    __syncwarp();  // Every lane has read the count before it is reset.
    empty_into_cutoff(k, room, width);
    __syncwarp();  // The cutoff is written, and the list is empty, before any entry is offered.
#pragma unroll
    for (Listed entry : mine) {
      if (entry >= cutoff) offer(entry, false);
    }
    __syncwarp();  // The list is complete before it is read.
  }
};

}  // namespace primitives
