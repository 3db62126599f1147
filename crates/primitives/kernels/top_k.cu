// The k highest values of rows of any shape, highest first, and their columns. src/top_k.rs chooses among the kernels.
#include <cuda100/flag.cuh>

#include "selector.cuh"

constexpr int kSelectingThreads = kListLength;

// Each row is split into parts that differ in width by at most 1, and a team takes each.
struct TopKPlan {
  int rows;
  int cols;
  int k;
  int parts;
  int part_pitch;  // Between the best of one part and of the next. It is k or more.
  int in_pitch;
  int values_pitch;
  int columns_pitch;
};

__device__ inline Selection whole_row(const float* in, float* values, int* columns, int row, const TopKPlan& plan) {
  return {in + row * plan.in_pitch,          nullptr, 0, plan.cols, values + row * plan.values_pitch,
          columns + row * plan.columns_pitch};
}

// For the narrowest rows, of which a block takes as many as fit: a thread for each value counts the better ones.
extern "C" __global__ void __launch_bounds__(kSelectingThreads)
    thread_per_value(const float* __restrict__ in, float* __restrict__ values, int* __restrict__ columns,
                     TopKPlan plan) {
  __shared__ Listed entries[kSelectingThreads];
  const int rows_per_block = kSelectingThreads / plan.cols, row_in_block = threadIdx.x / plan.cols;
  const int row = blockIdx.x * rows_per_block + row_in_block, first = row_in_block * plan.cols,
            col = threadIdx.x - first;
  const bool has_value = row_in_block < rows_per_block && row < plan.rows;
  if (has_value) entries[threadIdx.x] = listed(to_key(in[row * plan.in_pitch + col]), col);
  __syncthreads();  // Every entry is written before any is compared.
  if (!has_value) return;
  const Listed entry = entries[threadIdx.x];
  int rank = 0;
#pragma unroll 8
  for (int other = 0; other < plan.cols; ++other) rank += entries[first + other] > entry;
  if (rank >= plan.k) return;
  values[row * plan.values_pitch + rank] = from_key(key_of(entry));
  columns[row * plan.columns_pitch + rank] = col;
}

template <int kItems>
__device__ void sort_row(const Selection& row, int k, Listed* entries) {
  float values[kItems];
  Selector<kWarpSize>::load<kWarpSize>(row, lane_index(), values);
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int col = i * kWarpSize + lane_index();
    entries[col] = listed(to_key(values[i]), col);
  }
  write_sorted<kItems>(entries, row, k);
}

// For rows no longer than a list, which a warp sorts sooner than it could select from them.
extern "C" __global__ void __launch_bounds__(kSelectingThreads)
    sort_short_rows(const float* __restrict__ in, float* __restrict__ values, int* __restrict__ columns,
                    TopKPlan plan) {
  __shared__ Listed entries[kSelectingThreads / kWarpSize][kListLength];
  const int row = blockIdx.x * (kSelectingThreads / kWarpSize) + warp_index();
  if (row >= plan.rows) return;
  const Selection whole = whole_row(in, values, columns, row, plan);
  if (plan.cols <= kWarpSize) return sort_row<1>(whole, plan.k, entries[warp_index()]);
  if (plan.cols <= 2 * kWarpSize) return sort_row<2>(whole, plan.k, entries[warp_index()]);
  if (plan.cols <= 4 * kWarpSize) return sort_row<4>(whole, plan.k, entries[warp_index()]);
  sort_row<kListedPerLane>(whole, plan.k, entries[warp_index()]);
}

extern "C" __global__ void __launch_bounds__(kSelectingThreads)
    warp_per_row(const float* __restrict__ in, float* __restrict__ values, int* __restrict__ columns, TopKPlan plan) {
  __shared__ Shortlist lists[kSelectingThreads / kWarpSize];
  const int row = blockIdx.x * (kSelectingThreads / kWarpSize) + warp_index();
  if (row < plan.rows)
    Selector<kWarpSize>::select(whole_row(in, values, columns, row, plan), plan.k, lists[warp_index()]);
}

// The parts of a split row leave their best in `part_values` and `part_columns`, and the last to finish selects among
// those. Wherever their values tie, they lie in order of column.
extern "C" __global__ void __launch_bounds__(kSelectingThreads)
    block_per_part(const float* in, float* values, int* columns, TopKPlan plan, float* part_values, int* part_columns,
                   unsigned* counters) {
  __shared__ Shortlist list;
  const int row = blockIdx.x, part = blockIdx.y, candidates = plan.parts * plan.part_pitch;
  const Selection whole = whole_row(in, values, columns, row, plan);
  Selection selection = whole;
  if (plan.parts > 1) {
    part_values += row * candidates, part_columns += row * candidates;
    const int narrow = plan.cols / plan.parts, wider = plan.cols % plan.parts, first = part * narrow + min(part, wider);
    float* own_values = part_values + part * plan.part_pitch;
    int* own_columns = part_columns + part * plan.part_pitch;
    selection = {whole.values + first, nullptr, first, narrow + (part < wider), own_values, own_columns};
    // The first part's k values all rank above this padding.
    if (threadIdx.x >= plan.k && threadIdx.x < plan.part_pitch)
      own_values[threadIdx.x] = from_key(0), own_columns[threadIdx.x] = 0;
  }
#pragma unroll 1
  for (bool is_part = plan.parts > 1;; is_part = false) {
    Selector<kSelectingThreads>::select(selection, plan.k, list);
    if (!is_part || !is_last_block(counters + row, plan.parts)) return;
    selection = {part_values, part_columns, 0, candidates, whole.best_values, whole.best_columns};
  }
}
