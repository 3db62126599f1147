__global__ void rows(const float* __restrict__ v, float* __restrict__ o, int n) {
  extern __shared__ float line[];
  for (int c = threadIdx.y; c < n; c += blockDim.y) line[c] = v[threadIdx.x * n + c];
  __syncthreads();
  o[threadIdx.x] = line[0];
}
