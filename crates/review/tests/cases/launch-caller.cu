template <int W>
__global__ void fill(float* __restrict__ v, int n) {
  int i = blockIdx.x * W + threadIdx.x;
  if (i < n) v[i] = 0.0f;
}
void dispatch(float* v, int n, int width) {
  switch (width) {
    case 64:
      fill<64><<<n / 64 + 1, 64>>>(v, n);
      break;
    case 128:
      fill<128><<<n / 128 + 1, 128>>>(v, n);
      break;
    case 256:
      fill<256><<<n / 256 + 1, 256>>>(v, n);
      break;
  }
}
