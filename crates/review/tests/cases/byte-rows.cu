__global__ void widen(const unsigned char* __restrict__ a, const unsigned char* __restrict__ b,
                      unsigned char* __restrict__ o, int w, int h) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < w && y < h) o[y * w + x] = a[y * w + x] - b[y * w + x];
}
