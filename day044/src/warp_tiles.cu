// c = a * b, with each warp keeping to its own part of the block's tile.
#include "multiply.cuh"

extern "C" __global__ void __launch_bounds__(kTileThreads)
    pipelined(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n, int k) {
  multiply<LargeTile, true>(a, b, m, n, k).for_each_run(m, n, StoreRun<true>{c, n});
}

extern "C" __global__ void __launch_bounds__(kTileThreads)
    pipelined_unaligned(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n,
                        int k) {
  multiply<LargeTile, false>(a, b, m, n, k).for_each_run(m, n, StoreRun<false>{c, n});
}
