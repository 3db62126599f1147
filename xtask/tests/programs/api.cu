// A sound program that uses each part of the runtime API, and checks every answer.
#include <atomic>
#include <cassert>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

#define OK(call) assert((call) == cudaSuccess)

constexpr int kCount = 1 << 15;
constexpr size_t kBytes = kCount * sizeof(int);

__constant__ int weights[2] = {1, 2};
__device__ int total;
__managed__ int visits = 40;
namespace other {
__device__ int total = 7;
}

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void weigh() { total = weights[0] + weights[1] + other::total, visits += 1; }
__global__ void say(int number) { printf("kernel %d\n", number); }

struct Buffer {
  int* values;
  explicit Buffer(size_t bytes = kBytes) {
    OK(cudaMalloc(&values, bytes));
    OK(cudaMemset(values, 0, bytes));
  }
  ~Buffer() { cudaFree(values); }
  int at(int index) const {
    int value;
    OK(cudaMemcpy(&value, values + index, sizeof value, cudaMemcpyDefault));
    return value;
  }
};
Buffer made_before_main;

struct Farewell {
  ~Farewell() {
    say<<<1, 1>>>(2);
    cudaDeviceSynchronize();
  }
} launches_after_main;

void errors() {
  void* address;
  assert(cudaMalloc(&address, size_t(1) << 50) == cudaErrorMemoryAllocation);
  OK(cudaDeviceSynchronize());
  assert(cudaPeekAtLastError() == cudaErrorMemoryAllocation && cudaGetLastError() == cudaErrorMemoryAllocation);
  OK(cudaGetLastError());
  assert(!strcmp(cudaGetErrorName(cudaErrorIllegalAddress), "cudaErrorIllegalAddress"));
  assert(!strcmp(cudaGetErrorString(cudaErrorInvalidValue), "invalid argument"));
  OK(cudaFree(nullptr));
}

void properties() {
  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  int value, blocks, grid, block;
  OK(cudaDeviceGetAttribute(&value, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
  assert(value == device.maxThreadsPerMultiProcessor && device.warpSize == 32 && device.sharedMemPerBlock == 48 << 10);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0));
  assert(blocks == value / 256);
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, add));
  assert(grid * block == value * device.multiProcessorCount);
  cudaFuncAttributes kernel;
  OK(cudaFuncGetAttributes(&kernel, add));
  assert(kernel.maxThreadsPerBlock == 1024);
  cudaPointerAttributes pointer;
  OK(cudaPointerGetAttributes(&pointer, made_before_main.values));
  assert(pointer.type == cudaMemoryTypeDevice);
}

void variables() {
  const int weight = 20;
  OK(cudaMemcpyToSymbol(weights, &weight, sizeof weight, sizeof(int)));
  visits += 1;
  weigh<<<1, 1>>>();
  int value, *address;
  OK(cudaMemcpyFromSymbol(&value, total, sizeof value));
  assert(value == 28 && visits == 42);
  OK(cudaGetSymbolAddress((void**)&address, other::total));
  OK(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost));
  assert(value == 7);
}

struct Padded {
  char tag;
  double value;
};
__global__ void set(Padded* padded) { padded->tag = 1, padded->value = 2; }

void padding_is_no_missing_result() {
  Padded *on_device, padded;
  OK(cudaMalloc(&on_device, sizeof padded));
  set<<<1, 1>>>(on_device);
  OK(cudaMemcpy(&padded, on_device, sizeof padded, cudaMemcpyDeviceToHost));
  assert(padded.tag + padded.value == 3);
}

void pitched_copies() {
  int from[2][3][4], to[2][3][4] = {};
  std::iota(&from[0][0][0], &from[0][0][0] + 24, 0);
  cudaPitchedPtr volume;
  cudaMemcpy3DParms copy = {};
  copy.extent = make_cudaExtent(sizeof from[0][0], 3, 2);
  OK(cudaMalloc3D(&volume, copy.extent));
  copy.srcPtr = make_cudaPitchedPtr(from, sizeof from[0][0], 4, 3);
  copy.dstPtr = volume;
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  OK(cudaMemset2D(volume.ptr, volume.pitch, 0, sizeof(int), 6));
  OK(cudaMemcpy2D(to, sizeof to[0][0], volume.ptr, volume.pitch, sizeof to[0][0], 6, cudaMemcpyDeviceToHost));
  assert(to[1][2][3] == 23 && to[1][2][0] == 0 && to[0][1][1] == 5);
}

// The host fills one half of a pinned buffer while the other is on its way.
void streams() {
  Buffer buffer;
  int* pinned;
  OK(cudaMallocHost(&pinned, kBytes));
  cudaStream_t copies, kernels;
  cudaEvent_t ready;
  OK(cudaStreamCreateWithFlags(&copies, cudaStreamNonBlocking));
  OK(cudaStreamCreate(&kernels));
  OK(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
  OK(cudaDeviceSynchronize());
  for (int at : {0, kCount / 2}) {
    std::iota(pinned + at, pinned + at + kCount / 2, at);
    OK(cudaMemcpyAsync(buffer.values + at, pinned + at, kBytes / 2, cudaMemcpyHostToDevice, copies));
    OK(cudaEventRecord(ready, copies));
    OK(cudaStreamWaitEvent(kernels, ready, 0));
    add<<<kCount / 512, 256, 0, kernels>>>(buffer.values + at, 1);
    OK(cudaMemcpyAsync(pinned + at, buffer.values + at, kBytes / 2, cudaMemcpyDeviceToHost, kernels));
  }
  const cudaHostFn_t negate = [](void* values) { static_cast<int*>(values)[5] *= -1; };
  OK(cudaLaunchHostFunc(kernels, negate, pinned));
  while (cudaStreamQuery(kernels) == cudaErrorNotReady) continue;
  assert(pinned[5] == -6 && pinned[kCount - 1] == kCount);
  OK(cudaFreeHost(pinned));
}

// A callback is all that tells the host of the copy's end.
void signal_from_a_callback() {
  int* pinned;
  std::atomic<bool> is_done(false);
  OK(cudaMallocHost(&pinned, sizeof(int)));
  OK(cudaMemcpyAsync(pinned, made_before_main.values, sizeof(int), cudaMemcpyDeviceToHost));
  OK(cudaLaunchHostFunc(
      0, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &is_done));
  while (!is_done) continue;
  assert(*pinned == 0);
}

void neighbours_on_one_page() {
  int* pinned;
  OK(cudaMallocHost(&pinned, 2 * sizeof(int)));
  OK(cudaMemcpyAsync(pinned, made_before_main.values, sizeof(int), cudaMemcpyDeviceToHost));
  pinned[1] = 3;
  OK(cudaDeviceSynchronize());
  assert(pinned[0] + pinned[1] == 3);
}

void threads() {
  const auto work = [] {
    cudaStream_t own;
    int* values;
    OK(cudaStreamCreate(&own));
    OK(cudaMallocManaged(&values, 32 * sizeof(int), cudaMemAttachHost));
    OK(cudaStreamAttachMemAsync(own, values));
    OK(cudaStreamSynchronize(own));
    memset(values, 0, 32 * sizeof(int));
    for (int turn = 1; turn <= 20; ++turn) {
      add<<<1, 32, 0, own>>>(values, 1);
      OK(cudaStreamSynchronize(own));
      assert(values[31] == turn);
    }
  };
  std::thread first(work), second(work);
  first.join(), second.join();
}

void graphs() {
  Buffer buffer;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add<<<1, 32, 0, stream>>>(buffer.values, 1);
  add<<<1, 32, 0, stream>>>(buffer.values, 10);
  OK(cudaStreamEndCapture(stream, &graph));
  assert(buffer.at(0) == 0);
  OK(cudaGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
  for (int turn = 0; turn < 3; ++turn) OK(cudaGraphLaunch(runnable, stream));
  assert(buffer.at(0) == 33);

  int amount = 2;
  void* arguments[] = {&buffer.values, &amount};
  const cudaKernelNodeParams launch = {(void*)add, 1, 32, 0, arguments, nullptr};
  const cudaMemsetParams fill = {buffer.values, 0, 500, sizeof(int), 32, 1};
  cudaGraphNode_t filled, added;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddKernelNode(&added, graph, nullptr, 0, &launch));
  OK(cudaGraphAddMemsetNode(&filled, graph, nullptr, 0, &fill));
#if CUDART_VERSION >= 13000
  OK(cudaGraphAddDependencies(graph, &filled, &added, nullptr, 1));
#else
  OK(cudaGraphAddDependencies(graph, &filled, &added, 1));
#endif
  OK(cudaGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
  OK(cudaGraphLaunch(runnable, stream));
  OK(cudaLaunchKernel(add, 1, 32, arguments));
  assert(buffer.at(31) == 504);
}

__global__ void read_textures(cudaTextureObject_t line, cudaTextureObject_t plane, cudaTextureObject_t volume,
                              float* out) {
  out[0] = tex1Dfetch<short2>(line, 1).y;
  out[1] = tex1Dfetch<short2>(line, 9).x;
  out[2] = tex2D<float4>(plane, 1.25f, 0.25f).z;
  out[3] = tex3D<float>(volume, 1, 1, 1);
  out[4] = tex3D<float>(volume, 1.5f, 0.5f, 7);
}

void textures() {
  Buffer shorts(8), results;
  const short2 pairs[2] = {{1, 2}, {3, -4}};
  OK(cudaMemcpy(shorts.values, pairs, sizeof pairs, cudaMemcpyHostToDevice));
  cudaTextureObject_t line, plane, volume;
  cudaResourceDesc texels = {cudaResourceTypeLinear};
  texels.res.linear = {shorts.values, cudaCreateChannelDesc<short2>(), sizeof pairs};
  cudaTextureDesc sampling = {};
  OK(cudaCreateTextureObject(&line, &texels, &sampling, nullptr));

  // These two are made before their arrays are filled.
  cudaArray_t picture, cube;
  const cudaChannelFormatDesc bytes = cudaCreateChannelDesc<uchar4>(), floats = cudaCreateChannelDesc<float>();
  OK(cudaMallocArray(&picture, &bytes, 2, 2));
  OK(cudaMalloc3DArray(&cube, &floats, make_cudaExtent(2, 2, 2)));
  texels = {cudaResourceTypeArray};
  texels.res.array.array = cube;
  sampling.filterMode = cudaFilterModeLinear;
  OK(cudaCreateTextureObject(&volume, &texels, &sampling, nullptr));
  texels.res.array.array = picture;
  sampling.readMode = cudaReadModeNormalizedFloat;
  sampling.normalizedCoords = 1;
  OK(cudaCreateTextureObject(&plane, &texels, &sampling, nullptr));
  const uchar4 colours[4] = {{0, 0, 255, 0}};
  OK(cudaMemcpy2DToArray(picture, 0, 0, colours, 8, 8, 2, cudaMemcpyHostToDevice));
  float corners[8] = {0, 1, 2, 3, 4, 5, 6, 7}, out[5];
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(corners, 8, 2, 2);
  copy.dstArray = cube;
  copy.extent = make_cudaExtent(2, 2, 2);
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));

  read_textures<<<1, 1>>>(line, plane, volume, (float*)results.values);
  OK(cudaMemcpy(out, results.values, sizeof out, cudaMemcpyDeviceToHost));
  assert(out[0] == -4 && out[1] == 0 && out[2] == 1 && out[3] == 3.5f && out[4] == 5);
  OK(cudaDestroyTextureObject(plane));
  OK(cudaFreeArray(picture));
}

int main() {
  errors(), properties(), variables(), pitched_copies(), streams(), neighbours_on_one_page(), threads(), graphs();
  signal_from_a_callback(), textures(), padding_is_no_missing_result();
  say<<<1, 1>>>(1);
  printf("host\n");
  OK(cudaDeviceSynchronize());
  printf("done\n");
}
