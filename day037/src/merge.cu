// Merges two sorted arrays of unsigned keys into one.
#include <cuda100/load_store.cuh>

#include "merge.cuh"

// A key's place in the output is its place in its own array, plus the keys of the other array that go before it.
extern "C" __global__ void search_per_key(const unsigned* __restrict__ a, int a_size, const unsigned* __restrict__ b,
                                          int b_size, unsigned* __restrict__ out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < a_size) {
    const unsigned key = a[i];
    out[i + binary_search(0, b_size, [=](int j) { return b[j] < key; })] = key;
  }
  if (i < b_size) {
    const unsigned key = b[i];
    out[i + binary_search(0, a_size, [=](int j) { return a[j] <= key; })] = key;
  }
}

// Each thread searches once, for where its outputs begin, and then merges as a CPU would.
// review: allow(uncoalesced-access) The next step merges in shared memory.
extern "C" __global__ void path_per_thread(const unsigned* __restrict__ a, int a_size, const unsigned* __restrict__ b,
                                           int b_size, unsigned* __restrict__ out) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * kItems;
  const int end = min(first + kItems, a_size + b_size);
  int i = split({a, a_size}, {b, b_size}, first);
  for (int place = first; place < end; ++place) {
    const int j = place - i;
    const bool takes_a = j == b_size || (i < a_size && a[i] <= b[j]);
    out[place] = takes_a ? a[i++] : b[j];
  }
}

// Nothing sorts after a sentinel. With enough of them after each array, a thread's merge needs no bounds checks: it
// takes a sentinel only in place of a key that is equal to it.
constexpr unsigned kSentinel = 0xffffffff;
constexpr int kSentinels = kItems;

// Fills `tile` with a, sentinels, b, and sentinels to its end. Each thread measures from its own first place, so that
// the offsets are constants, which cost no instructions.
__device__ void load_tile(Sorted a, Sorted b, unsigned* tile) {
  const int me = threadIdx.x, a_left = a.size - me, both_left = a_left + b.size;
  const unsigned* from_a = a.keys + me;
  const unsigned* from_b = b.keys - a_left;
  unsigned keys[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int offset = i * kBlockSize;
    keys[i] = offset < both_left ? (offset < a_left ? from_a : from_b)[offset] : kSentinel;
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int offset = i * kBlockSize;
    (offset < a_left ? tile + me : tile + me + kSentinels)[offset] = keys[i];
  }
  if (me < kSentinels) {
    tile[a.size + me] = kSentinel;
    tile[kTileKeys + kSentinels + me] = kSentinel;
  }
}

// One thread's outputs. It reads each key once, and has no branch to diverge at: `near` is whichever array gave the
// last key, and the two change places when the other has the lower.
__device__ void merge_items(const unsigned* near, const unsigned* far, unsigned (&keys)[kItems]) {
  unsigned far_key = *far;
#pragma unroll
  for (unsigned& key : keys) {
    const unsigned near_key = *near;
    const unsigned* taken = near_key <= far_key ? near : far;
    far = near_key <= far_key ? far : near;
    near = taken + 1;
    key = min(near_key, far_key);
    far_key = max(near_key, far_key);
  }
}

// The block merges a and b, which together make at most a tile, in shared memory.
__device__ void merge_in_shared(Sorted a, Sorted b, unsigned* out) {
  __shared__ union {
    unsigned tile[kTileKeys + 2 * kSentinels];
    primitives::ExchangeStorage<unsigned, kBlockSize, kItems> exchange;
  } shared;
  const int size = a.size + b.size;
  const unsigned* b_keys = shared.tile + a.size + kSentinels;
  load_tile(a, b, shared.tile);
  __syncthreads();  // The tile is complete before any thread searches it.

  const int first = min(static_cast<int>(threadIdx.x) * kItems, size);
  const int from_a = split({shared.tile, a.size}, {b_keys, b.size}, first);
  unsigned keys[kItems];
  merge_items(shared.tile + from_a, b_keys + (first - from_a), keys);
  __syncthreads();  // Every thread has finished with the tile before the exchange takes its place.

  primitives::store_transposed(out, keys, shared.exchange, size);
}

// Merges this block's tile, given the splits at its start and its end.
__device__ void merge_tile(Sorted a, Sorted b, int a_first, int a_end, unsigned* out) {
  const int first = outputs_before(blockIdx.x, a, b), end = outputs_before(blockIdx.x + 1, a, b);
  const int b_first = first - a_first, b_end = end - a_end;
  merge_in_shared({a.keys + a_first, a_end - a_first}, {b.keys + b_first, b_end - b_first}, out + first);
}

// Left alone, nvcc spends so many registers that too few blocks fit to keep the memory busy.
constexpr int kBlocksPerSm = 10;

// Two warps find the two ends of the block's tile.
extern "C" __global__ void __launch_bounds__(kBlockSize, kBlocksPerSm)
    path_per_block(const unsigned* __restrict__ a, int a_size, const unsigned* __restrict__ b, int b_size,
                   unsigned* __restrict__ out) {
  __shared__ int splits[2];
  const int warp = primitives::warp_index();
  if (warp < 2) {
    const int found = split_at_tile<primitives::kWarpSize>({a, a_size}, {b, b_size}, blockIdx.x + warp);
    if (primitives::lane_index() == 0) splits[warp] = found;
  }
  __syncthreads();  // Both ends are found before any thread loads what lies between them.
  merge_tile({a, a_size}, {b, b_size}, splits[0], splits[1], out);
}

// With every tile's search running at once, wider groups would only add to the traffic.
constexpr int kLanesPerSplit = 4;

// A launch of its own finds all the splits, so that no block holds its shared memory idle while it searches.
extern "C" __global__ void find_splits(const unsigned* __restrict__ a, int a_size, const unsigned* __restrict__ b,
                                       int b_size, int* __restrict__ splits, int tiles) {
  const int tile = (blockIdx.x * blockDim.x + threadIdx.x) / kLanesPerSplit;
  if (tile > tiles) return;
  const int found = split_at_tile<kLanesPerSplit>({a, a_size}, {b, b_size}, tile);
  if (threadIdx.x % kLanesPerSplit == 0) splits[tile] = found;
}

extern "C" __global__ void __launch_bounds__(kBlockSize, kBlocksPerSm)
    merge_between_splits(const unsigned* __restrict__ a, int a_size, const unsigned* __restrict__ b, int b_size,
                         const int* __restrict__ splits, unsigned* __restrict__ out) {
  merge_tile({a, a_size}, {b, b_size}, splits[blockIdx.x], splits[blockIdx.x + 1], out);
}
