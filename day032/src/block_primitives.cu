// Each block scans its own tile of kThreads x kItems numbers. The steps differ only in how they load and store it.
#include <cuda100/load_store.cuh>
#include <cuda100/scan.cuh>

#include "block_primitives.cuh"

using namespace primitives;

// Each thread reads its own run of items, one at a time. So a warp's lanes are kItems elements apart.
template <int kThreads, int kItems, class T>
__device__ void scan_direct(const T* in, T* out, int n) {
  __shared__ ScanStorage<T, kThreads> storage;
  const int first = blockIdx.x * kThreads * kItems;
  T items[kItems];
  load_direct(in + first, items, Blocked<kItems>(), n - first);
  block_exclusive_scan(items, T(0), Sum(), storage);
  store_direct(out + first, items, Blocked<kItems>(), n - first);
}

// Lanes read neighbouring elements, and the block then trades them through shared memory.
template <int kThreads, int kItems, class T>
__device__ void scan_transposed(const T* in, T* out, int n) {
  __shared__ ScanStorage<T, kThreads> storage;
  __shared__ ExchangeStorage<T, kThreads, kItems> tile;
  const int first = blockIdx.x * kThreads * kItems;
  T items[kItems];
  load_transposed(in + first, items, tile, n - first);
  block_exclusive_scan(items, T(0), Sum(), storage);  // Its barrier also parts the two uses of `tile`.
  store_transposed(out + first, items, tile, n - first);
}

// Each thread reads its own run of items, 16 bytes at a time.
template <int kThreads, int kItems, class T>
__device__ void scan_vectorized(const T* in, T* out, int n) {
  __shared__ ScanStorage<T, kThreads> storage;
  const int first = blockIdx.x * kThreads * kItems;
  T items[kItems];
  load_vectorized(in + first, items, n - first);
  block_exclusive_scan(items, T(0), Sum(), storage);
  store_vectorized(out + first, items, n - first);
}

// review: allow(uncoalesced-access) The next steps coalesce the same loads and stores.
extern "C" __global__ void direct(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n) {
  scan_direct<kBlockSize, kItemsPerThread>(in, out, n);
}

extern "C" __global__ void transposed(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n) {
  scan_transposed<kBlockSize, kItemsPerThread>(in, out, n);
}

extern "C" __global__ void vectorized(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n) {
  scan_vectorized<kBlockSize, kItemsPerThread>(in, out, n);
}
