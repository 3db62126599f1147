// sum = a + b, for row-major matrices of rows x cols floats. Element (row, col) is at row * pitch + col.
//
// A grid can be only 65,535 blocks tall, so each kernel strides along y.
#include "matrix_add.cuh"

// x picks the row, as (x, y) and (row, col) suggest. Neighbouring threads are then a whole pitch apart in memory.
// review: allow(uncoalesced-access) The next step swaps x and y.
extern "C" __global__ void down_columns(const float* __restrict__ a, const float* __restrict__ b,
                                        float* __restrict__ sum, int rows, int cols, int pitch) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  for (int col = blockIdx.y * blockDim.y + threadIdx.y; col < cols; col += gridDim.y * blockDim.y) {
    const int i = row * pitch + col;
    sum[i] = a[i] + b[i];
  }
}

// x picks the column, so neighbouring threads touch neighbouring floats.
extern "C" __global__ void along_rows(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ sum,
                                      int rows, int cols, int pitch) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (col >= cols) return;
  for (int row = blockIdx.y * blockDim.y + threadIdx.y; row < rows; row += gridDim.y * blockDim.y) {
    const int i = row * pitch + col;
    sum[i] = a[i] + b[i];
  }
}

// Four columns per thread. The pitch keeps every row aligned for float4, and a row's last four may run into its
// padding.
extern "C" __global__ void vectorized(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ sum,
                                      int rows, int cols, int pitch) {
  const int col = (blockIdx.x * blockDim.x + threadIdx.x) * kVectorWidth;
  if (col >= cols) return;
  for (int row = blockIdx.y * blockDim.y + threadIdx.y; row < rows; row += gridDim.y * blockDim.y) {
    const int i = row * pitch + col;
    const float4 four_a = *reinterpret_cast<const float4*>(a + i);
    const float4 four_b = *reinterpret_cast<const float4*>(b + i);
    *reinterpret_cast<float4*>(sum + i) = four_a + four_b;
  }
}
