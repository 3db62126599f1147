// Guards that the usual samples fail, and conditions that guard nothing.
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

__device__ int length;

__global__ void below_a_pivot(float* a, float* b, int n, int k) {
  const int i = THREAD, j = blockIdx.y * blockDim.y + threadIdx.y;
  if (i > k && j > k && i < n && j < n) a[i * n + j] = 0;  // finds uncoalesced-access
  if (i > k && j > k && i < n && j < n) b[j * n + i] = 0;
}

__global__ void after_a_return(float* a, int n, int taps) {
  const int i = THREAD;
  if (i >= n - taps + 1) return;
  a[i * 8] = 0;  // finds uncoalesced-access
}

__global__ void after_a_continue(float* a, int n, int k) {
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) {
    if (i < k) continue;
    a[i * 8] = 0;  // finds uncoalesced-access
  }
}

__global__ void within_a_length_from_memory(float* a) {
  if (THREAD < length) a[THREAD * 8] = 0;  // finds uncoalesced-access
}

__global__ void a_tail_after_a_return(float* a, int n) {
  const int first = THREAD * 4;
  if (first + 4 <= n) {
    *reinterpret_cast<float4*>(a + first) = make_float4(0, 0, 0, 0);
    return;
  }
  for (int i = first; i < n; ++i) a[i] = 0;
}

__global__ void a_few_threads(float* a, float* b, float* c, int n, int k) {
  const int i = THREAD;
  if (i == n - 1) a[i * n] = 0;
  if (threadIdx.x == 0 && i > k) b[i * n] = 0;
  if (i == 0) c[i] = 0;
}

__global__ void bounded_only_below(float* a, int n) {
  if (THREAD > 0) a[THREAD] = 0;  // finds missing-guard
}

__global__ void only_even_threads(int* a, int n) {
  if (THREAD % 2 == 0) atomicAdd(&a[THREAD], 1);  // finds missing-guard
}

__global__ void by_the_first_index_of_a_block(int n) {
  if (THREAD - threadIdx.x < n) __syncthreads();
}

__global__ void a_path_that_never_comes_back(float* a, int n) {
  if (a == nullptr) {
    if (threadIdx.x >= n) return;
    printf("%d", n);
    return;
  }
  __syncthreads();
}
