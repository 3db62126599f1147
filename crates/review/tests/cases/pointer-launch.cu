#define SIDE 32
#define STEP 16
__global__ void shift(float* __restrict__ o, const float* __restrict__ v, int w) {
  int x = blockIdx.x * SIDE + threadIdx.x, y = blockIdx.y * SIDE + threadIdx.y;
  for (int k = 0; k < SIDE; k += STEP)
    if (x < w && y + k < w) o[(y + k) * w + x] = v[(y + k) * w + x];
}
int run(float* o, const float* v) {
  void (*chosen)(float*, const float*, int) = &shift;
  chosen<<<dim3(4, 4), dim3(SIDE, STEP)>>>(o, v, 128);
  return cudaGetLastError();
}
