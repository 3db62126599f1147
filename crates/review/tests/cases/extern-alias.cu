__global__ void split(const int* __restrict__ v, int* __restrict__ o) {
  extern __shared__ int lows[];
  extern __shared__ int highs[];
  lows[threadIdx.x] = v[threadIdx.x] & 255;
  highs[threadIdx.x] = v[threadIdx.x] >> 8;
  __syncthreads();
  o[threadIdx.x] = lows[63 - threadIdx.x] + highs[threadIdx.x];
}
