// One mistake of host code in each function, which the first argument picks. A comment marks the line and the kind of
// the report.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr int kCount = 4096;
constexpr size_t kBytes = kCount * sizeof(float);

struct Matrix {
  int count;
  float* elements;
};

__constant__ float table[4];
__device__ float on_device[kCount];
__managed__ int shared_count;

__global__ void fill(float* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] = i;
}
__global__ void twice(float* values) { values[threadIdx.x] *= 2; }
__global__ void skip_some(float* values) {
  if (threadIdx.x % 10) values[threadIdx.x] = 1;
}
__global__ void by_value(Matrix matrix) { matrix.elements[threadIdx.x] = 1; }
__global__ void by_pointer(const Matrix* matrix) { matrix->elements[threadIdx.x] = 1; }
__global__ void count() { ++shared_count; }
__global__ void greet() { printf("hello\n"); }

template <class T = float>
T* device(size_t bytes = kBytes) {
  T* address;
  cudaMalloc(&address, bytes);
  return address;
}

float* pinned(size_t bytes = kBytes) {
  float* address;
  cudaMallocHost(&address, bytes);
  memset(address, 0, bytes);
  return address;
}

cudaStream_t stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t made;
  cudaStreamCreateWithFlags(&made, flags);
  return made;
}

float host[kCount];
volatile float seen;

// clang-format off
void host_pointer_in_a_struct() {
  by_value<<<1, 32>>>({32, host});  // host-pointer
}
void host_pointer_in_a_copied_struct() {
  const Matrix matrix = {32, host};
  Matrix* copy = device<Matrix>(sizeof matrix);
  cudaMemcpy(copy, &matrix, sizeof matrix, cudaMemcpyHostToDevice);  // host-pointer
  by_pointer<<<1, 32>>>(copy);
}
void variable_as_a_pointer() {
  fill<<<1, 32>>>(on_device, 32);  // host-pointer
}
void memset_of_the_host() {
  cudaMemset(host, 0, kBytes);  // host-pointer
}
void device_pointer_on_the_host() {
  float* values = device();
  seen = values[5];  // device-pointer
}
void device_pointer_in_the_c_library() {
  float* values = device();
  volatile size_t bytes = kBytes;
  memcpy(host, values, bytes);  // device-pointer
  seen = host[1];
}
void allocation_into_device_memory() {
  Matrix* matrix = device<Matrix>(sizeof(Matrix));
  cudaMalloc(&matrix->elements, kBytes);  // device-pointer
}
void copy_past_the_device() {
  cudaMemcpy(device(kBytes / 2), host, kBytes, cudaMemcpyHostToDevice);  // copy-size
}
void copy_past_the_host() {
  float few[4] = {};
  cudaMemcpy(device(), few, kBytes, cudaMemcpyHostToDevice);  // copy-size
}
void copy_past_a_variable() {
  cudaMemcpyToSymbol(table, host, 5 * sizeof(float));  // copy-size
}
void address_of_a_variable() {
  cudaMemcpyToSymbol(&table, host, sizeof table);  // bad-call
}
void copy_backwards() {
  cudaMemcpy(host, device(), kBytes, cudaMemcpyHostToDevice);  // copy-direction
}
void pitch_in_elements() {
  cudaMemcpy2D(device(), 64, host, 256, 256, 4, cudaMemcpyHostToDevice);  // bad-call
}
void free_twice() {
  float* values = device();
  cudaFree(values);
  cudaFree(values);  // double-free
}
void free_before_a_kernel() {
  float* values = device();
  cudaFree(values);  // use-after-free
  fill<<<1, 32>>>(values, 32);
}
void free_before_a_copy() {
  float* values = device();
  cudaFree(values);
  cudaMemcpy(host, values, kBytes, cudaMemcpyDeviceToHost);  // use-after-free
}
void free_before_the_host_reads() {
  float* values = pinned();
  cudaFreeHost(values);
  seen = values[0];  // use-after-free
}
void free_of_the_wrong_kind() {
  cudaFree(pinned());  // bad-free
}
void free_of_the_hosts_memory() {
  cudaFree(malloc(kBytes));  // bad-free
}
void launch_that_nobody_checks() {
  float* values = device();
  fill<<<1, kCount>>>(values, kCount);  // unchecked-launch
  cudaMemcpy(host, values, kBytes, cudaMemcpyDeviceToHost);
}
void launch_that_is_checked() {
  fill<<<0, 32>>>(device(), 0);  // warning: launch-limit
  if (cudaGetLastError() != cudaErrorInvalidConfiguration) exit(3);
}
void write_during_an_upload() {
  float* values = pinned();
  cudaMemcpyAsync(device(), values, kBytes, cudaMemcpyHostToDevice, stream());
  seen = values[0];
  values[0] = 1;  // missing-synchronize
}
void wait_for_the_wrong_stream() {
  float *values = pinned(), *results = device();
  const cudaStream_t first = stream(), second = stream();
  cudaMemset(results, 0, kBytes);
  cudaMemcpyAsync(values, results, 4, cudaMemcpyDeviceToHost, first);
  cudaMemcpyAsync(values + 1, results, 4, cudaMemcpyDeviceToHost, second);
  cudaStreamSynchronize(first);
  seen = values[1];  // missing-synchronize
}
void read_mapped_memory_early() {
  float* values = pinned();
  fill<<<kCount / 256, 256>>>(values, kCount);
  seen = values[7];  // missing-synchronize
}
void read_a_managed_variable_early() {
  count<<<1, 1>>>();
  seen = shared_count;  // missing-synchronize
}
void read_a_time_early() {
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end);
  cudaEventRecord(start);
  fill<<<1, 32>>>(device(), 32);
  cudaEventRecord(end);
  float milliseconds;
  cudaEventElapsedTime(&milliseconds, start, end);  // missing-synchronize
}
void end_before_printing() {
  greet<<<1, 1>>>();  // warning: missing-synchronize
}
void touch_unrelated_managed_memory() {
  float* values;
  cudaMallocManaged(&values, kBytes);
  fill<<<1, 32>>>(device(), 32);
  values[0] = 1;  // managed-memory
}
void race_between_kernels() {
  float* values = device();
  fill<<<1, 32, 0, stream()>>>(values, 32);
  twice<<<1, 32, 0, stream()>>>(values);  // stream-race
}
void race_with_the_default_stream() {
  float* values = device();
  fill<<<kCount / 256, 256, 0, stream(cudaStreamNonBlocking)>>>(values, kCount);
  cudaMemcpy(host, values, kBytes, cudaMemcpyDeviceToHost);  // stream-race
}
void race_inside_a_graph() {
  const cudaStream_t first = stream(), second = stream();
  cudaEvent_t event;
  cudaEventCreate(&event);
  float* values = device();
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  cudaEventRecord(event, first), cudaStreamWaitEvent(second, event);
  fill<<<1, 32, 0, first>>>(values, 32);
  twice<<<1, 32, 0, second>>>(values);  // stream-race
  cudaEventRecord(event, second), cudaStreamWaitEvent(first, event);
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamEndCapture(first, &graph), cudaGraphInstantiate(&runnable, graph), cudaGraphLaunch(runnable, first);
}
void wait_during_a_capture() {
  cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal);
  cudaDeviceSynchronize();  // bad-call
}
void use_a_destroyed_stream() {
  const cudaStream_t gone = stream();
  cudaStreamDestroy(gone);
  fill<<<1, 32, 0, gone>>>(device(), 32);  // bad-call
}
void fetch_the_wrong_buffer() {
  float *output = device(), *other = device();
  fill<<<kCount / 256, 256>>>(other, kCount);
  cudaMemcpy(host, output, kBytes, cudaMemcpyDeviceToHost);  // unwritten-output
}
void fetch_more_than_was_computed() {
  float* output = device();
  fill<<<1, 256>>>(output, kCount);
  cudaMemcpy(host, output, kBytes, cudaMemcpyDeviceToHost);  // warning: unwritten-output
}
void fetch_scattered_gaps() {
  float* output = device();
  skip_some<<<1, 32>>>(output);
  cudaMemcpy(host, output, 32 * sizeof(float), cudaMemcpyDeviceToHost);  // warning: unwritten-output
}
void launch_of_a_plain_function() {
  srand<<<1, 1>>>(1);  // bad-call
}
void free_by_the_c_library() {
  free(device());  // bad-free
}
void crash() {
  volatile float* volatile nowhere = nullptr;
  *nowhere = 1;  // crash
}
// clang-format on

int main(int, char** words) {
#define CASE(name) \
  if (!strcmp(words[1], #name)) return name(), 0;
#include "cases.h"
  return 4;
}
