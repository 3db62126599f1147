// Cooperative groups. groups.tsv holds a digest of what a GPU gave.
// The Nano's toolkit lacks `reduce`.
#if !defined(__CUDACC_VER_MAJOR__) || __CUDACC_VER_MAJOR__ >= 11
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "operands.cuh"

namespace cg = cooperative_groups;

template <unsigned N>
__device__ cg::thread_block_tile<N> tile() {
  return cg::tiled_partition<N>(cg::this_thread_block());
}

// An irregular group that, unlike coalesced_threads(), does not depend on how the chip schedules lanes.
__device__ cg::coalesced_group some(Operands o) { return cg::binary_partition(tile<32>(), o.c % 3 == 0); }

// Sums of these depend on the order of the additions.
__device__ float ordinary(Operands o) { return static_cast<int>(o.a) / 1024.0f; }

template <class Group>
__device__ unsigned long long place(const Group& group) {
  return joined(group.thread_rank(), group.size(), group.meta_group_rank(), group.meta_group_size());
}

template <class Group>
__device__ unsigned long long shuffles(const Group& group, Operands o) {
  const unsigned picked = group.shfl(o.a, o.b % group.size()), up = group.shfl_up(o.a, 2);
  const double3 down = group.shfl_down(make_double3(o.a, o.b, o.c), 3);
  return joined(picked, up, down.x, down.z);
}

template <class Group>
__device__ unsigned long long votes(const Group& group, Operands o) {
  const unsigned ballot = group.ballot(o.a & 1), any = group.any(o.a % 8 == 0), all = group.all(o.b % 8);
  return joined(ballot, any, all);
}

template <class Group>
__device__ unsigned long long reductions(const Group& group, Operands o) {
  const float sum = cg::reduce(group, ordinary(o), cg::plus<float>());
  const int least = cg::reduce(group, int(o.a), cg::less<int>()),
            most = cg::reduce(group, int(o.a), cg::greater<int>());
  const unsigned odd = cg::reduce(group, o.b, cg::bit_xor<unsigned>());
  return joined(sum, least, most, odd, cg::reduce(group, o.b, [](unsigned a, unsigned b) { return a * b | 1; }));
}

template <class Group>
__device__ unsigned long long scans(const Group& group, Operands o) {
  const float inclusive = cg::inclusive_scan(group, ordinary(o));
  const unsigned exclusive = cg::exclusive_scan(group, o.a);
  return joined(inclusive, exclusive, cg::exclusive_scan(group, int(o.b), cg::greater<int>()));
}

// This works on any kind of group, and races unless sync() orders memory.
__device__ unsigned long long shared_sum(cg::thread_group group, unsigned value) {
  __shared__ unsigned cells[256];
  const int rank = group.thread_rank();
  for (int step = group.size() / 2; step > 0; step /= 2) {
    cells[threadIdx.x] = value;
    group.sync();
    if (rank < step) value += cells[threadIdx.x + step];
    cg::sync(group);
  }
  return value;
}

__device__ unsigned long long whole_places() {
  const cg::thread_block block = cg::this_thread_block();
  const cg::grid_group grid = cg::this_grid();
  return joined(block.thread_rank(), block.size(), block.group_index().x, block.thread_index().x, block.group_dim().x,
                grid.thread_rank(), grid.size(), grid.block_rank(), grid.num_blocks(), grid.group_dim().x,
                grid.is_valid(), cg::this_thread().size());
}

__device__ unsigned long long in_branch(Operands o) {
  if (o.c % 3) return 0;
  const cg::coalesced_group active = cg::coalesced_threads();
  return joined(place(active), active.shfl(o.a, 0));
}

RESULT(block_and_grid_places, whole_places())
RESULT(tile_places, joined(place(tile<32>()), place(tile<4>()), place(cg::tiled_partition<2>(tile<16>()))))
RESULT(tile_shuffles, shuffles(tile<8>(), o))
RESULT(tile_shuffle_xor, tile<16>().shfl_xor(o.a, 5))
RESULT(tile_votes, votes(tile<8>(), o))
RESULT(tile_reductions, reductions(tile<16>(), o))
RESULT(warp_reductions, reductions(tile<32>(), o))
RESULT(tile_scans, scans(tile<16>(), o))
RESULT(coalesced_places, place(some(o)))
RESULT(coalesced_tile_places, place(cg::tiled_partition(some(o), 4)))
RESULT(coalesced_shuffles, shuffles(some(o), o))
RESULT(coalesced_votes, votes(some(o), o))
RESULT(coalesced_reductions, reductions(some(o), o))
RESULT(coalesced_scans, scans(some(o), o))
RESULT(coalesced_in_branch, in_branch(o))
RESULT(block_sum, shared_sum(cg::this_thread_block(), o.a))
RESULT(tile_sum, shared_sum(tile<16>(), o.a))
RESULT(dynamic_tile_sum, shared_sum(cg::tiled_partition(cg::this_thread_block(), 8), o.a))
#endif
