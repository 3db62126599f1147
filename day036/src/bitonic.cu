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

// A stage whose pairs lie within a thread: item i meets item i ^ flipped_bits.
template <int kItems>
__device__ void stage_within_thread(unsigned (&keys)[kItems], int flipped_bits) {
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int other = i ^ flipped_bits;
    if (i < other && other < kItems) put_in_order(keys[i], keys[other]);
  }
}

// A stage whose pairs span two threads. Each sees both keys, and the lower thread keeps the lower key. Before and
// after it, no other thread is reading this one's blocked places in `staging`.
template <bool kMirrors, int kItems, class Storage>
__device__ void stage_across_threads(unsigned (&keys)[kItems], int flipped_bits, Storage& staging) {
  const int partner = threadIdx.x ^ flipped_bits;
  unsigned theirs[kItems];
  if (flipped_bits < primitives::kWarpSize) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) theirs[i] = primitives::shuffle_xor(keys[i], flipped_bits);
  } else {
#pragma unroll
    for (int i = 0; i < kItems; ++i) staging[threadIdx.x * kItems + i] = keys[i];
    __syncthreads();  // The partner's keys are staged.
#pragma unroll
    for (int i = 0; i < kItems; ++i) theirs[i] = staging[partner * kItems + i];
    __syncthreads();  // The partner has read this thread's keys before they are replaced.
  }
  const bool is_lower = threadIdx.x < partner;
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const unsigned other = theirs[kMirrors ? kItems - 1 - i : i];
    keys[i] = is_lower ? min(keys[i], other) : max(keys[i], other);
  }
}

// The same network as sort_in_shared, on a tile of which each thread holds kItems neighbouring keys.
template <int kItems>
__device__ void sort_in_registers(unsigned (&keys)[kItems], int run, Staging<kItems>& staging) {
#pragma unroll
  for (int size = 2; size <= kItems; size *= 2) {
    if (size > run) return;
    stage_within_thread(keys, size - 1);
#pragma unroll
    for (int stride = size / 4; stride > 0; stride /= 2) stage_within_thread(keys, stride);
  }
  for (int threads = 2; threads * kItems <= run; threads *= 2) {
    stage_across_threads<true>(keys, threads - 1, staging);
    for (int stride = threads / 4; stride > 0; stride /= 2) stage_across_threads<false>(keys, stride, staging);
#pragma unroll
    for (int stride = kItems / 2; stride > 0; stride /= 2) stage_within_thread(keys, stride);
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

constexpr int kOddItems = 18;

// A thread's keys start 19 words after those of the one before, so that a warp's lanes are in different banks.
struct OddStaging {
  unsigned words[kBlockSize * (kOddItems + 1)];
  __device__ unsigned& operator[](unsigned place) { return words[place + place / kOddItems]; }
};

// Sorts 18 keys that rise and then fall, or any rotation of such. A stage may split a run in three, as well as in two.
__device__ void merge_eighteen(unsigned (&keys)[kOddItems]) {
#pragma unroll
  for (int i = 0; i < 9; ++i) put_in_order(keys[i], keys[i + 9]);
#pragma unroll
  for (int stride = 3; stride > 0; stride /= 3) {
#pragma unroll
    for (int trio = 0; trio < 6; ++trio) {
      const int low = trio / stride * 3 * stride + trio % stride, middle = low + stride, high = middle + stride;
      put_in_order(keys[low], keys[middle]), put_in_order(keys[middle], keys[high]),
          put_in_order(keys[low], keys[middle]);
    }
  }
}

// Each row has a team of 2^team_bits threads, and is padded to 18 keys for each.
extern "C" __global__ void __launch_bounds__(kBlockSize)
    eighteen_in_registers(const float* __restrict__ in, float* __restrict__ out, int rows, int cols, int team_bits) {
  __shared__ OddStaging staging;
  const int team = 1 << team_bits, member = threadIdx.x & (team - 1), first = (threadIdx.x - member) * kOddItems;
  const int row = (blockIdx.x * kBlockSize + threadIdx.x) >> team_bits, own_cols = row < rows ? cols : 0;
  unsigned keys[kOddItems];
#pragma unroll
  for (int i = 0; i < kOddItems; ++i) {
    const int col = i * team + member;
    staging[first + col] = col < own_cols ? to_key(in[row * cols + col]) : kPadding;
  }
  __syncthreads();  // The rows are complete before any thread takes its neighbouring keys.
#pragma unroll
  for (int i = 0; i < kOddItems; ++i) keys[i] = staging[threadIdx.x * kOddItems + i];
#pragma unroll
  for (int size = 2; size <= 32; size *= 2) {
    stage_within_thread(keys, size - 1);
#pragma unroll
    for (int stride = size / 4; stride > 0; stride /= 2) stage_within_thread(keys, stride);
  }
  for (int threads = 2; threads <= team; threads *= 2) {
    stage_across_threads<true>(keys, threads - 1, staging);
    for (int stride = threads / 4; stride > 0; stride /= 2) stage_across_threads<false>(keys, stride, staging);
    merge_eighteen(keys);
  }
#pragma unroll
  for (int i = 0; i < kOddItems; ++i) staging[threadIdx.x * kOddItems + i] = keys[i];
  __syncthreads();  // The rows are sorted before any thread takes another's keys.
#pragma unroll
  for (int i = 0; i < kOddItems; ++i) {
    const int col = i * team + member;
    if (col < own_cols) out[row * cols + col] = from_key(staging[first + col]);
  }
}
