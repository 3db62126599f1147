// Finds the acceleration of each of n bodies under the gravity of all the others. A body's x, y and z are its position,
// and its w is its mass.
#include <cuda100/warp.cuh>

#include "n_body.cuh"

using primitives::kWarpSize;

constexpr int kBlockSize = 128;  // Also the number of bodies in a tile.

// The offset from `own` to `other` in x, y and z, and 1 / distance³ in w. Their product is the pull of a unit of mass.
template <bool kUsesRsqrt>
__device__ float4 unit_pull(float4 own, float4 other) {
  const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
  const float squared = kSoftening * kSoftening + dx * dx + dy * dy + dz * dz;
  const float inverse = kUsesRsqrt ? bare_rsqrt(squared) : 1.0f / sqrtf(squared);
  return make_float4(dx, dy, dz, inverse * inverse * inverse);
}

__device__ void add_pull(float4& sum, float mass, float4 pull) {
  const float strength = mass * pull.w;
  sum.x += strength * pull.x;
  sum.y += strength * pull.y;
  sum.z += strength * pull.z;
}

template <bool kUsesRsqrt>
__device__ void one_body_per_thread(const float4* bodies, float4* accelerations, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float4 own = bodies[i];
  float4 sum = {};
#pragma unroll 8
  for (int j = 0; j < n; ++j) {
    const float4 other = bodies[j];
    add_pull(sum, other.w, unit_pull<kUsesRsqrt>(own, other));
  }
  accelerations[i] = sum;
}

extern "C" __global__ void direct(const float4* __restrict__ bodies, float4* __restrict__ accelerations, int n) {
  one_body_per_thread<false>(bodies, accelerations, n);
}

extern "C" __global__ void fast_root(const float4* __restrict__ bodies, float4* __restrict__ accelerations, int n) {
  one_body_per_thread<true>(bodies, accelerations, n);
}

// Each thread sums the pulls on kOwn bodies, of the bodies from `first` up to `end`, and calls `put(i, sum)`.
template <int kOwn, class Put>
__device__ void sum_by_tiles(const float4* bodies, int n, int first, int end, Put put) {
  __shared__ float4 tile[kBlockSize];
  const int first_own = blockIdx.x * kOwn * kBlockSize + threadIdx.x;
  float4 own[kOwn], sums[kOwn] = {};
#pragma unroll
  for (int k = 0; k < kOwn; ++k) own[k] = body_or_nothing(bodies, first_own + k * kBlockSize, n);

  for (int start = first; start < end; start += kBlockSize) {
    tile[threadIdx.x] = body_or_nothing(bodies, start + threadIdx.x, end);
    __syncthreads();  // The tile is written before it is read.
#pragma unroll 8
    for (int t = 0; t < kBlockSize; ++t) {
      const float4 other = tile[t];
#pragma unroll
      for (int k = 0; k < kOwn; ++k) add_pull(sums[k], other.w, unit_pull<true>(own[k], other));
    }
    __syncthreads();  // The tile is read before it is overwritten.
  }
#pragma unroll
  for (int k = 0; k < kOwn; ++k) {
    if (first_own + k * kBlockSize < n) put(first_own + k * kBlockSize, sums[k]);
  }
}

extern "C" __global__ void tiled(const float4* __restrict__ bodies, float4* __restrict__ accelerations, int n) {
  sum_by_tiles<1>(bodies, n, 0, n, [=](int i, float4 sum) { accelerations[i] = sum; });
}

constexpr int kBodiesPerThread = 4;

extern "C" __global__ void coarsened(const float4* __restrict__ bodies, float4* __restrict__ accelerations, int n) {
  sum_by_tiles<kBodiesPerThread>(bodies, n, 0, n, [=](int i, float4 sum) { accelerations[i] = sum; });
}

// Each row of the grid adds the pulls of one slice of the bodies. The accelerations start at 0.
template <int kOwn>
__device__ void add_slice(const float4* bodies, float4* accelerations, int n, int slice_length) {
  const int first = blockIdx.y * slice_length, end = min(first + slice_length, n);
  sum_by_tiles<kOwn>(bodies, n, first, end, [=](int i, float4 sum) { add_to(accelerations[i], sum); });
}

extern "C" __global__ void sliced(const float4* __restrict__ bodies, float4* __restrict__ accelerations, int n,
                                  int slice_length) {
  add_slice<kBodiesPerThread>(bodies, accelerations, n, slice_length);
}

// For so few bodies that even the slices leave SMs idle.
extern "C" __global__ void sliced_thinly(const float4* __restrict__ bodies, float4* __restrict__ accelerations, int n,
                                         int slice_length) {
  add_slice<1>(bodies, accelerations, n, slice_length);
}

constexpr int kBodiesPerLane = 8;
constexpr int kGroupSize = kBodiesPerLane * kWarpSize;

// A block is one warp. It has a group of bodies, and meets those of its slice that are in that group or a later one.
// review: allow(block-size) Its registers would allow no more warps.
extern "C" __global__ void __launch_bounds__(kWarpSize, 1)
    both_ways(const float4* __restrict__ bodies, float4* __restrict__ accelerations, int n, int slice_length) {
  const int lane = threadIdx.x, group = blockIdx.x * kGroupSize, slice = blockIdx.y * slice_length;
  const int first = max(slice, group), end = min(slice + slice_length, n);
  if (first >= end) return;
  float4 own[kBodiesPerLane], sums[kBodiesPerLane] = {};
#pragma unroll
  for (int k = 0; k < kBodiesPerLane; ++k) own[k] = body_or_nothing(bodies, group + k * kWarpSize + lane, n);

  for (int start = first; start < end; start += kWarpSize) {
    float4 other = body_or_nothing(bodies, start + lane, n), reaction = {};
#pragma unroll 2
    for (int turn = 0; turn < kWarpSize; ++turn) {
#pragma unroll
      for (int k = 0; k < kBodiesPerLane; ++k) {
        const float4 pull = unit_pull<true>(own[k], other);
        add_pull(sums[k], other.w, pull);
        add_pull(reaction, -own[k].w, pull);
      }
      other = primitives::shuffle(other, lane + 1);
      reaction = primitives::shuffle(reaction, lane + 1);
    }
    // A pair within the group is met from both of its ends, and so needs no reaction.
    if (start >= group + kGroupSize && start + lane < n) add_to(accelerations[start + lane], reaction);
  }
#pragma unroll
  for (int k = 0; k < kBodiesPerLane; ++k) {
    if (group + k * kWarpSize + lane < n) add_to(accelerations[group + k * kWarpSize + lane], sums[k]);
  }
}

// Accelerates each body for the time `kick`, and then moves it at its new velocity for the time `drift`.
extern "C" __global__ void kick_and_drift(float4* __restrict__ bodies, float4* __restrict__ velocities,
                                          const float4* __restrict__ accelerations, float kick, float drift, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float4 body = bodies[i], old = velocities[i], a = accelerations[i];
  const float4 v = make_float4(old.x + kick * a.x, old.y + kick * a.y, old.z + kick * a.z, 0);
  velocities[i] = v;
  bodies[i] = make_float4(body.x + drift * v.x, body.y + drift * v.y, body.z + drift * v.z, body.w);
}
