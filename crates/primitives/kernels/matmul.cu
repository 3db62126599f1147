// c = a * b, with an optional bias and GELU, for any shape and any pitches.
//
// blockIdx.x picks a tile of c, and blockIdx.y a slice of k. Each slice has an m x n matrix of its own in `out`.
#include <cuda100/gemm_direct.cuh>
#include <cuda100/gemm_epilogue.cuh>
#include <cuda100/gemm_multiply.cuh>
#include <cuda100/gemm_slices.cuh>
#include <cuda100/gemm_thin.cuh>
#include <cuda100/overlap.cuh>

using namespace primitives;

// The bias and GELU are chosen here, and not by a template, which would multiply the kernels to compile.
struct Job {
  int m, n, k;
  int a_pitch, b_pitch, out_pitch;
  int tile_rows, tile_cols, slice_terms;
  int biases;  // n, or 0 for no bias.
  int with_gelu;
};

__device__ int first_term(const Job& job) { return blockIdx.y * job.slice_terms; }
__device__ int last_term(const Job& job) { return min(first_term(job) + job.slice_terms, job.k); }
__device__ int biases(const Job& job) { return blockIdx.y == 0 ? job.biases : 0; }  // Only the first slice adds them.
__device__ float* row_in(float* out, const Job& job, int row) {
  return out + (blockIdx.y * job.m + row) * job.out_pitch;
}
__device__ float activated(float sum, const Job& job) { return job.with_gelu ? gelu(sum) : sum; }

template <class Tile, bool kAligned>
__device__ void multiply_staged(const float* a, const float* b, const float* bias, float* out, const Job& job) {
  __shared__ __align__(16) float tile_bias[Tile::kCols];
  const int left = block_corner<Tile>(job.n).col;
  fetch_bias<Tile>(tile_bias, bias, left, biases(job));

  const Pitches pitches = {job.a_pitch, job.b_pitch};
  const Sums<Tile> sums = multiply<Tile, kAligned>(a, b, job.m, job.n, pitches, first_term(job), last_term(job));
  const auto biased = [&](int col, float4 run) {
    return run + *reinterpret_cast<const float4*>(&tile_bias[col - left]);
  };
  const auto store = [&](int row, int col, float4 run) {
    StoreRun<kAligned>{row_in(out, job, row), job.n}(0, col, run);
  };
  if (job.with_gelu)
    sums.for_each_run(job.m, job.n, [&](int row, int col, float4 run) { store(row, col, gelu(biased(col, run))); });
  else
    sums.for_each_run(job.m, job.n, [&](int row, int col, float4 run) { store(row, col, biased(col, run)); });
}

template <class Tile, bool kAligned>
__device__ void multiply_thin(const float* a, const float* b, const float* bias, float* out, const Job& job) {
  ThinSums<Tile, kAligned> sums(job.m, job.n, job.tile_cols);
  sums.fetch_bias(bias, biases(job));
  sums.add(a, b, {job.a_pitch, job.b_pitch}, first_term(job), last_term(job));
  sums.for_each_total([&](int row, int col, float sum) { row_in(out, job, row)[col] = activated(sum, job); });
}

// The blocks that should fit on an SM at once, which caps their registers. Before cp.async, the copies need some too.
#if __CUDA_ARCH__ >= 800
constexpr int kMostBlocks = 4;
#else
constexpr int kMostBlocks = 3;
#endif

#define KERNEL(name, threads, blocks)                                                                \
  extern "C" __global__ void __launch_bounds__(threads, blocks)                                      \
      name(const float* __restrict__ a, const float* __restrict__ b, const float* __restrict__ bias, \
           float* __restrict__ out, Job job)

// A tile has a kernel for a b and an `out` whose rows are made of whole, aligned float4s, and a kernel for any.
#define TWO_KERNELS(name, multiply, Tile, blocks)                                      \
  KERNEL(name, Tile::kThreads, blocks) { multiply<Tile, true>(a, b, bias, out, job); } \
  KERNEL(name##_unaligned, Tile::kThreads, blocks) { multiply<Tile, false>(a, b, bias, out, job); }

#define STAGED(name, Tile, blocks, ...)                                                                  \
  using Tile = Tiling<__VA_ARGS__>;                                                                      \
  constexpr int k##Tile##Rows = Tile::kRows, k##Tile##Cols = Tile::kCols, k##Tile##Depth = Tile::kDepth; \
  constexpr int k##Tile##Threads = Tile::kThreads, k##Tile##Blocks = blocks;                             \
  TWO_KERNELS(name, multiply_staged, Tile, (blocks < kMostBlocks ? blocks : kMostBlocks))

#define THIN(name, Tile, blocks, ...)                                        \
  using Tile = ThinTiling<__VA_ARGS__>;                                      \
  constexpr int k##Tile##Rows = Tile::kRows, k##Tile##Terms = Tile::kTerms;  \
  constexpr int k##Tile##Threads = Tile::kThreads, k##Tile##Blocks = blocks; \
  TWO_KERNELS(name, multiply_thin, Tile, blocks)

// The blocks to an SM, and then the tiling's arguments.
STAGED(large, Large, 2, 128, 128, 16, 16, 8, 8)
STAGED(wide, Wide, 3, 64, 128, 16, 8, 8, 4)
STAGED(tall, Tall, 4, 128, 64, 16, 8, 8, 4)
STAGED(square, Square, 4, 64, 64, 16, 8, 4, 2)
STAGED(low, Low, 5, 32, 64, 32, 4, 4, 1)
STAGED(small, Small, 5, 64, 32, 32, 4, 4, 1)
STAGED(flat, Flat, 5, 16, 128, 32, 4, 4, 2)
THIN(one_row, OneRow, 3, 1, 256, 8)
THIN(one_row_big, OneRowBig, 2, 1, 512, 6)
THIN(two_rows, TwoRows, 2, 2, 256, 12)
THIN(four_rows, FourRows, 3, 4, 256, 4)

constexpr int kDotThreads = 256, kDotTerms = 8, kDotBlocks = 6;

KERNEL(dots, kDotThreads, kDotBlocks) {
  const Place corner = block_corner(job.tile_rows, 1, job.n);
  const float start = corner.col < biases(job) ? bias[corner.col] : 0.0f;
  for_each_dot<kDotThreads, kDotTerms>(
      a + corner.row * job.a_pitch, b + corner.col, {job.a_pitch, job.b_pitch}, job.tile_rows, job.m - corner.row,
      first_term(job), last_term(job),
      [&](int row, float sum) { row_in(out, job, corner.row + row)[corner.col] = activated(start + sum, job); });
}

constexpr int kShallowRows = ShallowSums::kRows, kShallowCols = ShallowSums::kCols, kShallowDepth = ShallowSums::kDepth;
constexpr int kShallowThreads = ShallowSums::kThreads, kShallowBlocks = 4;

KERNEL(shallow, kShallowThreads, kShallowBlocks) {
  ShallowSums sums(job.m, job.n, bias, biases(job));
  sums.add(a, b, {job.a_pitch, job.b_pitch}, first_term(job), last_term(job));
  if (job.with_gelu) sums.change([](float sum) { return gelu(sum); });
  sums.store(row_in(out, job, 0), job.out_pitch);
}

constexpr int kNarrowThreads = 256, kNarrowEach = 8;

KERNEL(narrow, kNarrowThreads, 2) {
  const float start = job.biases > 0 ? bias[threadIdx.x % job.n] : 0.0f;
  for_each_narrow_sum<kNarrowThreads, kNarrowEach>(
      a, b, {job.a_pitch, job.b_pitch}, job.m, job.n, job.k,
      [&](int row, int col, float sum) { out[row * job.out_pitch + col] = activated(start + sum, job); });
}

constexpr int kAddingThreads = 256, kManyEach = 4;

template <int kEach>
__device__ void add_slices(const float* slices, float* c, const Job& job, int slice_count) {
  wait_for_earlier_launches();
  for_each_total<kAddingThreads, kEach>(slices, job.m * job.n, slice_count, [&](int index, float total) {
    const unsigned row = static_cast<unsigned>(index) / job.n;
    c[index + row * (job.out_pitch - job.n)] = activated(total, job);
  });
}

// The shorter code starts sooner, and the longer has more loads under way.
extern "C" __global__ void __launch_bounds__(kAddingThreads)
    add_one_each(const float* slices, float* __restrict__ c, Job job, int slice_count) {
  add_slices<1>(slices, c, job, slice_count);
}

extern "C" __global__ void __launch_bounds__(kAddingThreads)
    add_many_each(const float* slices, float* __restrict__ c, Job job, int slice_count) {
  add_slices<kManyEach>(slices, c, job, slice_count);
}
