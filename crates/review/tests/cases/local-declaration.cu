int main() {
  int* v;
  if (cudaMalloc(&v, 1024) != cudaSuccess) return 1;
  extern __global__ void elsewhere(int* v);
  elsewhere<<<1, 256>>>(v);
  return cudaGetLastError() != cudaSuccess;
}
