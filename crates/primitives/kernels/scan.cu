// A scan and a compaction, each with tiles of two sizes.
#include <cuda100/device_scan.cuh>

using namespace primitives;

constexpr int kBlockSize = 256;
constexpr int kStateWords = kWordsPerTile;

// Small tiles spread a short array over many SMs.
constexpr int kSmallItems = 9;
constexpr int kSmallTile = kBlockSize * kSmallItems;

// Large tiles share each look-back among as many elements as 48 KiB of shared memory can hold.
constexpr int kLargeItems = 43;
constexpr int kLargeTile = kBlockSize * kLargeItems;
constexpr int kBlocksPerSm = 4;

struct IsAbove {
  float threshold;
  __device__ bool operator()(float value) const { return value > threshold; }
};

// A lone tile needs no ticket, and has nothing to look back at.
extern "C" __global__ void __launch_bounds__(kBlockSize)
    scan_one_tile(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n) {
  __shared__ ScanStorage<unsigned, kBlockSize> storage;
  __shared__ ExchangeStorage<unsigned, kBlockSize, kSmallItems> staged;
  unsigned items[kSmallItems];
  load_transposed(in, items, staged, n);
  block_exclusive_scan(items, 0u, Sum(), storage);
  store_transposed(out, items, staged, n);
}

extern "C" __global__ void __launch_bounds__(kBlockSize)
    scan_small_tiles(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n, unsigned* tickets,
                     unsigned long long* words, unsigned round) {
  scan_next_tile<kBlockSize, kSmallItems>(in, out, n, tickets, {words, round});
}

extern "C" __global__ void __launch_bounds__(kBlockSize, kBlocksPerSm)
    scan_large_tiles(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n, unsigned* tickets,
                     unsigned long long* words, unsigned round) {
  scan_next_tile<kBlockSize, kLargeItems>(in, out, n, tickets, {words, round});
}

extern "C" __global__ void __launch_bounds__(kBlockSize)
    keep_small_tiles(const float* __restrict__ values, float threshold, float* __restrict__ kept,
                     unsigned* __restrict__ count, int n, unsigned* tickets, unsigned long long* words,
                     unsigned round) {
  compact_next_tile<kBlockSize, kSmallItems>(values, n, IsAbove{threshold}, threshold, kept, count, tickets,
                                             {words, round});
}

extern "C" __global__ void __launch_bounds__(kBlockSize, kBlocksPerSm)
    keep_large_tiles(const float* __restrict__ values, float threshold, float* __restrict__ kept,
                     unsigned* __restrict__ count, int n, unsigned* tickets, unsigned long long* words,
                     unsigned round) {
  compact_next_tile<kBlockSize, kLargeItems>(values, n, IsAbove{threshold}, threshold, kept, count, tickets,
                                             {words, round});
}
