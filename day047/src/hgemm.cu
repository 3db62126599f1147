// c = a * b, where all three hold halves. Terms 2p and 2p + 1 of each sum travel together, as one half2.
#include "hgemm.cuh"

constexpr int kPairingThreads = 256;

// Joins rows 2p and 2p + 1 of the k x n matrix b into row p of `paired`, padded with zeros. A thread makes four pairs.
extern "C" __global__ void pair_rows(const half* __restrict__ b, half2* __restrict__ paired, int k, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * kVectorWidth;
  const int row = first / padded_width(n) * 2, col = first % padded_width(n);
  if (row >= k) return;
  const Four even = load_four(b, k, n, row, col), odd = load_four(b, k, n, row + 1, col);
  *reinterpret_cast<float4*>(paired + first) =
      make_float4(as_word(__lows2half2(even.left, odd.left)), as_word(__highs2half2(even.left, odd.left)),
                  as_word(__lows2half2(even.right, odd.right)), as_word(__highs2half2(even.right, odd.right)));
}

// For an odd k, ends each row of the m x k matrix a with a zero, so that it is made of whole pairs. A thread makes one.
extern "C" __global__ void pad_rows(const half* __restrict__ a, half2* __restrict__ padded, int m, int k) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x, pairs = (k + 1) / 2;
  const int row = index / pairs, col = index % pairs * 2;
  if (row >= m) return;
  padded[index] = __halves2half2(a[row * k + col], col + 1 < k ? a[row * k + col + 1] : __float2half(0));
}

// Halves in memory and floats in the arithmetic: two multiply-adds for a pair, after converting it.
struct InFloat {
  using Pair = float2;
  using Sum = float;
  __device__ static float2 unpack(float word) { return __half22float2(as_pair(word)); }
  __device__ static void add(float& sum, const float2& a, const float2& b) { sum = sum + a.x * b.x + a.y * b.y; }
  __device__ static float total(float sum) { return sum; }
};

// One instruction for a pair. The low half of a sum gathers the even terms, and the high half the odd ones.
struct InHalf2 {
  using Pair = half2;
  using Sum = half2;
  __device__ static half2 unpack(float word) { return as_pair(word); }
  __device__ static void add(half2& sum, const half2& a, const half2& b) { sum = __hfma2(a, b, sum); }
  __device__ static float total(const half2& sum) { return __low2float(sum) + __high2float(sum); }
};

// Day 44's tile, whose 16 terms to a stage are now 8 pairs.
using PairTile = Tiling<kTileRows, kTileCols, 8, 16, 8>;

// This block's tile of c, from a's m x `pairs` pairs and the paired b. To day 44's loop, k is half as long.
template <class Arithmetic>
__device__ void multiply_pairs(const half2* a, const half2* b, half* c, int m, int n, int pairs) {
  const float *a_words = reinterpret_cast<const float*>(a), *b_words = reinterpret_cast<const float*>(b);
  Sums<PairTile> totals;
  multiply<Paired<PairTile, Arithmetic>, true>(a_words, b_words, m, padded_width(n), pairs).add_to(totals);
  totals.for_each_run(m, n, StoreHalves{c, n});
}

// The product of the pairs, with sums in float.
extern "C" __global__ void __launch_bounds__(kTileThreads)
    float_sums(const half2* __restrict__ a, const half2* __restrict__ b, half* __restrict__ c, int m, int n,
               int pairs) {
  multiply_pairs<InFloat>(a, b, c, m, n, pairs);
}

// The same, with sums in half2.
extern "C" __global__ void __launch_bounds__(kTileThreads)
    half2_sums(const half2* __restrict__ a, const half2* __restrict__ b, half* __restrict__ c, int m, int n,
               int pairs) {
  multiply_pairs<InHalf2>(a, b, c, m, n, pairs);
}

// Each sum now takes two registers, so a thread has half as many.
constexpr int kShortTileRows = 64;
using ShortTile = Tiling<kShortTileRows, kTileCols, 16, 8, 8, 8>;
constexpr int kPairsPerStretch = 128;

// Sums each stretch of kPairsPerStretch pairs in half2, and the stretches in float, so that no half grows large.
extern "C" __global__ void __launch_bounds__(kTileThreads, 2)
    short_sums(const half2* __restrict__ a, const half2* __restrict__ b, half* __restrict__ c, int m, int n,
               int pairs) {
  const float *a_words = reinterpret_cast<const float*>(a), *b_words = reinterpret_cast<const float*>(b);
  Sums<ShortTile> totals;
  for (int first = 0; first < pairs; first += kPairsPerStretch) {
    const int last = min(first + kPairsPerStretch, pairs);
    multiply<Paired<ShortTile, InHalf2>, true>(a_words, b_words, m, padded_width(n), pairs, first, last).add_to(totals);
    __syncthreads();  // Everyone has finished with the stages before the next stretch refills them.
  }
  totals.for_each_run(m, n, StoreHalves{c, n});
}
