#pragma once

#include <cuda100/vectors.cuh>
#include <cuda100/warp.cuh>

using primitives::kWarpSize;
using primitives::operator+;

constexpr int kBlockSize = 256;

// A key holds a position in its upper 16 bits, and the token at that position in its lower 16.
constexpr int kTokenBits = 16;
constexpr int kMostPositions = 1 << (32 - kTokenBits);
constexpr int kNoToken = (1 << kTokenBits) - 1;  // For a token that has no row. It sorts last.

__device__ inline int position_of(unsigned key) { return key >> kTokenBits; }
__device__ inline int token_of(unsigned key) { return key & kNoToken; }

// The sorted keys that one thread of `sum_chunks` adds up.
constexpr int kChunk = 32;

// The most warps in a block of `scan_tokens`, and their threads.
constexpr int kMostScanners = 16, kScanningThreads = kMostScanners * kWarpSize;

// Each thread has one element of a matrix that is `width` wide.
struct Element {
  int index, row, col;

  __device__ explicit Element(int width)
      : index(blockIdx.x * kBlockSize + threadIdx.x), row(index / width), col(index % width) {}
};

// NaN, as a float or as four of them.
template <class T>
__device__ T not_a_number() {
  T value;
  memset(&value, 0xff, sizeof value);
  return value;
}
