#pragma once

constexpr int kLargestSide = 32;
constexpr int kLargestMatrix = kLargestSide * kLargestSide;
constexpr int kBlockSize = 256;
constexpr int kPackedThreads = 128;  // About as many as a block of packed matrices has.
constexpr int kQuadWidth = 4;

// A float4 whose floats can be indexed.
struct alignas(16) Quad {
  float of[kQuadWidth];
};

// The element of c at this index, counted through the whole batch.
__device__ inline float product_element(const float* a, const float* b, int side, int index) {
  const float* a_row = a + index / side * side;
  const float* b_column = b + index / (side * side) * side * side + index % side;
  float sum = 0;
  for (int k = 0; k < side; ++k) sum += a_row[k] * b_column[k * side];
  return sum;
}

// How a block divides its matrices among its threads. `packing` in lib.rs repeats kMatrices and kThreads for the host.
template <int kSide>
struct Packing {
  static constexpr int kQuadsInRow = (kSide + kQuadWidth - 1) / kQuadWidth;

  // A matrix has kDown x kAcross threads. Both are even where they can be, since shared memory serves a warp's float4s
  // twice as fast when each pair of lanes wants the same one.
  static constexpr int kAcross = kQuadsInRow == 1 ? 1 : kQuadsInRow + kQuadsInRow % 2;
  static constexpr int kDown = kSide <= 8 ? 2 : kSide <= 28 ? 4 : 8;
  static constexpr int kRowsPerThread = (kSide + kDown - 1) / kDown;

  // A multiple of four, so that the block's matrices are whole quads in global memory, whatever their side.
  static constexpr int kFours = kPackedThreads / (4 * kDown * kAcross);
  static constexpr int kMatrices = 4 * (kFours > 0 ? kFours : 1);
  static constexpr int kThreads = kMatrices * kDown * kAcross;
  static constexpr int kQuads = kMatrices * kSide * kSide / kQuadWidth;
  static constexpr int kPasses = (kQuads + kThreads - 1) / kThreads;

  // The block's matrices, one above the next. An odd pitch spreads a column of quads over the banks.
  static constexpr int kPitch = kQuadsInRow | 1;
  using Stack = Quad[kMatrices * kSide][kPitch];

  // Each 2 x 2 square of a matrix's threads is four neighbouring lanes.
  __device__ static int matrix() { return threadIdx.x / (kDown * kAcross); }
  __device__ static int across() { return threadIdx.x / 2 % kAcross; }
  __device__ static int row(int r) {
    return r * kDown + threadIdx.x / (2 * kAcross) % (kDown / 2) * 2 + threadIdx.x % 2;
  }

  // The block copies its quads in passes, and only the last can have threads to spare.
  __device__ static unsigned quad(int pass) { return pass * kThreads + threadIdx.x; }
  __device__ static bool has_quad(int pass) { return (pass + 1) * kThreads <= kQuads || quad(pass) < kQuads; }

  // Zeros each row's last quad. The row then covers all of it but the padding.
  __device__ static void clear_padding(Stack& stack) {
#pragma unroll
    for (int first = 0; first < kMatrices * kSide; first += kThreads) {
      if (first + threadIdx.x < kMatrices * kSide) stack[first + threadIdx.x][kQuadsInRow - 1] = Quad{};
    }
  }

  // Puts one of global memory's quads in its place. It may hold the end of one row and the start of the next.
  __device__ static void put(Stack& stack, unsigned index, Quad value) {
    if (kSide % kQuadWidth == 0) {
      stack[index / kQuadsInRow][index % kQuadsInRow] = value;
    } else {
#pragma unroll
      for (int i = 0; i < kQuadWidth; ++i) {
        const unsigned at = index * kQuadWidth + i;
        // review: allow(bank-conflict) Lanes are four floats apart. That is the price of whole quads in global memory.
        reinterpret_cast<float*>(stack)[at + at / kSide * (kPitch * kQuadWidth - kSide)] = value.of[i];
      }
    }
  }

  // Puts this thread's quad of a row where it belongs in global memory's order, leaving out what is beyond the matrix.
  __device__ static void put_unpadded(Quad* flat, int row, Quad value) {
    const int col = across() * kQuadWidth, at = (matrix() * kSide + row) * kSide + col;
    if (row >= kSide || col >= kSide) return;
    if (kSide % kQuadWidth == 0) {
      flat[at / kQuadWidth] = value;
    } else {
#pragma unroll
      for (int i = 0; i < kQuadWidth; ++i) {
        // review: allow(bank-conflict) As in `put`.
        if (col + i < kSide) reinterpret_cast<float*>(flat)[at + i] = value.of[i];
      }
    }
  }
};

// A kernel for each side, from `packed_1` to `packed_32`.
// clang-format off
#define FOR_EACH_SIDE(F) \
  F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13) F(14) F(15) F(16) \
  F(17) F(18) F(19) F(20) F(21) F(22) F(23) F(24) F(25) F(26) F(27) F(28) F(29) F(30) F(31) F(32)
// clang-format on
