// What the host's compiler takes and nvcc refuses, beside what both take.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

constexpr int kTile = 8;
const float kHalf = 0.5f;
const int kSteps[2] = {1, -1};
__constant__ int steps[2];
__device__ int total;
int calls;

int twice(int a) { return 2 * a; }
constexpr int thrice(int a) { return 3 * a; }
constexpr int kLeast = std::min(thrice(1), 4);
__host__ __device__ constexpr int once(int a) { return a; }
__host__ __device__ int never_in_a_kernel() { return twice(1); }
__device__ int next(int a) { return twice(a) + 1; }  // finds host-only `twice`

__global__ void functions(float* out) {
  out[0] = next(1) + once(1) + std::sqrt(out[1]) + max(1, 2) + [](int a) { return a; }(1);
  out[1] = thrice(1);                          // finds host-only `thrice`
  out[2] = std::numeric_limits<float>::max();  // finds host-only FLT_MAX
}

__global__ void variables(int* out, int i) {
  out[0] = kLeast * kHalf + steps[i] + total + sizeof(calls);
  out[1] = kSteps[i];  // finds host-only `kSteps`
  ++calls;             // finds host-only `calls`
}

template <int N>
__global__ void lengths(int n) {
  const int side = once(kTile) * N, threads = blockDim.x;
  int four = 4;
  __shared__ float fixed[side][kTile + 1];
  __shared__ float by_block[threads];  // finds host-only `by_block`
  float by_argument[2][n + 1];         // finds host-only `by_argument`
  float by_variable[four];             // finds host-only `by_variable`
}

__global__ void wide_atomics(uint64_t* fixed, unsigned long long* plain, int64_t* with_sign, size_t* size) {
  if (threadIdx.x > 0) return;
  atomicAdd(plain, 1);
  atomicAdd(reinterpret_cast<unsigned long long*>(fixed), 1);
  atomicMax(reinterpret_cast<long long int*>(with_sign), 1);
  atomicAdd(fixed, 1);      // finds unsupported-feature `uint64_t`
  atomicCAS(size, 0, 1);    // finds unsupported-feature `unsigned long long`
  atomicMax(with_sign, 1);  // finds unsupported-feature `long long`
}
