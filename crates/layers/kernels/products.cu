// c = a * transpose(b) and c = transpose(a) * b, for any shape and any pitches. c is m x n, and each sum has k terms.
//
// blockIdx.x picks a tile of c, and blockIdx.y a slice of k. Each slice has outputs of its own.
#include <cuda100/gemm_feeds.cuh>
#include <cuda100/gemm_slices.cuh>
#include <cuda100/overlap.cuh>

using namespace primitives;

struct Job {
  int m, n, k;
  int a_pitch, b_pitch, c_pitch;
  int slice_terms;
  int slice_floats;  // From one slice's outputs to the next one's.
  int c_is_aligned;  // Whether its rows are made of whole, aligned float4s.
  int adds;          // Whether the sums are added to what the outputs hold.
};

__device__ int first_term(const Job& job) { return blockIdx.y * job.slice_terms; }
__device__ int terms(const Job& job) { return min(job.slice_terms, job.k - first_term(job)); }

__device__ void update(float& output, float sum, const Job& job) { output = sum + (job.adds ? output : 0.0f); }

template <class Tile>
__device__ void update(float* c, const Sums<Tile>& sums, const Job& job) {
  c += blockIdx.y * job.slice_floats;
  if (job.c_is_aligned) {
    sums.for_each_run(job.m, job.n, [&](int row, int col, float4 run) {
      float4& four = *reinterpret_cast<float4*>(c + row * job.c_pitch + col);
      four = run + (job.adds ? four : float4{});
    });
    return;
  }
  sums.for_each_run(job.m, job.n, [&](int row, int col, float4 run) {
    float* four = c + row * job.c_pitch + col;
    update(four[0], run.x, job);
    if (col + 1 < job.n) update(four[1], run.y, job);
    if (col + 2 < job.n) update(four[2], run.z, job);
    if (col + 3 < job.n) update(four[3], run.w, job);
  });
}

template <class Tile>
__device__ void multiply_nt(const float* a, const float* b, float* c, const Job& job) {
  const Place corner = block_corner<Tile>(job.n);
  const auto from_a = feed_along_terms<Tile, Tile::kRows>(a + first_term(job), job.a_pitch, corner.row, job.m);
  const auto from_b = feed_along_terms<Tile, Tile::kCols>(b + first_term(job), job.b_pitch, corner.col, job.n);
  update(c, multiply_feeds<BothPadded<Tile>>(from_a, from_b, terms(job)), job);
}

// Unless `column_sums` is null, the top row of blocks also adds up b's columns, as they pass through shared memory.
template <class Tile, bool kAligned>
__device__ void multiply_tn(const float* a, const float* b, float* c, float* column_sums, const Job& job) {
  static_assert(Tile::kCols <= Tile::kThreads, "a thread for each column");
  const Place corner = block_corner<Tile>(job.n);
  a += first_term(job) * job.a_pitch, b += first_term(job) * job.b_pitch;
  const auto from_a = feed_across_lines<Tile, Tile::kRows, kAligned>(a, job.a_pitch, corner.row, job.m);
  const auto from_b = feed_across_lines<Tile, Tile::kCols, kAligned>(b, job.b_pitch, corner.col, job.n);

  const int col = corner.col + threadIdx.x;
  const bool has_column = column_sums && corner.row == 0 && threadIdx.x < Tile::kCols && col < job.n;
  float column_sum = 0;
  const auto add_to_column = [&](const Stage<Tile>& stage) {
    if (!has_column) return;
#pragma unroll
    for (int term = 0; term < Tile::kDepth; ++term) column_sum += stage.b[term][threadIdx.x];
  };
  update(c, multiply_feeds<Tile>(from_a, from_b, terms(job), add_to_column), job);
  if (has_column) update(column_sums[blockIdx.y * job.slice_floats + col], column_sum, job);
}

// The blocks that should fit on an SM at once, which caps their registers. Before cp.async, the copies need some too.
#if __CUDA_ARCH__ >= 800
#define BLOCKS(blocks) blocks
#else
#define BLOCKS(blocks) 2
#endif

#define KERNEL(name, Tile, blocks)                                                          \
  extern "C" __global__ void __launch_bounds__(Tile::kThreads, BLOCKS(blocks))              \
      name(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, \
           float* __restrict__ column_sums, Job job)
#define NT(name, Tile, blocks) \
  KERNEL(name, Tile, blocks) { multiply_nt<Tile>(a, b, c, job); }
#define TN(name, Tile, blocks, kAligned) \
  KERNEL(name, Tile, blocks) { multiply_tn<Tile, kAligned>(a, b, c, column_sums, job); }

// These are tiles of the plain product, whose planner then serves here too.
#define TILE(Tile, ...)                                                                                  \
  using Tile = Tiling<__VA_ARGS__>;                                                                      \
  constexpr int k##Tile##Rows = Tile::kRows, k##Tile##Cols = Tile::kCols, k##Tile##Depth = Tile::kDepth; \
  static_assert(Tile::kThreads == kThreads, "all are launched alike");

constexpr int kThreads = 128;
TILE(Large, 128, 128, 16, 16, 8, 8)
TILE(Wide, 64, 128, 16, 8, 8, 4)
TILE(Square, 64, 64, 16, 8, 4, 2)
TILE(Small, 64, 32, 32, 4, 4, 1)
TILE(Flat, 16, 128, 32, 4, 4, 2)

// A square tile is often alone on its SM, where a deeper stage hides more of the wait for its copies.
using DeepSquare = Tiling<kSquareRows, kSquareCols, 32, 8, 4, 4>;

NT(nt_large, Large, 2)
NT(nt_wide, Wide, 3)
NT(nt_square, DeepSquare, 4)
NT(nt_small, Small, 4)
NT(nt_flat, Flat, 4)
TN(tn_wide, Wide, 3, true)
TN(tn_wide_unaligned, Wide, 3, false)
TN(tn_square, Square, 4, true)
TN(tn_small, Small, 4, true)
TN(tn_small_unaligned, Small, 4, false)

constexpr int kAddingThreads = 256, kAddedEach = 2;

// A slice holds a dense c, and then the column sums if they are wanted.
extern "C" __global__ void __launch_bounds__(kAddingThreads)
    add_slices(const float* slices, float* __restrict__ c, float* __restrict__ column_sums, Job job, int slice_count) {
  wait_for_earlier_launches();
  for_each_total<kAddingThreads, kAddedEach>(slices, job.slice_floats, slice_count, [&](int index, float total) {
    const int row = static_cast<unsigned>(index) / job.n, col = index - row * job.n;
    update(row < job.m ? c[row * job.c_pitch + col] : column_sums[col], total, job);
  });
}
