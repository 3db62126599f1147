// An embedding table has a row of `width` floats for each token of the vocabulary.
//
//   Forward:  out[position] = table[tokens[position]]
//   Backward: d_table[token] = the sum of d_out[position], over the positions that hold that token
//
// A negative token is padding, and gets zeros. One beyond the table is a mistake, and gets NaN. Neither has a gradient.
// T is float or float4, and `width` counts those.
#include "embeddings.cuh"

// A thread for each element of `out`.
template <class T>
__device__ void gather(const T* table, const int* tokens, T* out, int positions, int vocabulary, int width) {
  const Element mine(width);
  if (mine.row >= positions) return;
  const int token = tokens[mine.row];
  out[mine.index] = token < 0 ? T{} : token < vocabulary ? table[token * width + mine.col] : not_a_number<T>();
}

// A thread for each element of `d_out`. `d_table` starts at 0.
extern "C" __global__ void scatter_atomically(const float* __restrict__ d_out, const int* __restrict__ tokens,
                                              float* d_table, int positions, int vocabulary, int width) {
  const Element mine(width);
  if (mine.row >= positions) return;
  const int token = tokens[mine.row];
  if (0 <= token && token < vocabulary) atomicAdd(&d_table[token * width + mine.col], d_out[mine.index]);
}

// A thread for each position. The keys are for `rows` rows of the table, and count tokens from `first_row`.
extern "C" __global__ void make_keys(const int* __restrict__ tokens, unsigned* __restrict__ keys, int positions,
                                     int first_row, int rows) {
  const unsigned position = blockIdx.x * kBlockSize + threadIdx.x;
  if (position >= positions) return;
  const int token = tokens[position];
  keys[position] =
      position << kTokenBits | (first_row <= token && token < first_row + rows ? token - first_row : kNoToken);
}

// A thread for each token, and one more. A token's run of sorted keys is from starts[token] to starts[token + 1].
extern "C" __global__ void find_starts(const unsigned* __restrict__ keys, int* __restrict__ starts, int positions,
                                       int rows) {
  const int token = blockIdx.x * kBlockSize + threadIdx.x;
  if (token > rows) return;
  int low = 0, high = positions;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (token_of(keys[middle]) < token) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  starts[token] = low;
}

// The sum, in one column of d_out, of the rows that the keys from `begin` to just before `end` name.
template <class T>
__device__ T sum_of_rows(const T* column, const unsigned* keys, int begin, int end, int width) {
  T sum = {};
#pragma unroll 8
  for (int i = begin; i < end; ++i) sum = sum + column[position_of(keys[i]) * width];
  return sum;
}

// Writes a run's sum over an element of d_table, or adds it to what is there.
template <class T>
__device__ void store_sum(T* element, T sum, bool is_empty, bool is_adding) {
  if (!is_adding) {
    *element = sum;
  } else if (!is_empty) {
    *element = *element + sum;
  }
}

// A thread for each element of `d_table`.
extern "C" __global__ void sum_runs(const float* __restrict__ d_out, const unsigned* __restrict__ keys,
                                    const int* __restrict__ starts, float* __restrict__ d_table, int rows, int width,
                                    bool is_adding) {
  const Element mine(width);
  if (mine.row >= rows) return;
  const int begin = starts[mine.row], end = starts[mine.row + 1];
  store_sum(&d_table[mine.index], sum_of_rows(d_out + mine.col, keys, begin, end, width), begin == end, is_adding);
}

// A thread for each element of `chunk_sums`. Only a chunk that lies inside one run gets a sum.
template <class T>
__device__ void sum_chunks(const T* d_out, const unsigned* keys, T* chunk_sums, int chunks, int width) {
  const Element mine(width);
  if (mine.row >= chunks) return;
  const int begin = mine.row * kChunk, end = begin + kChunk;
  const int token = token_of(keys[begin]);
  if (token == kNoToken || token != token_of(keys[end - 1])) return;
  chunk_sums[mine.index] = sum_of_rows(d_out + mine.col, keys, begin, end, width);
}

// As `sum_runs`, but a run is taken as some loose keys, then whole chunks, and then more loose keys.
template <class T>
__device__ void sum_chunked_runs(const T* d_out, const unsigned* keys, const int* starts, const T* chunk_sums,
                                 T* d_table, int rows, int width, bool is_adding) {
  const Element mine(width);
  if (mine.row >= rows) return;
  const int begin = starts[mine.row], end = starts[mine.row + 1];
  const int first_chunk = (begin + kChunk - 1) / kChunk, last_chunk = max(end / kChunk, first_chunk);

  T sum = sum_of_rows(d_out + mine.col, keys, begin, min(first_chunk * kChunk, end), width);
#pragma unroll 8
  for (int chunk = first_chunk; chunk < last_chunk; ++chunk) sum = sum + chunk_sums[chunk * width + mine.col];
  sum = sum + sum_of_rows(d_out + mine.col, keys, last_chunk * kChunk, end, width);
  store_sum(&d_table[mine.index], sum, begin == end, is_adding);
}

// For a small job, with no sort. A block has 32 columns of one row of `d_table`, and looks at every position.
extern "C" __global__ void __launch_bounds__(kScanningThreads, 2)
    scan_tokens(const float* __restrict__ d_out, const int* __restrict__ tokens, float* __restrict__ d_table,
                int positions, int vocabulary, int width, bool is_adding) {
  __shared__ float warp_sums[kMostScanners][kWarpSize];
  const int lane = primitives::lane_index(), warp = primitives::warp_index();
  const int row = blockIdx.x % vocabulary, col = blockIdx.x / vocabulary * kWarpSize + lane;
  float sum = 0;
  for (int first = warp * kWarpSize; first < positions; first += blockDim.x) {
    const unsigned matches =
        __ballot_sync(primitives::kAllLanes, first + lane < positions && tokens[first + lane] == row);
    if (matches == 0 || col >= width) continue;
#pragma unroll
    for (int i = 0; i < kWarpSize; ++i) sum += matches >> i & 1 ? d_out[(first + i) * width + col] : 0.0f;
  }
  warp_sums[warp][lane] = sum;
  __syncthreads();  // Every warp's sums are written before the first adds them up.
  if (warp > 0 || col >= width) return;
  for (int other = 1; other < blockDim.x / kWarpSize; ++other) sum += warp_sums[other][lane];
  store_sum(&d_table[row * width + col], sum, false, is_adding);
}

#define KERNELS_FOR(T)                                                                                              \
  extern "C" __global__ void gather_##T(const T* __restrict__ table, const int* __restrict__ tokens,                \
                                        T* __restrict__ out, int positions, int vocabulary, int width) {            \
    gather(table, tokens, out, positions, vocabulary, width);                                                       \
  }                                                                                                                 \
  extern "C" __global__ void sum_chunks_##T(const T* __restrict__ d_out, const unsigned* __restrict__ keys,         \
                                            T* __restrict__ chunk_sums, int chunks, int width) {                    \
    sum_chunks(d_out, keys, chunk_sums, chunks, width);                                                             \
  }                                                                                                                 \
  extern "C" __global__ void sum_chunked_runs_##T(const T* __restrict__ d_out, const unsigned* __restrict__ keys,   \
                                                  const int* __restrict__ starts, const T* __restrict__ chunk_sums, \
                                                  T* __restrict__ d_table, int rows, int width, bool is_adding) {   \
    sum_chunked_runs(d_out, keys, starts, chunk_sums, d_table, rows, width, is_adding);                             \
  }
KERNELS_FOR(float)
KERNELS_FOR(float4)
