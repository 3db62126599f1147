// Thrust beside a program's own kernels and memory. thrust.txt is its output on an H200.
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "show.h"

__device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ float square(float x) { return x * x; }
__global__ void add_place(float* values) { values[place()] += place(); }

struct Hypotenuse {
  __device__ float operator()(float a, float b) const { return sqrtf(square(a) + square(b)); }
};

static_assert(sizeof(thrust::system_error) > 0, "it needs no header of its own");

int main(int count, char**) {
  float* own = numbers<float>(8, 1);
  const thrust::device_ptr<float> wrapped(own);
  thrust::device_vector<float> values(wrapped, wrapped + 8);
  float* raw = thrust::raw_pointer_cast(values.data());
  add_place<<<2, 4>>>(raw);
  thrust::sort(values.begin(), values.end(), thrust::greater<float>());
  show("sorted", raw, 8);

  thrust::transform(values.begin(), values.end(), wrapped, values.begin(), Hypotenuse());
  values[1] = 7;
  auto first = values[0], second = values[1];
  first.swap(second);
  const thrust::host_vector<float> on_host = values;
  printf("%g %.2f %.2f\n", float(values[0]), on_host[1], on_host[7]);
  if (count > 1) return raw[0];  // device-pointer

  const thrust::device_ptr<float> sums = thrust::device_malloc<float>(8);
  thrust::inclusive_scan(thrust::device, own, own + 8, sums.get());
  add_place<<<1, 8>>>(sums.get());
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  thrust::transform(thrust::cuda::par.on(stream), sums, sums + 8, sums,
                    [=] __device__(float sum) { return sum * own[1]; });
  show("scanned", sums.get(), 8);
  thrust::device_free(sums);

  float* managed;
  OK(cudaMallocManaged(&managed, 4 * sizeof(float)));
  for (int i = 0; i < 4; ++i) managed[i] = 1;
  add_place<<<1, 4>>>(managed);
  const float total = thrust::reduce(thrust::device, managed, managed + 4);
  printf("%g %g\n", total, managed[3]);
}
