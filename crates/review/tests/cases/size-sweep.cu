__global__ void fill(float* v, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) v[i] = 0.0f;
}
int time_one(int n) {
  float* v;
  if (cudaMalloc(&v, n * sizeof(float)) != cudaSuccess) return 1;
  fill<<<(n + 255) / 256, 256>>>(v, n);
  if (cudaGetLastError() != cudaSuccess) return 1;
  return cudaFree(v) != cudaSuccess;
}
int main() {
  int bad = 0;
  for (int n = 1024; n <= 65536; n *= 4) bad += time_one(n);
  return bad;
}
