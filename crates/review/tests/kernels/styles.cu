// Ways of writing an index, a declaration or a launch.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

template <class F>
__device__ void visit(F f) {
  f(threadIdx.x);
}

__global__ void a_lambda_for_the_device(float* a) {
  visit([=] __device__(int i) { a[i * 8] = 0; });  // finds uncoalesced-access
}

__global__ void tiles_of_a_block(float* a, int n) {
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  a[warp.meta_group_rank() * n + warp.thread_rank()] = 0;
  a[warp.thread_rank() * n + warp.meta_group_size()] = 0;  // finds uncoalesced-access
  a[block.thread_index().x * block.group_dim().x] = 0;     // finds uncoalesced-access
}

__global__ void pitched(cudaPitchedPtr volume) {
  char* first = static_cast<char*>(volume.ptr);
  reinterpret_cast<float*>(first + volume.pitch)[threadIdx.x] = 0;
  reinterpret_cast<float*>(first + threadIdx.x * volume.pitch)[0] = 0;  // finds uncoalesced-access `volume.pitch`
}

struct Image {
  cudaTextureObject_t texture;
  float* pixels;
  int width;
};

__global__ void beside_a_field_of_unknown_size(Image image) {
  image.pixels[threadIdx.x * image.width] = 0;  // finds uncoalesced-access
}

__global__ void through_an_unknown_class(Accessor rows) {
  rows[threadIdx.x][0] = 0;  // asks where it points
}

__global__ void a_cast_to_a_reference(float* a) { (float2&)a[threadIdx.x * 2] = make_float2(0, 0); }

__global__ void a_tree_in_global_memory(float* a) {
  for (int span = 1; span < blockDim.x; span *= 2) {
    if (threadIdx.x % (2 * span) == 0) a[threadIdx.x] += a[threadIdx.x + span];  // finds uncoalesced-access
  }
}

template <class T>
struct DynamicShared {
  __device__ operator T*() {
    extern __shared__ int words[];  // asks How large
    return reinterpret_cast<T*>(words);
  }
};

__global__ void through_a_conversion() {
  float* s = DynamicShared<float>();
  s[threadIdx.x * 2] = 0;  // finds bank-conflict 2-way
}

template <int kStride>
__device__ void put(float value, float* to) {
  to[threadIdx.x * kStride] = value;  // finds uncoalesced-access 8×
}

struct Outputs {
  float* first;
};

__global__ void template_calls_and_comparisons(Outputs outputs, float value, int n) {
  put<8>(value, outputs.first);
  const int2 corner = {static_cast<int>(blockIdx.x / n) * n, static_cast<int>(threadIdx.x % 32) * n};
  outputs.first[corner.y] = 0;                                                // finds uncoalesced-access
  if (threadIdx.x < n >> (1) && n > (2)) outputs.first[threadIdx.x * 4] = 0;  // finds uncoalesced-access 4×
}

struct Place {
  int row, col;
};

struct Cursor {
  float* at;
  __device__ explicit Cursor(float& first) : at(&first) {}
  __device__ void clear(Place place) { at[place.row * 64 + place.col] = 0; }  // finds uncoalesced-access
};

__global__ void a_constructor_and_a_braced_argument(float* a, int n) {
  Cursor cursor(a[n]);
  cursor.clear({int(threadIdx.x), 0});
}

#ifdef NEVER
__global__ void left_out() {}  // asks Is this kernel built
#endif

struct Spread {
  __device__ void operator()(float* a) const { a[threadIdx.x * 8] = 0; }  // finds uncoalesced-access
};

template <class F>
__global__ void apply(float* a, F f) {
  f(a);
}

__global__ void empty() {}

cudaError_t launch(float* a, int n) {
  apply<<<n, 256>>>(a, Spread());
  for (int threads = 64; threads <= 1024; threads *= 2) {
    for (int blocks = 2; blocks < 8; ++blocks) empty<<<blocks, threads>>>();
  }
  empty<<<dim3(1, 70000), 256>>>();                                  // finds block-size cannot launch
  if (cudaLaunchKernel((void*)empty, n, 100, nullptr)) goto failed;  // finds block-size multiple of 32
failed:
  return cudaGetLastError();
}
