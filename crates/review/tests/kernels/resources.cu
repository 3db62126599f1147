// Occupancy, registers, atomics, guards and what the Nano lacks.

__global__ void plain(float* out) { out[threadIdx.x] = 0; }
__global__ void __launch_bounds__(128) bounded(float* out) { out[threadIdx.x] = 0; }

__global__ void too_much_shared(float* out) {
  __shared__ float s[128][128];  // finds shared-memory-size cannot launch
  out[threadIdx.x] = s[0][0];
}

__global__ void much_shared(float* out) {
  __shared__ float s[10000];  // finds shared-memory-size occupancy
  out[threadIdx.x] = s[0];
}

__global__ void local_arrays(float* out, const int* in, int n) {
  float large[512];  // finds local-array
  float picked[8], counted[8], fixed[8];
  for (int i = 0; i < 8; ++i) {
    if (i >= n) break;
    fixed[i] = large[i];
  }
  for (int i = 0; i < n; ++i) counted[i] = 0;  // finds local-array
  out[threadIdx.x] = picked[in[threadIdx.x]];  // finds local-array
}

__global__ void unrolled(float* out) {
#pragma unroll
  for (int i = 0; i < 1024; ++i) out[threadIdx.x] += 1;  // finds heavy-unrolling 1024 copies
#pragma unroll 4
  for (int i = 0; i < 1024; ++i) out[threadIdx.x] += 1;
}

__global__ void precision(float* out) {
  const double third = 1.0 / 3;
  const float half = 0.5, x = out[threadIdx.x];
  double sum = 0.0;
  sum += x;
  out[threadIdx.x] = x * half + x * 2 + sqrt(x) + x * float(1.0 / 3) + (x > 0.5 ? 1.0f : 0.0f);
  out[threadIdx.x] = x * 0.5;      // finds double-arithmetic
  out[threadIdx.x] = x * third;    // finds double-arithmetic
  out[threadIdx.x] = pow(x, 2.0);  // finds double-arithmetic
}

__global__ void in_double(double* out) { out[threadIdx.x] = out[threadIdx.x] * 0.5 + threadIdx.x * 0.5; }

__global__ void atomics(float* total, int* bins, const int* in, int n) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    atomicAdd(total, 1.0f);      // finds hot-atomic
    atomicAdd(&bins[in[i]], 1);  // finds hot-atomic
    atomicAdd(&bins[i], 1);
  }
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void guards(float* out, int rows, int cols) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[min(x, cols - 1)] = 0;
  if (x < cols && y < rows) out[y * cols + x] = 0;
  if (x < cols) out[y * cols + x] = 0;  // finds missing-guard
}

__global__ void fits_its_grid(float* out, int n) { out[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

__global__ void fits_a_square(float* out, int n) {
  out[(blockIdx.y * blockDim.y + threadIdx.y) * n + blockIdx.x * blockDim.x + threadIdx.x] = 0;
}

__global__ void overruns(float* out, int n) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 0;  // finds missing-guard 24 more threads
}

__global__ void newer(double* total, unsigned* out) {
  if (threadIdx.x == 0) atomicAdd(total, 1.0);  // finds unsupported-feature sm_60
  out[threadIdx.x] = __match_any_sync(~0u, 1);  // finds unsupported-feature sm_70
  if constexpr (sizeof(int) == 4) out[0] = 0;   // finds unsupported-feature C++17
#if __CUDA_ARCH__ >= 800
  out[threadIdx.x] = __reduce_add_sync(~0u, 1u);
#endif
}

cudaError_t launch(float* out, int n) {
  plain<<<n, 256>>>(out);
  plain<<<1, 1>>>(out);
  plain<<<n, 100>>>(out);             // finds block-size multiple of 32
  plain<<<n, 32>>>(out);              // finds block-size 50%
  plain<<<n, dim3(64, 32)>>>(out);    // finds block-size cannot launch
  bounded<<<n, 256>>>(out);           // finds block-size __launch_bounds__
  plain<<<n, 256, 64 * 1024>>>(out);  // finds shared-memory-size cannot launch
  fits_its_grid<<<4, 256>>>(out, 1024);
  fits_a_square<<<dim3(4, 16), dim3(32, 8)>>>(out, 128);
  overruns<<<4, 256>>>(out, 1000);
  return cudaGetLastError();
}

struct Row {
  float cells[256];
};

__global__ void a_large_structure(float* out, Row argument) {
  Row row;  // finds local-array
  out[threadIdx.x] = row.cells[0] + argument.cells[0];
}

__global__ void stray_doubles(float* out, double scale, int n) {
  out[threadIdx.x] *= scale;    // finds double-arithmetic meets a `double`
  out[threadIdx.x] /= sqrt(n);  // finds double-arithmetic meets a `double`
}

inline constexpr int kInline = 1;  // finds unsupported-feature C++17
inline constexpr int plain_function(int x = 1) { return x; }

__global__ void newer_still(int* out) {
  asm volatile("cp.async.wait_all;");               // finds unsupported-feature sm_80
  __stcs(out, __ldcs(out));                         // finds unsupported-feature 10.2
  if (const int first = out[0]; first > 0) return;  // finds unsupported-feature C++17
}
