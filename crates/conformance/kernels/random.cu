// cuRAND's device API. random.tsv holds digests of a GPU's integers and uniforms, and normals.tsv its normal values.
#include <curand_kernel.h>

#include "operands.cuh"

using Xorwow = curandState;
using Philox = curandStatePhilox4_32_10_t;
using Mrg = curandStateMRG32k3a;

static_assert(sizeof(Xorwow) == 48 && sizeof(Philox) == 64 && sizeof(Mrg) == 48, "the host allocates these sizes");
static_assert(alignof(Xorwow) == 8 && alignof(Philox) == 16 && alignof(Mrg) == 8, "structs that hold them must agree");

// Seeds, subsequences and offsets of every length, 0 among them. MRG32k3a has 2^51 subsequences.
template <class State>
__device__ State started(Operands o) {
  const unsigned long long ab = 1ull * o.a << 32 | o.b, bc = 1ull * o.b << 32 | o.c, ca = 1ull * o.c << 32 | o.a;
  State state;
  curand_init(ab >> o.c % 64, bc >> 13 >> o.a % 52, ca >> o.b % 64, &state);
  return state;
}

template <class State>
__device__ unsigned long long integers(State state) {
  unsigned long long all = 0;
  for (int i = 0; i < 6; ++i) all = joined(all, curand(&state));
  return all;
}

template <class State>
__device__ unsigned long long uniforms(State state) {
  const float first = curand_uniform(&state);
  const double second = curand_uniform_double(&state);
  return joined(first, second, curand_uniform(&state));
}

template <class State>
__device__ unsigned long long skips(State state, Operands o) {
  curand(&state);
  skipahead(1ull * o.a * o.b, &state);
  skipahead_sequence(1ull * o.b * o.c >> 1, &state);
  return integers(state);
}

// The nth draw of a mixed series, in which the spare half of a pair is sometimes used and sometimes dropped.
template <class State>
__device__ double normal(State state, int n) {
  double value = 0;
  for (int i = 0; i <= n % 16; ++i) {
    if (i < 3 || i == 6)
      value = curand_normal(&state);
    else if (i < 6)
      value = curand_log_normal(&state, 0.5f, 0.25f);
    else if (i < 10)
      value = curand_normal_double(&state);
    else if (i < 12)
      value = curand_log_normal_double(&state, 0.5, 0.25);
    else if (i == 12)
      value = curand_normal2(&state).y;
    else if (i == 13)
      value = curand_normal2_double(&state).y;
    else if (i == 14)
      value = curand_log_normal2(&state, 1, 0.5f).x;
    else
      value = curand_log_normal2_double(&state, 1, 0.5).y;
  }
  return value;
}

#define GENERATOR(name, State)                         \
  RESULT(name##_integers, integers(started<State>(o))) \
  RESULT(name##_uniforms, uniforms(started<State>(o))) \
  RESULT(name##_skips, skips(started<State>(o), o))    \
  RESULT(name##_normals, __double_as_longlong(normal(started<State>(o), t)))
GENERATOR(xorwow, Xorwow)
GENERATOR(philox, Philox)
GENERATOR(mrg, Mrg)

__device__ unsigned long long fours(Philox state) {
  const uint4 words = curand4(&state);
  const float4 floats = curand_uniform4(&state);
  const double2 two = curand_uniform2_double(&state);
  const auto four = curand_uniform4_double(&state);
  return joined(words.x, words.y, words.z, words.w, floats.x, floats.w, two.x, two.y, four.x, four.w);
}
RESULT(philox_fours, fours(started<Philox>(o)))

__device__ double four_normals(Philox state) {
  const float4 a = curand_normal4(&state), b = curand_log_normal4(&state, 0, 0.5f);
  const auto c = curand_normal4_double(&state), d = curand_log_normal4_double(&state, 0, 0.5);
  return a.x + 2 * a.w + b.y - b.z + c.y - c.z + d.x - d.w;
}
RESULT(philox_four_normals, __double_as_longlong(four_normals(started<Philox>(o))))

__device__ unsigned long long subsequence_skip(Mrg state, Operands o) {
  skipahead_subsequence(o.a, &state);
  return integers(state);
}
RESULT(mrg_subsequence_skip, subsequence_skip(started<Mrg>(o), o))

// As a day would use them: states that Rust allocates, which last from one launch to the next.
extern "C" __global__ void seed_states(curandState* states, unsigned long long seed) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  curand_init(seed, t, 0, &states[t]);
}

extern "C" __global__ void draw_from_states(curandState* states, unsigned* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  out[t] = curand(&states[t]);
}
