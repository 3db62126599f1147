// Wrong calls, each with the code that an H200 returned for it. It prints the line of any that differs.
#include <cstdio>

#define EXPECT(call, wanted) \
  if (const long got = (call); got != (wanted)) printf("line %d: %ld\n", __LINE__, got)

__constant__ int table[4];
__global__ void give_up() { __trap(); }

int host[256] = {7};

void memory() {
  int *device, *pinned, *managed;
  cudaMalloc(&device, sizeof host), cudaMallocHost(&pinned, sizeof host), cudaMallocManaged(&managed, sizeof host);
  void* address = host;
  EXPECT(cudaMalloc(&address, size_t(1) << 50), cudaErrorMemoryAllocation);
  EXPECT(address == nullptr, true);
  EXPECT(cudaMemset2D(device, 64, 0, 256, 4), cudaErrorInvalidValue);
  EXPECT(cudaHostRegister(pinned, sizeof host, 0), cudaErrorInvalidValue);
  EXPECT(cudaStreamAttachMemAsync(0, managed), cudaErrorInvalidValue);
  cudaArray_t array;
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
  EXPECT(cudaMallocArray(&array, &floats, 1 << 20, 1 << 20), cudaErrorInvalidValue);
}

void pools() {
  cudaMemPool_t pool;
  unsigned long long kept_bytes = 1 << 20;
  EXPECT(cudaDeviceGetDefaultMemPool(&pool, 0), cudaSuccess);
  EXPECT(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes), cudaSuccess);
  EXPECT(cudaMemPoolTrimTo(pool, 0), cudaSuccess);
}

// A copy in the wrong direction is done anyway, unless it takes the host's ordinary memory for the device's.
void directions() {
  int *first, *second;
  cudaMalloc(&first, sizeof host), cudaMalloc(&second, sizeof host);
  EXPECT(cudaMemcpy(first, host, sizeof host, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(first, host, sizeof host, cudaMemcpyHostToDevice), cudaSuccess);
  EXPECT(cudaMemcpy(second, first, sizeof host, cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT(cudaMemcpy(host + 1, second, sizeof(int), cudaMemcpyHostToHost), cudaSuccess);
  EXPECT(host[1], 7);
  EXPECT(cudaMemcpy2D(first, 64, host, 256, 256, 4, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
  EXPECT(cudaMemcpyToSymbol(table, host, sizeof table, 0, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
  EXPECT(cudaMemcpyFromSymbol(host, table, sizeof table, 0, cudaMemcpyHostToDevice), cudaErrorInvalidMemcpyDirection);
}

void the_device() {
  size_t limit;
  EXPECT(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessUnsupported);
  EXPECT(cudaDeviceDisablePeerAccess(0), cudaErrorPeerAccessNotEnabled);
  EXPECT(cudaDeviceGetLimit(&limit, cudaLimit(99)), cudaErrorInvalidValue);
}

void a_callbacks_error_is_its_own() {
  cudaGetLastError();
  const cudaHostFn_t allocate = [](void* code) {
    void* address;
    *static_cast<int*>(code) = cudaMalloc(&address, 4);
  };
  int code = 0;
  cudaLaunchHostFunc(0, allocate, &code);
  EXPECT(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT(code, cudaErrorNotPermitted);
  EXPECT(cudaGetLastError(), cudaSuccess);
}

void after_a_kernel_has_failed() {
  give_up<<<1, 1>>>();
  EXPECT(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
  int value;
  cudaDeviceProp properties;
  EXPECT(cudaGetDeviceCount(&value) | cudaGetDevice(&value) | cudaGetDeviceProperties(&properties, 0), cudaSuccess);
  EXPECT(cudaGetLastError(), cudaErrorLaunchFailure);
  EXPECT(cudaGetLastError(), cudaSuccess);
  EXPECT(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
}

int main() {
  memory(), pools(), directions(), the_device(), a_callbacks_error_is_its_own(), after_a_kernel_has_failed();
  printf("done\n");
}
