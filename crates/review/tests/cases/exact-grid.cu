#include <cuda_runtime.h>
#include <cstdio>
#include <cstdlib>
#define CK(x)                                                    \
  do {                                                           \
    cudaError_t e_ = (x);                                        \
    if (e_ != cudaSuccess) {                                     \
      printf("line %d: %s\n", __LINE__, cudaGetErrorString(e_)); \
      exit(1);                                                   \
    }                                                            \
  } while (0)
__global__ void flip(float* v) {
  extern __shared__ float s[];
  float* mine = v + blockIdx.x * blockDim.x;
  s[threadIdx.x] = mine[threadIdx.x];
  __syncthreads();
  mine[threadIdx.x] = s[blockDim.x - 1 - threadIdx.x];
}
int main() {
  float* d;
  CK(cudaMalloc(&d, (size_t)1024 * sizeof(float)));
  CK(cudaMemset(d, 0, (size_t)1024 * sizeof(float)));
  flip<<<4, 256, 256 * sizeof(float)>>>(d);
  CK(cudaGetLastError());
  CK(cudaDeviceSynchronize());
}
