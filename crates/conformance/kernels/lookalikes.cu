// Correct kernels that resemble those in mistakes.cu. lookalikes.tsv holds each launch.
#include <assert.h>
#include <string.h>

#define KERNEL(name) extern "C" __global__ void name(float* out, const float* in, int n)

constexpr unsigned kAll = 0xffffffffu;
__constant__ float weights[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__device__ unsigned counter, ticket;
__device__ int lock;
__device__ float partials[64];
__device__ volatile int published[64];
extern __shared__ float outer_dynamic[];

KERNEL(pointer_one_past_the_end) {
  float local[4];
  for (float* at = local; at != &local[4]; ++at) *at = in[at - local];
  out[threadIdx.x] = local[threadIdx.x % 4] * weights[threadIdx.x % 8];
}

KERNEL(tile_walked_flat) {
  __shared__ float tile[8][8];
  (&tile[0][0])[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x % 8][threadIdx.x / 8];
}

KERNEL(dynamic_shared_in_two_parts) {
  int* indices = reinterpret_cast<int*>(outer_dynamic + blockDim.x);
  outer_dynamic[threadIdx.x] = in[threadIdx.x];
  indices[threadIdx.x] = blockDim.x - 1 - threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = outer_dynamic[indices[threadIdx.x]];
}

struct Quad {
  float a, b, c, d;
};

KERNEL(plain_struct_needs_no_vector_alignment) {
  const Quad q = *reinterpret_cast<const Quad*>(in + 1);
  out[threadIdx.x] = q.a + q.d;
}

KERNEL(memcpy_from_any_address) {
  float4 v;
  memcpy(&v, in + 1, sizeof v);
  out[threadIdx.x] = v.x + v.w;
}

KERNEL(registers_filled_as_a_vector) {
  alignas(16) float four[4];
  *reinterpret_cast<float4*>(four) = reinterpret_cast<const float4*>(in)[threadIdx.x];
  out[threadIdx.x] = four[0] + four[3];
}

struct Padded {
  double value;
  int index;
};

KERNEL(struct_copied_with_its_padding) {
  __shared__ Padded items[32];
  items[threadIdx.x].value = in[threadIdx.x];
  items[threadIdx.x].index = threadIdx.x;
  __syncthreads();
  const Padded other = items[31 - threadIdx.x];
  out[threadIdx.x] = other.value + other.index;
}

KERNEL(reduction_with_syncwarp) {
  __shared__ float s[64];
  s[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  if (threadIdx.x >= 32) return;
  for (int d = 32; d > 0; d /= 2) {
    const float other = s[threadIdx.x + d];
    __syncwarp();
    s[threadIdx.x] += other;
    __syncwarp();
  }
  if (threadIdx.x == 0) out[0] = s[0];
}

KERNEL(scan_with_two_buffers) {
  __shared__ float s[2][64];
  int from = 0;
  s[from][threadIdx.x] = in[threadIdx.x];
  for (int d = 1; d < 64; d *= 2, from ^= 1) {
    __syncthreads();
    s[from ^ 1][threadIdx.x] = s[from][threadIdx.x] + (threadIdx.x >= d ? s[from][threadIdx.x - d] : 0);
  }
  out[threadIdx.x] = s[from][threadIdx.x];
}

KERNEL(syncwarp_of_each_half) {
  __shared__ float s[32];
  s[threadIdx.x] = in[threadIdx.x];
  __syncwarp(threadIdx.x < 16 ? 0x0000ffffu : 0xffff0000u);
  out[threadIdx.x] = s[threadIdx.x ^ 8];
}

KERNEL(cleared_then_counted) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, 1);
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = total;
}

KERNEL(global_exchange_within_a_block) {
  const int first = blockIdx.x * blockDim.x;
  out[first + threadIdx.x] = in[first + threadIdx.x];
  __syncthreads();
  const float mirrored = out[first + blockDim.x - 1 - threadIdx.x];
  __syncthreads();
  out[first + threadIdx.x] = mirrored;
}

KERNEL(a_byte_each) { reinterpret_cast<unsigned char*>(out)[threadIdx.x * gridDim.x + blockIdx.x] = threadIdx.x; }

KERNEL(last_block_with_fence) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = in[blockIdx.x];
    __threadfence();
    is_last = atomicInc(&counter, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) out[threadIdx.x] = partials[threadIdx.x];
}

KERNEL(look_back) {
  __shared__ unsigned tile;
  __shared__ float before;
  if (threadIdx.x == 0) {
    tile = atomicInc(&ticket, gridDim.x - 1);
    while (tile > 0 && !published[tile - 1]) {
    }
    __threadfence();
    before = tile > 0 ? partials[tile - 1] : 0;
    partials[tile] = before + in[tile];
    __threadfence();
    published[tile] = 1;
  }
  __syncthreads();
  out[tile * blockDim.x + threadIdx.x] = before;
}

KERNEL(compare_and_swap_maximum) {
  int* address = reinterpret_cast<int*>(out);
  int old = *address, assumed;
  do {
    assumed = old;
    old = atomicCAS(address, assumed, __float_as_int(fmaxf(in[threadIdx.x], __int_as_float(assumed))));
  } while (assumed != old);
}

KERNEL(lock_released_inside_the_loop) {
  for (bool done = false; !done;) {
    if (atomicCAS(&lock, 0, 1) == 0) {
      __threadfence();
      out[0] += in[threadIdx.x];
      __threadfence();
      atomicExch(&lock, 0);
      done = true;
    }
  }
}

KERNEL(one_lane_per_warp_takes_the_lock) {
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  out[0] += in[threadIdx.x];
  __threadfence();
  atomicExch(&lock, 0);
}

KERNEL(warp_waits_for_a_later_warp) {
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    out[0] = in[0];
    __threadfence_block();
    ready = 1;
  } else if (threadIdx.x == 0) {
    while (!ready) {
    }
    __threadfence_block();
    out[1] = out[0];
  }
}

KERNEL(whole_block_returns) {
  if (blockIdx.x * blockDim.x >= n) return;
  const int count = __syncthreads_count(in[threadIdx.x] > 0.5f);
  out[blockIdx.x * blockDim.x + threadIdx.x] = count;
}

KERNEL(barrier_in_uniform_branch) {
  for (int i = 0; i <= blockIdx.x; ++i) {
    if (blockIdx.x % 2) __syncthreads();
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

KERNEL(return_after_the_last_barrier) {
  __shared__ float s[64];
  s[threadIdx.x] = threadIdx.x < n ? in[threadIdx.x] : 0;
  __syncthreads();
  if (threadIdx.x >= n) return;
  out[threadIdx.x] = s[63 - threadIdx.x];
}

KERNEL(mask_from_a_ballot) {
  const unsigned mask = __ballot_sync(kAll, threadIdx.x < n);
  if (threadIdx.x < n) out[threadIdx.x] = __shfl_sync(mask, in[threadIdx.x], 0);
}

KERNEL(half_warp_sum) {
  if (threadIdx.x >= 16) return;
  float v = in[threadIdx.x];
  for (int d = 8; d > 0; d /= 2) v += __shfl_down_sync(0xffffu, v, d);
  if (threadIdx.x == 0) out[0] = v;
}

KERNEL(aggregated_in_a_branch) {
  if (in[threadIdx.x] < 0.5f) {
    const unsigned active = __activemask();
    const int leader = __ffs(active) - 1;
    const unsigned first = threadIdx.x % 32 == leader ? atomicAdd(&counter, __popc(active)) : 0;
    out[threadIdx.x] = __shfl_sync(active, first, leader);
  }
}

KERNEL(ragged_last_warp) { out[threadIdx.x] = __popc(__ballot_sync(kAll, in[threadIdx.x] > 0.5f)); }

KERNEL(written_before_it_is_read) {
  out[threadIdx.x] = 0;
  for (int i = 0; i < n; ++i) out[threadIdx.x] += in[i];
}

KERNEL(long_but_finite) {
  unsigned state = threadIdx.x;
  for (int i = 0; i < n; ++i) state = state * 1664525 + 1013904223;
  out[threadIdx.x] = state;
}

KERNEL(float_division_and_signed_wrap) {
  assert(n > 0);
  const int wrapped = n * 1103515245 + static_cast<int>(threadIdx.x);
  out[threadIdx.x] = in[threadIdx.x] / (n / 64) + wrapped / n;
}

__device__ int fibonacci(int k) { return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2); }

KERNEL(shallow_recursion) { out[threadIdx.x] = fibonacci(n); }
