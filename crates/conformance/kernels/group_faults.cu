// Mistakes made through library headers, each of which must be reported on the user's marked line.
// The Nano's toolkit lacks `reduce`.
#if !defined(__CUDACC_VER_MAJOR__) || __CUDACC_VER_MAJOR__ >= 11
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <curand_kernel.h>

namespace cg = cooperative_groups;

#define KERNEL(name) extern "C" __global__ void name(float* out, const float* in, int n)

KERNEL(block_sync_in_branch) {
  cg::thread_block block = cg::this_thread_block();
  if (block.thread_rank() < n) block.sync();  // fault
}

KERNEL(tile_reduce_in_branch) {
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  if (tile.thread_rank() < n) out[threadIdx.x] = cg::reduce(tile, in[threadIdx.x], cg::plus<float>());  // fault
}

KERNEL(tile_sync_for_a_block) {
  __shared__ float cells[64];
  auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  cells[threadIdx.x] = in[threadIdx.x];  // fault
  tile.sync();
  out[threadIdx.x] = threadIdx.x < 32 ? 0 : cells[threadIdx.x - 32];  // fault
}

KERNEL(tile_of_three) {
  out[threadIdx.x] = cg::tiled_partition(cg::this_thread_block(), n).thread_rank();  // fault
}

KERNEL(state_never_seeded) {
  curand_uniform(reinterpret_cast<curandState*>(out) + threadIdx.x);  // fault
}

KERNEL(state_shared_by_all) {
  curand_init(1, threadIdx.x, 0, reinterpret_cast<curandState*>(out));  // fault
}

KERNEL(sine_past_the_end) {
  sincosf(in[threadIdx.x], &out[threadIdx.x], &out[threadIdx.x + n]);  // fault
}
#endif
