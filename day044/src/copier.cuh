// Copies from global to shared memory in two halves, so that arithmetic can go between them.
#pragma once

#include "tiling.cuh"

template <int kFloats>
struct alignas(kFloats * sizeof(float)) Piece {
  float floats[kFloats];
};

// A piece on its way. One that is not `wanted` is not read, and arrives as zeros.
template <int kFloats>
struct Transfer {
#if __CUDA_ARCH__ >= 800
  // Since Ampere, one instruction makes the whole copy in the background, through no register.
  __device__ void start(float* to, const float* from, bool wanted) {
    const unsigned address = __cvta_generic_to_shared(to);
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(from), "n"(4 * kFloats),
                 "r"(wanted ? 4 * kFloats : 0));
  }
  __device__ void finish(float*) {}
  __device__ static void wait_for_all() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
  // A warp does not wait for a load until it uses the value.
  __device__ void start(float*, const float* from, bool wanted) {
    piece = Piece<kFloats>{};
    if (wanted) piece = *reinterpret_cast<const Piece<kFloats>*>(from);
  }
  __device__ void finish(float* to) { *reinterpret_cast<Piece<kFloats>*>(to) = piece; }
  __device__ static void wait_for_all() {}

  Piece<kFloats> piece;
#endif
};

// A thread's part in copying kRows x kCols floats of a matrix, when kThreads threads stand kAcross to a row.
template <int kRows, int kCols, int kFloats, int kThreads, int kAcross>
struct Window {
  static constexpr int kRowStep = kThreads / kAcross, kColStep = kAcross * kFloats;
  static_assert(kRows % kRowStep == 0 && kCols % kColStep == 0, "every thread copies as much as the next");

  // `visit(transfer, row, col)` for each of this thread's pieces.
  template <class Visit>
  __device__ void for_each(Visit visit) {
    const int row = threadIdx.x / kAcross, col = threadIdx.x % kAcross * kFloats;
#pragma unroll
    for (int r = 0; r < kRows / kRowStep; ++r) {
#pragma unroll
      for (int c = 0; c < kCols / kColStep; ++c) visit(transfers[r][c], row + r * kRowStep, col + c * kColStep);
    }
  }

  Transfer<kFloats> transfers[kRows / kRowStep][kCols / kColStep];
};

// Walks along the block's rows of a and down its columns of b, a stage at a time.
template <class Tile, bool kAligned>
class Copier {
 public:
  __device__ Copier(const float* a, const float* b, int m, int n, int k) : n_(n), k_(k) {
    const Place corner = block_corner<Tile>(n);
    a_ = a + corner.row * k, rows_ = m - corner.row;
    b_ = b + corner.col, cols_ = n - corner.col;
  }

  // The next `terms` terms. The rest of the stage is zeros.
  __device__ void start(Stage<Tile>& stage, int terms = Tile::kDepth) {
    const bool is_whole = terms == Tile::kDepth;
    from_a_.for_each([&](auto& transfer, int row, int term) {
      transfer.start(&stage.a[term][row], a_ + row * k_ + term, row < rows_ && (is_whole || term < terms));
    });
    from_b_.for_each([&](auto& transfer, int term, int col) {
      transfer.start(&stage.b[term][col], b_ + term * n_ + col, col < cols_ && (is_whole || term < terms));
    });
    a_ += terms, b_ += terms * n_;
  }

  // After this and a barrier, the stage may be read.
  __device__ void finish(Stage<Tile>& stage) {
    from_a_.for_each([&](auto& transfer, int row, int term) { transfer.finish(&stage.a[term][row]); });
    from_b_.for_each([&](auto& transfer, int term, int col) { transfer.finish(&stage.b[term][col]); });
    Transfer<1>::wait_for_all();
  }

 private:
  Window<Tile::kRows, Tile::kDepth, 1, Tile::kThreads, 8> from_a_;
  Window<Tile::kDepth, Tile::kCols, kAligned ? kVectorWidth : 1, Tile::kThreads, kWarpSize> from_b_;
  const float *a_, *b_;
  int n_, k_;
  int rows_, cols_;  // From the block's corner to the edges of c.
};
