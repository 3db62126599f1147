// Sorts each row of a matrix of floats, ascending. A row has at most kTileKeys columns.
#include <cuda100/exchange.cuh>

#include "tile.cuh"

constexpr int kBlockSize = 256;

// Every stage of the network goes through shared memory, and ends at a barrier.
// review: allow(bank-conflict) The next steps keep the keys in registers.
extern "C" __global__ void shared_memory(const float* __restrict__ in, float* __restrict__ out, Runs runs) {
  __shared__ unsigned keys[kTileKeys];
  for (int slot = threadIdx.x; slot < kTileKeys; slot += kBlockSize) keys[slot] = load_key(in, slot, runs);
  __syncthreads();  // The tile is complete before any thread compares another's keys.
  sort_in_shared(keys, kTileKeys, 1 << runs.run_bits);
  for (int slot = threadIdx.x; slot < kTileKeys; slot += kBlockSize) store_key(out, slot, runs, keys[slot]);
}

template <int kItems>
using Staging = primitives::ExchangeStorage<unsigned, kTileKeys / kItems, kItems>;

// A stage whose pairs span two threads. Before and after it, no other thread is reading this one's places in `staging`.
template <bool kMirrors, int kItems, class Storage>
__device__ void stage_across_threads(unsigned (&keys)[kItems], int flipped_bits, Storage& staging) {
  if (flipped_bits < primitives::kWarpSize) return primitives::stage_across_lanes<kMirrors>(keys, flipped_bits);
  const int partner = threadIdx.x ^ flipped_bits;
  unsigned theirs[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) staging[threadIdx.x * kItems + i] = keys[i];
  __syncthreads();  // The partner's keys are staged.
#pragma unroll
  for (int i = 0; i < kItems; ++i) theirs[i] = staging[partner * kItems + i];
  __syncthreads();  // The partner has read this thread's keys before they are replaced.
  primitives::keep_own_side<kMirrors>(keys, theirs, threadIdx.x < partner);
}

// The lowest and the highest cancel out of the exclusive or, which leaves the third.
__device__ void put_three_in_order(unsigned& low, unsigned& middle, unsigned& high) {
  const unsigned lowest = min(min(low, middle), high), highest = max(max(low, middle), high);
  middle ^= low ^ high ^ lowest ^ highest;
  low = lowest, high = highest;
}

// Sorts a thread's keys, which are bitonic. A stage splits each run in two, or in three if its length is odd.
template <int kItems>
__device__ void merge_within_thread(unsigned (&keys)[kItems]) {
#pragma unroll
  for (int run = kItems; run > 1; run /= run % 2 == 0 ? 2 : 3) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (run % 2 == 0 && i % run < run / 2) put_in_order(keys[i], keys[i + run / 2]);
      if (run % 2 != 0 && i % run < run / 3) put_three_in_order(keys[i], keys[i + run / 3], keys[i + run / 3 * 2]);
    }
  }
}

// The same network as sort_in_shared, on runs of which each thread holds kItems neighbouring keys.
template <int kItems, class Storage>
__device__ void sort_in_registers(unsigned (&keys)[kItems], int run, Storage& staging) {
  primitives::sort_within_thread(keys, run);
  for (int threads = 2; threads * kItems <= run; threads *= 2) {
    stage_across_threads<true>(keys, threads - 1, staging);
    for (int stride = threads / 4; stride > 0; stride /= 2) stage_across_threads<false>(keys, stride, staging);
    merge_within_thread(keys);
  }
}

// Memory is read and written striped, which coalesces, and the network wants its keys blocked.
template <int kItems>
__device__ void sort_tile(const float* in, float* out, Runs runs) {
  __shared__ Staging<kItems> staging;
  const primitives::Striped<kTileKeys / kItems> slot{};
  unsigned keys[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) keys[i] = load_key(in, slot(i), runs);
  primitives::striped_to_blocked(keys, staging);

  sort_in_registers(keys, 1 << runs.run_bits, staging);

  primitives::blocked_to_striped(keys, staging);
#pragma unroll
  for (int i = 0; i < kItems; ++i) store_key(out, slot(i), runs, keys[i]);
}

extern "C" __global__ void __launch_bounds__(kTileKeys / 4)
    four_in_registers(const float* __restrict__ in, float* __restrict__ out, Runs runs) {
  sort_tile<4>(in, out, runs);
}

extern "C" __global__ void __launch_bounds__(kTileKeys / 16)
    sixteen_in_registers(const float* __restrict__ in, float* __restrict__ out, Runs runs) {
  sort_tile<16>(in, out, runs);
}

constexpr int kTeamsBlockSize = 128;

// Each row has a team of 2^team_bits threads, and is padded to kItems keys for each.
template <int kItems>
__device__ void sort_in_teams(const float* in, float* out, int rows, int cols, int team_bits) {
  __shared__ unsigned staging[kTeamsBlockSize * kItems];
  const int team = 1 << team_bits, member = threadIdx.x & (team - 1), teams = kTeamsBlockSize >> team_bits;
  const int first_row = blockIdx.x * teams, count = min(teams, rows - first_row) * cols;
  const int start = (threadIdx.x >> team_bits) * cols, end = min(start + cols, count);
  in += first_row * cols, out += first_row * cols;

  // Keys that are yet to be sorted may go to any thread of their team, so they stay striped.
  unsigned keys[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int place = start + i * team + member;
    keys[i] = to_key(place < end ? in[place] : from_key(kPadding));
  }

  sort_in_registers(keys, team * kItems, staging);

#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int place = start + member * kItems + i;
    if (place < end) staging[place] = keys[i];
  }
  __syncthreads();  // The block's rows lie end to end before any thread copies them out.
  for (int place = threadIdx.x; place < count; place += kTeamsBlockSize) out[place] = from_key(staging[place]);
}

#define TEAMS(kItems)                                                                                            \
  extern "C" __global__ void __launch_bounds__(kTeamsBlockSize)                                                  \
      teams_##kItems(const float* __restrict__ in, float* __restrict__ out, int rows, int cols, int team_bits) { \
    sort_in_teams<kItems>(in, out, rows, cols, team_bits);                                                       \
  }
TEAMS(9)
TEAMS(18)
TEAMS(27)
