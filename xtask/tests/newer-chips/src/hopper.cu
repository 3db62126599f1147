extern "C" __global__ void fenced(const int* in, int* out, int n) {
  asm volatile("pmevent 1;");
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] + 1;
}
