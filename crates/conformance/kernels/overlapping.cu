// A link in a chain of launches that overlap.
#include <cuda100/overlap.cuh>

constexpr int kThreads = 64;
constexpr int kEveryThreadWaits = 0, kOneWaitsAtBarrier = 1, kOneWaits = 2, kReadsEarly = 3, kWritesEarly = 4;

// out = in + terms, which no launch of the chain writes.
extern "C" __global__ void add_terms(const int* in, const int* terms, int* out, int way) {
  primitives::let_next_launch_start();
  const int term = terms[threadIdx.x], early = way == kReadsEarly ? in[threadIdx.x] : 0;
  if (way == kWritesEarly) out[threadIdx.x] = 0;
  if (threadIdx.x == 0 || (way != kOneWaits && way != kOneWaitsAtBarrier)) primitives::wait_for_earlier_launches();
  if (way == kOneWaitsAtBarrier) __syncthreads();
  out[threadIdx.x] = (way == kReadsEarly ? early : in[threadIdx.x]) + term;
}
