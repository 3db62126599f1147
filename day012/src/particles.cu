// Moves n particles through dt seconds: position += velocity * dt.
#include "particles.cuh"

// Neighbouring threads' x are a whole particle apart.
// review: allow(uncoalesced-access) The next step gives each field an array.
extern "C" __global__ void array_of_structs(Particle* __restrict__ particles, int n, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  particles[i].x += particles[i].vx * dt;
  particles[i].y += particles[i].vy * dt;
  particles[i].z += particles[i].vz * dt;
}

// Each field has an array of its own, so neighbouring threads' x are neighbours. Mass and charge are not even passed.
extern "C" __global__ void struct_of_arrays(float* __restrict__ x, float* __restrict__ y, float* __restrict__ z,
                                            const float* __restrict__ vx, const float* __restrict__ vy,
                                            const float* __restrict__ vz, int n, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  x[i] += vx[i] * dt;
  y[i] += vy[i] * dt;
  z[i] += vz[i] * dt;
}

// Moves four particles along one axis.
__device__ inline void move_four(float* __restrict__ positions, const float* __restrict__ velocities, float dt) {
  const float4 p = *reinterpret_cast<const float4*>(positions);
  const float4 v = *reinterpret_cast<const float4*>(velocities);
  *reinterpret_cast<float4*>(positions) = make_float4(p.x + v.x * dt, p.y + v.y * dt, p.z + v.z * dt, p.w + v.w * dt);
}

// Four particles per thread: in this layout, their four x make a float4.
extern "C" __global__ void vectorized(float* __restrict__ x, float* __restrict__ y, float* __restrict__ z,
                                      const float* __restrict__ vx, const float* __restrict__ vy,
                                      const float* __restrict__ vz, int n, float dt) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * kVectorWidth;
  if (first + kVectorWidth <= n) {
    move_four(x + first, vx + first, dt);
    move_four(y + first, vy + first, dt);
    move_four(z + first, vz + first, dt);
  } else {
    for (int i = first; i < n; ++i) {
      x[i] += vx[i] * dt;
      y[i] += vy[i] * dt;
      z[i] += vz[i] * dt;
    }
  }
}
