// The gradients of LayerNorm, whose forward pass is out = normal * weight + bias, with normal = (x - mean) * scale.
//
//   d_in     = scale * (g - mean of g - normal * mean of (g * normal)), along each row, where g = d_out * weight
//   d_weight = the sum of d_out * normal, down each column
//   d_bias   = the sum of d_out, down each column
//
// `d_skip` may be null. Otherwise it is the gradient that reaches x by a residual connection, and is added to d_in.
#include "layernorm_backward.cuh"

// A block reads its row three times, and writes that row of d_in.
__device__ Row write_row(const float* in, const float* weight, const float* d_out, const float* d_skip, float* d_in,
                         int cols) {
  const int start = blockIdx.x * cols;
  float2 sums = {0, 0};
  for (int col = threadIdx.x; col < cols; col += kBlockSize) {
    sums.x += in[start + col];
    sums.y += d_out[start + col] * weight[col];
  }
  const float2 first = row_means<0>(sums, cols);

  sums = {0, 0};
  for (int col = threadIdx.x; col < cols; col += kBlockSize) {
    const float gap = in[start + col] - first.x;
    sums.x += gap * gap;
    sums.y += d_out[start + col] * weight[col] * gap;
  }
  const Row row(first, row_means<1>(sums, cols));

  for (int col = threadIdx.x; col < cols; col += kBlockSize) {
    const int i = start + col;
    d_in[i] = row.d_in(in[i], d_out[i] * weight[col]) + (d_skip ? d_skip[i] : 0);
  }
  return row;
}

// A block for each row. It leaves the row's mean and scale for `sum_columns`.
extern "C" __global__ void along_rows(const float* __restrict__ in, const float* __restrict__ weight,
                                      const float* __restrict__ d_out, const float* __restrict__ d_skip,
                                      float* __restrict__ d_in, float2* __restrict__ means_and_scales, int cols) {
  const Row row = write_row(in, weight, d_out, d_skip, d_in, cols);
  if (threadIdx.x == 0) means_and_scales[blockIdx.x] = {row.mean, row.scale};
}

// A thread for each column, and blockIdx.y picks every gridDim.y-th row. Its row of `partials` has 2 * cols floats.
extern "C" __global__ void sum_columns(const float* __restrict__ in, const float* __restrict__ d_out,
                                       const float2* __restrict__ means_and_scales, float* __restrict__ partials,
                                       int rows, int cols) {
  const int col = blockIdx.x * kBlockSize + threadIdx.x;
  if (col >= cols) return;
  float d_weight = 0, d_bias = 0;
  for (int row = blockIdx.y; row < rows; row += gridDim.y) {
    const float2 saved = means_and_scales[row];
    const float d = d_out[row * cols + col];
    d_weight += d * (in[row * cols + col] - saved.x) * saved.y;
    d_bias += d;
  }
  partials[blockIdx.y * 2 * cols + col] = d_weight;
  partials[blockIdx.y * 2 * cols + cols + col] = d_bias;
}

// Adds up `count` rows of partial sums, always in the same order.
extern "C" __global__ void add_partials(const float* __restrict__ partials, float* __restrict__ d_weight,
                                        float* __restrict__ d_bias, int count, int cols) {
  primitives::for_each_total<kBlockSize, 1>(partials, 2 * cols, count, [&](int i, float total) {
    if (i < cols) {
      d_weight[i] = total;
    } else {
      d_bias[i - cols] = total;
    }
  });
}

// Each block adds its row's share to the columns' sums, which start at 0.
extern "C" __global__ void atomic_sums(const float* __restrict__ in, const float* __restrict__ weight,
                                       const float* __restrict__ d_out, const float* __restrict__ d_skip,
                                       float* __restrict__ d_in, float* d_weight, float* d_bias, int cols) {
  const Row row = write_row(in, weight, d_out, d_skip, d_in, cols);
  for (int col = threadIdx.x; col < cols; col += kBlockSize) {
    const int i = blockIdx.x * cols + col;
    atomicAdd(&d_weight[col], d_out[i] * row.normal(in[i]));
    atomicAdd(&d_bias[col], d_out[i]);
  }
}

// A team takes many rows, and each of its threads the same kOwned columns of them all. So the columns' sums can stay
// in registers. At the end, each team writes one row of `partials`.
template <class T, int kOwned>
__device__ void walk_down_rows(const float* in, const float* weight, const float* d_out, const float* d_skip,
                               float* d_in, float* partials, int rows, int cols) {
  using Columns = Owned<T, kOwned>;
  constexpr bool kLoadsAhead = kOwned <= kItems;  // More would leave no registers for a second row.
  const int team = blockIdx.x * blockDim.y + threadIdx.y, teams = gridDim.x * blockDim.y;
  const auto load_row = [&](float(&items)[kOwned], const float* matrix, int index) {
    Columns::load(items, matrix + min(index, rows - 1) * cols, matrix && index < rows ? cols : 0);
  };
  float weights[kOwned], next_x[kOwned], next_d[kOwned], d_weight[kOwned] = {}, d_bias[kOwned] = {};
  Columns::load(weights, weight, cols);
  const auto load_next = [&](int index) { load_row(next_x, in, index), load_row(next_d, d_out, index); };
  if (kLoadsAhead) load_next(team);

  // A block's teams go round equally often, since they all call `row_means`. One that has no row gets zeros.
  for (int index = team; index - static_cast<int>(threadIdx.y) < rows; index += teams) {
    float x[kOwned], d[kOwned], result[kOwned];
    if (!kLoadsAhead) load_next(index);
#pragma unroll
    for (int i = 0; i < kOwned; ++i) x[i] = next_x[i], d[i] = next_d[i];
    if (kLoadsAhead) load_next(index + teams);
    load_row(result, d_skip, index);

    float2 sums = {0, 0};
#pragma unroll
    for (int i = 0; i < kOwned; ++i) {
      sums.x += x[i];
      sums.y += d[i] * weights[i];
    }
    const float2 first = row_means<0>(sums, cols);

    sums = {0, 0};
#pragma unroll
    for (int i = 0; i < kOwned; ++i) {
      const float gap = Columns::column(i) < cols ? x[i] - first.x : 0;
      sums.x += gap * gap;
      sums.y += d[i] * weights[i] * gap;
    }
    const Row row(first, row_means<1>(sums, cols));

#pragma unroll
    for (int i = 0; i < kOwned; ++i) {
      result[i] += row.d_in(x[i], d[i] * weights[i]);
      d_weight[i] += d[i] * row.normal(x[i]);
      d_bias[i] += d[i];
    }
    if (index < rows) Columns::store(result, d_in + index * cols, cols);
  }
  Columns::store(d_weight, partials + team * 2 * cols, cols);
  Columns::store(d_bias, partials + team * 2 * cols + cols, cols);
}

#define KERNEL(name, T, items, threads)                                                                               \
  extern "C" __global__ void __launch_bounds__(threads, kThreadsPerSm / threads) name(                                \
      const float* __restrict__ in, const float* __restrict__ weight, const float* __restrict__ d_out,                \
      const float* __restrict__ d_skip, float* __restrict__ d_in, float* __restrict__ partials, int rows, int cols) { \
    walk_down_rows<T, items>(in, weight, d_out, d_skip, d_in, partials, rows, cols);                                  \
  }
KERNEL(private_sums, float, kItems, kBlockSize)
KERNEL(vectorized, float4, kItems, kBlockSize)
// Kernels of their own, because on a Nano a block of this size leaves each thread only 64 registers.
KERNEL(vectorized_wide, float4, kItems, kLargestTeam)
KERNEL(private_sums_widest, float, 2 * kItems, kLargestTeam)
KERNEL(vectorized_widest, float4, 2 * kItems, kLargestTeam)
