// Counts, for each pixel of a view, the turns that its point takes to escape. The picture is stored row by row.
#include "mandelbrot.cuh"

// Draws this thread's pixel in the given column. It strides along y, since a grid can be only 65,535 blocks tall.
__device__ void draw_in_column(const View& view, int col, int* turns) {
  if (col >= view.width) return;
  for (int row = blockIdx.y * blockDim.y + threadIdx.y; row < view.height; row += gridDim.y * blockDim.y) {
    turns[row * view.width + col] = turns_to_escape(fmaf(col, view.step, view.left), fmaf(row, -view.step, view.top));
  }
}

// Deals the columns out to the blocks like cards, so a warp's lanes are spread over the whole width of the picture.
// review: allow(uncoalesced-access) The next step keeps a warp's pixels together.
extern "C" __global__ void dealt_columns(View view, int* __restrict__ turns) {
  draw_in_column(view, threadIdx.x * gridDim.x + blockIdx.x, turns);
}

// Each block draws a rectangle of its own shape.
extern "C" __global__ void adjacent_columns(View view, int* __restrict__ turns) {
  draw_in_column(view, blockIdx.x * blockDim.x + threadIdx.x, turns);
}
