// Banks, and barriers around shared memory.
#define TILE 32

template <int kPadding, class T>
__device__ void transpose(T* out, const T* in) {
  __shared__ T tile[TILE][TILE + kPadding];
  for (int j = 0; j < TILE; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // finds bank-conflict from 32 to 33
}
__global__ void unpadded(float* out, const float* in) { transpose<0>(out, in); }

__global__ void padded_and_swizzled(float* out) {
  __shared__ float padded[TILE][TILE + 1], swizzled[TILE][TILE], flat[TILE * TILE],
      badly[TILE][TILE + 2];  // finds shared-memory-size
  const int x = threadIdx.x, y = threadIdx.y;
  out[x] = padded[x][y] + swizzled[x][y ^ x] + swizzled[x][(x + y) % TILE] + flat[y * TILE + x] + flat[y];
  out[x] = flat[x * TILE + y];  // finds bank-conflict 32-way
  out[x] = badly[x][y];         // finds bank-conflict 2-way
}

__global__ void widths(float* out, int pitch) {
  __shared__ double pairs[256];
  __shared__ char bytes[256];
  extern __shared__ float open[];  // asks How large
  out[threadIdx.x] = pairs[threadIdx.x] + bytes[threadIdx.x] + open[threadIdx.x * 3 + pitch];
  out[threadIdx.x] = open[threadIdx.x * pitch];  // asks `pitch`
  out[threadIdx.x] = open[threadIdx.x * 4];      // finds bank-conflict 4-way
}

__global__ void read_too_early(float* out) {
  __shared__ float s[256];
  s[threadIdx.x] = out[threadIdx.x];
  out[threadIdx.x] = s[threadIdx.x];
  out[threadIdx.x] = s[255 - threadIdx.x];  // finds missing-barrier
}

__global__ void overwritten_too_early(float* out, int n) {
  __shared__ float tile[16][16];
  float sum = 0;
  for (int k = 0; k < n; k += 16) {
    tile[threadIdx.y][threadIdx.x] = out[k];  // finds missing-barrier read on line
    __syncthreads();
    for (int j = 0; j < 16; ++j) sum += tile[j][threadIdx.x];
  }
  out[threadIdx.x] = sum;
}

__global__ void two_buffers(float* out, int n) {
  __shared__ float a[256], b[256];
  float *from = a, *to = b;
  for (int k = 0; k < n; ++k) {
    to[threadIdx.x] = from[255 - threadIdx.x];
    __syncthreads();
    float* last = from;
    from = to;
    to = last;
  }
  out[threadIdx.x] = from[0];
}

__global__ void one_path_or_the_other(float* out, int mode) {
  __shared__ float s[256];
  if (mode == 0) s[threadIdx.x] = 0;
  if (mode == 1) out[threadIdx.x] = s[255 - threadIdx.x];
}

__global__ void within_warps(float* out) {
  __shared__ float s[256];
  s[threadIdx.x] = out[threadIdx.x];
  __syncwarp();
  out[threadIdx.x] = s[threadIdx.x ^ 1];
}

__global__ void counted_before_cleared(const unsigned char* bytes, int n) {
  __shared__ int bins[256];
  bins[threadIdx.x] = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(&bins[bytes[i]], 1);  // finds missing-barrier
}

__device__ void wait() {
  __syncthreads();  // finds divergent-barrier
}

__global__ void divergent(const float* in, int n) {
  if (threadIdx.x < 64) wait();
  if (in[threadIdx.x] > 0) __syncthreads();                           // finds divergent-barrier
  for (int i = threadIdx.x; i < n; i += blockDim.x) __syncthreads();  // finds divergent-barrier
  if (threadIdx.x >= n) return;
  __syncthreads();  // finds divergent-barrier
}

__global__ void uniform(const float* in, int n) {
  __shared__ bool is_done;
  if (blockIdx.x * blockDim.x >= n) return;
  if (in[blockIdx.x] > 0 || n > 4) __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    if (in[i] < 0) break;
  }
  do {
    __syncthreads();
    if (threadIdx.x == 0) is_done = in[0] > 0;
    __syncthreads();
  } while (!is_done);
  while (__syncthreads_or(in[threadIdx.x] > 0)) __syncthreads();
}

template <int kSide>
struct PlainTile {
  float cells[kSide][kSide];
  __device__ float& at(int row, int col) { return cells[row][col]; }
};

template <template <int> class Tile>
__device__ float column_of() {
  __shared__ Tile<TILE> tile;
  return tile.at(threadIdx.x, threadIdx.y);  // finds bank-conflict 32-way
}
__global__ void through_a_template(float* out) { out[threadIdx.x] = column_of<PlainTile>(); }

__global__ void a_padded_tree_of_any_size(int n) {
  __shared__ float tree[2048];
  const auto padded = [](int place) { return place + place / 32; };
  for (int busy = n / 2, span = 1; busy > 0; busy >>= 1) {
    __syncthreads();
    const int right = span * (2 * threadIdx.x + 2) - 1;
    if (threadIdx.x < busy) tree[padded(right)] += tree[padded(right - span)];
    span *= 2;
  }
}

__global__ void reversed_by_a_size(float* out, int n) {
  extern __shared__ float s[];  // asks How large
  s[threadIdx.x] = out[threadIdx.x];
  out[threadIdx.x] = s[n - 1 - threadIdx.x];  // finds missing-barrier
}

__global__ void neither_a_fence_nor_arithmetic_is_a_barrier(half2* out) {
  __shared__ half2 s[256];
  s[threadIdx.x] = __hmul2(out[threadIdx.x], out[threadIdx.x]);
  __threadfence_block();
  out[threadIdx.x] = __hadd2(out[threadIdx.x], out[threadIdx.x]);
  out[threadIdx.x] = s[255 - threadIdx.x];  // finds missing-barrier
}

__global__ void a_count(const int* in, int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  if (in[threadIdx.x] > 0) atomicAdd(&count, 1);  // finds missing-barrier
  __syncthreads();
  atomicAdd(&count, 1);
  if (threadIdx.x == 0) *out = count;  // finds missing-barrier
}

__global__ void a_tree_of_maxima() {
  __shared__ float s[256];
  const int t = threadIdx.x;
  for (int span = 128; span > 0; span /= 2) {
    if (t < span && s[t + span] > s[t]) s[t] = s[t + span];
    __syncthreads();
  }
  for (int span = 128; span > 0; span /= 2) {
    if (t < span && s[t + span] > s[t]) s[t] = s[t + span];  // finds missing-barrier
  }
}

__global__ void values_and_places(float* out) {
  extern __shared__ float values[];  // asks How large
  extern __shared__ int places[];
  values[threadIdx.x] = out[threadIdx.x];
  places[threadIdx.x] = threadIdx.x;  // finds shared-alias
  out[threadIdx.x] = values[threadIdx.x];
}

__global__ void parts_kept_apart(float* out) {
  extern __shared__ float values[];  // asks How large
  extern __shared__ int places[];
  values[threadIdx.x] = out[threadIdx.x];
  places[blockDim.x + threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = values[threadIdx.x] + places[blockDim.x + threadIdx.x];
}

__global__ void a_view_of_the_same_words(float* out) {
  extern __shared__ float values[];  // asks How large
  extern __shared__ int bits[];
  values[threadIdx.x] = out[threadIdx.x];
  bits[threadIdx.x] &= 255;
  out[threadIdx.x] = values[threadIdx.x];
}

__global__ void __launch_bounds__(256) everyone_stores(const float* in) {
  __shared__ float same, own, by_warp[8];
  same = in[0];
  by_warp[threadIdx.x / 32] = in[threadIdx.x / 32];
  own = in[threadIdx.x];  // finds missing-barrier `own`
}

template <class T, class F>
__device__ T from_first(T value, F change) {
  __shared__ T cell[1];
  if (threadIdx.x == 0) cell[0] = change(value);
  __syncthreads();
  return cell[0];
}

struct Same {
  __device__ int operator()(int value) const { return value; }
};

__global__ void instances(int* out) {
  out[0] = from_first(1, [](int a) { return a; }) + from_first(1, [](int a) { return -a; });
  out[1] = from_first(1, Same()) + from_first(1u, Same());
}
