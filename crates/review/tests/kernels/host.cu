// Streams, and the checking of calls.
#include <vector>

#define CHECK(call)                     \
  do {                                  \
    cudaError_t status = (call);        \
    if (status != cudaSuccess) exit(1); \
  } while (0)

__global__ void work(float* data) { data[threadIdx.x] = 0; }

float* pinned(size_t bytes) {
  float* buffer;
  CHECK(cudaMallocHost((void**)&buffer, bytes));
  return buffer;
}

void sound_pipeline(int chunks, size_t bytes) {
  cudaStream_t streams[2];
  float *host = pinned(bytes), *device[2], *plain = new float[bytes];
  for (int i = 0; i < 2; ++i) {
    CHECK(cudaStreamCreate(&streams[i]));
    CHECK(cudaMalloc(&device[i], bytes));
    CHECK(cudaMemcpy(device[i], plain, bytes, cudaMemcpyHostToDevice));
  }
  for (int repeat = 0; repeat < 10; ++repeat) {
    for (int i = 0; i < chunks; ++i) {
      CHECK(cudaMemcpyAsync(device[i % 2], host + i * bytes, bytes, cudaMemcpyHostToDevice, streams[i % 2]));
      work<<<chunks, 256, 0, streams[i % 2]>>>(device[i % 2]);
      CHECK(cudaGetLastError());
    }
    CHECK(cudaDeviceSynchronize());
  }
  CHECK(cudaMemcpy(plain, device[0], bytes, cudaMemcpyDeviceToHost));
}

void pageable(float* device, float* unseen, size_t n, cudaStream_t stream) {
  float *from_c = (float*)malloc(n), *from_new = new float[n];
  std::vector<float> vector(n);
  const auto kind = cudaMemcpyDefault;
  CHECK(cudaMemcpyAsync(device, from_c + 4, n, kind, stream));     // finds pageable-copy
  CHECK(cudaMemcpyAsync(from_new, device, n, kind, stream));       // finds pageable-copy
  CHECK(cudaMemcpyAsync(device, vector.data(), n, kind, stream));  // finds pageable-copy
  CHECK(cudaMemcpyAsync(device, &vector[0], n, kind, stream));     // finds pageable-copy
  CHECK(cudaMemcpyAsync(device, unseen, n, kind, stream));         // asks pinned
}

void stalled_pipeline(int chunks, size_t bytes) {
  std::vector<cudaStream_t> streams(chunks);
  float* host = pinned(bytes);
  for (int i = 0; i < chunks; ++i) {
    float* device;
    CHECK(cudaMalloc(&device, bytes));  // finds allocation-in-pipeline
    CHECK(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, streams[i]));
    work<<<chunks, 256>>>(device);   // finds default-stream
    CHECK(cudaDeviceSynchronize());  // finds synchronize-in-pipeline
  }
  CHECK(cudaGetLastError());
}

int main() {
  float* device;
  cudaMalloc(&device, 1024);                         // finds unchecked-call
  cudaError_t unread = cudaMemset(device, 0, 1024);  // finds unchecked-call
  cudaError_t read = cudaMemset(device, 0, 1024);
  if (read != cudaSuccess || (read = cudaMemset(device, 0, 1024))) return 1;
  checkCudaErrors(cudaMemset(device, 0, 1024));
  work<<<4, 256>>>(device);  // finds unchecked-launch
  (void)cudaFree(device);
}

class Uploader {
 public:
  explicit Uploader(size_t n) : plain_(n), pinned_(pinned(n)) {}
  void run(float* device, size_t n) {
    CHECK(cudaMemcpyAsync(device, pinned_, n, cudaMemcpyDefault, stream_));
    CHECK(cudaMemcpyAsync(device, plain_.data(), n, cudaMemcpyDefault, stream_));  // finds pageable-copy
  }

 private:
  cudaStream_t stream_;
  std::vector<float> plain_;
  float* pinned_;
};

void owners(float* device, float* other, size_t n, cudaStream_t stream) {
  Uploader uploader(n);
  uploader.run(device, n);
  const std::unique_ptr<float[]> owned(new float[n]);
  CHECK(cudaMemcpyAsync(device, owned.get(), n, cudaMemcpyDefault, stream));  // finds pageable-copy
  CHECK(cudaMemcpyAsync(device, other, n, cudaMemcpyDeviceToDevice, stream));
}

void a_forgotten_stream(float* device, size_t n, cudaStream_t stream) {
  work<<<n, 256>>>(device);
  CHECK(cudaMemcpyAsync(device, pinned(n), n, cudaMemcpyDefault));  // finds default-stream
  work<<<n, 256, 0, stream>>>(device);
  CHECK_LAST_ERROR;
}

void around_an_inner_loop(int n, cudaStream_t stream) {
  for (int batch = 0; batch < n; ++batch) {
    float* scratch;
    CHECK(cudaMalloc(&scratch, n));  // finds allocation-in-pipeline
    for (int pass = 0; pass < 2; ++pass) work<<<n, 256, 0, stream>>>(scratch);
  }
  CHECK(cudaGetLastError());
}

void the_same_size_in_every_turn(int n) {
  __global__ void elsewhere(Unseen * data, float* other);
  for (int turn = 0; turn < 4; ++turn) {
    float *data, *other;
    CHECK(cudaMalloc(&data, n));  // finds allocation-in-pipeline the loop on line
    CHECK(cudaMalloc(&other, n));
    elsewhere<<<n, 256>>>(data, other);
    CHECK(cudaGetLastError());
    CHECK(cudaFree(data));
  }
}
