// Three ways to write out[i] = i. Only the first is right.

constexpr int kBlockSize = 256;

extern "C" __global__ void guarded(int* __restrict__ out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i;
}

// Wrong on purpose: the spare threads of the last block write just past the end.
// review: allow(missing-guard) It shows how an overrun is reported.
extern "C" __global__ void unguarded(int* __restrict__ out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = i;
}

// Wrong on purpose: for thread 0, the unsigned i - 1 is 4,294,967,295, which is 16 GiB away.
extern "C" __global__ void wrapped_index(int* __restrict__ out, int n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) out[i - 1] = i - 1;
}
