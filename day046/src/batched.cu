// c[i] = a[i] * b[i], for `count` square matrices of a side up to 32. They are row-major, and lie end to end.
#include "batched.cuh"

// Day 10's kernel, with a block of side x side threads for each matrix.
// review: allow(missing-guard) The grid and the block fit the batch exactly.
extern "C" __global__ void __launch_bounds__(kLargestMatrix)
    block_per_matrix(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int side) {
  const int start = blockIdx.x * side * side, row = threadIdx.y, col = threadIdx.x;
  float sum = 0;
  for (int k = 0; k < side; ++k) sum += a[start + row * side + k] * b[start + k * side + col];
  c[start + row * side + col] = sum;
}

// The threads are numbered through the whole batch, so every warp and block is full, whatever the side.
extern "C" __global__ void thread_per_element(const float* __restrict__ a, const float* __restrict__ b,
                                              float* __restrict__ c, int side, int count) {
  const int index = blockIdx.x * kBlockSize + threadIdx.x;
  if (index < count * side * side) c[index] = product_element(a, b, side, index);
}

// Day 43's outer products, for one quad of each of this thread's rows. A thread whose place is beyond the matrix
// repeats the last row or quad, and nothing keeps its result.
template <int kSide, class P = Packing<kSide>>
__device__ void multiply_staged(const typename P::Stack& a, const typename P::Stack& b,
                                Quad (&sums)[P::kRowsPerThread]) {
  const int top = P::matrix() * kSide, across = min(P::across(), P::kQuadsInRow - 1);
  Quad from_a[P::kRowsPerThread];
#pragma unroll
  for (int k = 0; k < kSide; ++k) {
    const Quad from_b = b[top + k][across];
#pragma unroll
    for (int r = 0; r < P::kRowsPerThread; ++r) {
      if (k % kQuadWidth == 0) from_a[r] = a[top + min(P::row(r), kSide - 1)][k / kQuadWidth];
#pragma unroll
      for (int i = 0; i < kQuadWidth; ++i) sums[r].of[i] += from_a[r].of[k % kQuadWidth] * from_b.of[i];
    }
  }
}

// A block takes Packing::kMatrices products. Global memory sees only a plain copy, a quad to a thread: the matrices are
// given rows of whole quads on their way into shared memory, and lose them again on the way out.
//
// With `__restrict__`, nvcc would be free to put off some loads until after the first barrier, and it does.
template <int kSide>
__device__ void packed(const float* a, const float* b, float* c, int count) {
  using P = Packing<kSide>;
  __shared__ typename P::Stack stack_a, stack_b;

  // What is left over at the end of the batch gets a thread for each element, in the blocks that start first.
  const int whole_blocks = count / P::kMatrices, block = gridDim.x - 1 - blockIdx.x;
  const int start = min(block, whole_blocks) * P::kMatrices * kSide * kSide;
  if (block >= whole_blocks) {
    const int index = start + blockIdx.x * P::kThreads + threadIdx.x;
    if (index < count * kSide * kSide) c[index] = product_element(a, b, kSide, index);
    return;
  }

  Quad from_a[P::kPasses], from_b[P::kPasses];
#pragma unroll
  for (int pass = 0; pass < P::kPasses; ++pass) {
    if (!P::has_quad(pass)) break;
    from_a[pass] = reinterpret_cast<const Quad*>(a + start)[P::quad(pass)];
    from_b[pass] = reinterpret_cast<const Quad*>(b + start)[P::quad(pass)];
  }
  if (kSide % kQuadWidth != 0) {
    P::clear_padding(stack_a);
    P::clear_padding(stack_b);
    __syncthreads();  // No zero lands on top of a row's last values.
  }
#pragma unroll
  for (int pass = 0; pass < P::kPasses; ++pass) {
    if (!P::has_quad(pass)) break;
    P::put(stack_a, P::quad(pass), from_a[pass]);
    P::put(stack_b, P::quad(pass), from_b[pass]);
  }
  __syncthreads();  // The matrices are complete before any thread multiplies them.

  Quad sums[P::kRowsPerThread] = {};
  // review: allow(bank-conflict) At the smallest sides a warp spans many matrices, and has few loads to make.
  multiply_staged<kSide>(stack_a, stack_b, sums);
  __syncthreads();  // Every thread is done with a before c takes its place.

  Quad* flat_c = reinterpret_cast<Quad*>(stack_a);
#pragma unroll
  for (int r = 0; r < P::kRowsPerThread; ++r) P::put_unpadded(flat_c, P::row(r), sums[r]);
  __syncthreads();  // c is complete before other threads copy it out.
#pragma unroll
  for (int pass = 0; pass < P::kPasses; ++pass) {
    if (P::has_quad(pass)) reinterpret_cast<Quad*>(c + start)[P::quad(pass)] = flat_c[P::quad(pass)];
  }
}

// The second bound keeps registers low enough for several blocks to share a multiprocessor: one loads while another
// multiplies.
#define PACKED(kSide)                                                                         \
  extern "C" __global__ void __launch_bounds__(Packing<kSide>::kThreads, kSide <= 28 ? 6 : 4) \
      packed_##kSide(const float* a, const float* b, float* c, int count) {                   \
    packed<kSide>(a, b, c, count);                                                            \
  }
FOR_EACH_SIDE(PACKED)
