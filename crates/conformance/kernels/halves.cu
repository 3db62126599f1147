// Accesses to halves, by each of the ways that cuda_fp16.h offers. tests/halves.rs says what each must count or report.
#include <cuda_fp16.h>

__constant__ half2 offset;

__device__ half twice(half x) { return x + x; }

extern "C" __global__ void every_width(half* out, const half* in, half scale) {
  __shared__ half2 staged[32];
  const int t = threadIdx.x;
  const half2* pairs = reinterpret_cast<const half2*>(in);
  out[t] = in[t];                                                                 // by assignment
  out[t] = twice(in[t]);                                                          // by value
  out[t] = __float2half(__ldg(in + t));                                           // by conversion
  out[t] *= scale;                                                                // in place
  staged[t] = __hfma2(pairs[t], __half2half2(scale), offset);                     // a pair
  reinterpret_cast<half2*>(out)[32 + t] = staged[t];                              // from shared
  reinterpret_cast<uint4*>(out)[32 + t] = reinterpret_cast<const uint4*>(in)[t];  // eight
}

extern "C" __global__ void pair_past_the_end(half* out, const half* in) {
  out[threadIdx.x] = __high2half(reinterpret_cast<const half2*>(in)[threadIdx.x]);  // fault
}

extern "C" __global__ void pair_at_an_odd_half(half* out, const half* in) {
  out[threadIdx.x] = __low2half(*reinterpret_cast<const half2*>(in + 1));  // fault
}

extern "C" __global__ void two_threads_on_one_half(half* out, const half* in) {
  out[threadIdx.x / 2] = __hneg(in[threadIdx.x]);  // fault
}

extern "C" __global__ void half_of_a_pair_unwritten(half* out, const half* in) {
  __shared__ half2 staged[32];
  staged[threadIdx.x].x = in[threadIdx.x];
  out[threadIdx.x] = __habs2(staged[threadIdx.x]).x;  // fault
}

// The exchange within a warp that older code makes through volatile memory.
extern "C" __global__ void through_volatile(half* out, const half* in) {
  __shared__ half staged[32];
  volatile half* cells = staged;
  cells[threadIdx.x] = in[threadIdx.x];
  __syncwarp();
  const __half_raw neighbour = cells[threadIdx.x ^ 1];
  half sum = neighbour;
  sum++;
  out[threadIdx.x] = sum;
}
