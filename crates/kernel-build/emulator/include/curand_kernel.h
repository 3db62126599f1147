// cuRAND's device API, for its pseudorandom generators XORWOW, Philox4_32_10 and MRG32k3a.
#pragma once

#include "cuda100_math.h"
#include "cuda100_random.h"
#include "cuda100_vectors.h"
#include "curand.h"

namespace cuda100 {

// Normal numbers come in pairs, and the second waits for the next call of the same kind.
enum SpareKind : unsigned { kNoSpare, kSpareNormal, kSpareLogNormal };

}  // namespace cuda100

// These have the size and alignment of NVIDIA's, so that one allocation suits both back ends.
#define CUDA100_RANDOM_STATE(name, Generator, alignment) \
  struct alignas(alignment) name {                       \
    cuda100_random::Generator generator;                 \
    unsigned spare_kind, spare_double_kind;              \
    float spare;                                         \
    double spare_double;                                 \
  };                                                     \
  using name##_t = name;
CUDA100_RANDOM_STATE(curandStateXORWOW, Xorwow, 8)
CUDA100_RANDOM_STATE(curandStatePhilox4_32_10, Philox, 16)
CUDA100_RANDOM_STATE(curandStateMRG32k3a, Mrg32k3a, 8)
using curandState = curandStateXORWOW;
using curandState_t = curandStateXORWOW;

namespace cuda100 {

// The generators are uninstrumented, so they work on a copy, and the emulator sees the state read and written here.
template <class Generator>
struct Borrowed {
  Generator& original;
  Generator copy;

  explicit Borrowed(Generator& generator) : original(generator), copy(generator) {}
  ~Borrowed() { original = copy; }
  Generator& get() { return copy; }
};

template <class Real, class MakePair>
Real one_of_pair(unsigned& spare_kind, Real& spare, SpareKind kind, MakePair make_pair) {
  if (spare_kind == kind) {
    spare_kind = kNoSpare;
    return spare;
  }
  const auto pair = make_pair();
  spare_kind = kind;
  spare = pair.y;
  return pair.x;
}

}  // namespace cuda100

#define CUDA100_BORROW(state) cuda100::Borrowed<decltype(state->generator)>(state->generator).get()

template <class State, class = decltype(State::generator)>
void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset, State* state) {
  State fresh = {};
  cuda100_random::start(fresh.generator, seed, subsequence, offset);
  *state = fresh;
}

// Defines a function for every kind of state.
#define CUDA100_FOR_STATES(Result, name, parameters, ...)    \
  template <class State, class = decltype(State::generator)> \
  Result name parameters {                                   \
    __VA_ARGS__;                                             \
  }

CUDA100_FOR_STATES(void, skipahead, (unsigned long long n, State* state),
                   cuda100_random::skip(CUDA100_BORROW(state), n))
CUDA100_FOR_STATES(void, skipahead_sequence, (unsigned long long n, State* state),
                   cuda100_random::skip_sequences(CUDA100_BORROW(state), n))
CUDA100_FOR_STATES(unsigned, curand, (State * state), return cuda100_random::next(CUDA100_BORROW(state)))
CUDA100_FOR_STATES(float, curand_uniform, (State * state), return cuda100_random::uniform(CUDA100_BORROW(state)))
CUDA100_FOR_STATES(double, curand_uniform_double, (State * state),
                   return cuda100_random::uniform_double(CUDA100_BORROW(state)))

// The normal and log-normal functions of one precision. Only Philox has the forms that give four.
#define CUDA100_NORMALS(Real, suffix)                                                                          \
  CUDA100_FOR_STATES(Real##2, curand_normal2##suffix, (State * state),                                         \
                     const auto pair = cuda100_random::normals##suffix(CUDA100_BORROW(state));                 \
                     return {pair.x, pair.y})                                                                  \
  CUDA100_FOR_STATES(Real##2, curand_log_normal2##suffix, (State * state, Real mean, Real deviation),          \
                     const Real##2 pair = curand_normal2##suffix(state);                                       \
                     return {exp(mean + deviation * pair.x), exp(mean + deviation * pair.y)})                  \
  CUDA100_FOR_STATES(                                                                                          \
      Real, curand_normal##suffix, (State * state),                                                            \
      return cuda100::one_of_pair(state->spare##suffix##_kind, state->spare##suffix, cuda100::kSpareNormal,    \
                                  [=] { return curand_normal2##suffix(state); }))                              \
  CUDA100_FOR_STATES(                                                                                          \
      Real, curand_log_normal##suffix, (State * state, Real mean, Real deviation),                             \
      return cuda100::one_of_pair(state->spare##suffix##_kind, state->spare##suffix, cuda100::kSpareLogNormal, \
                                  [=] { return curand_log_normal2##suffix(state, mean, deviation); }))         \
  inline Real##4 curand_normal4##suffix(curandStatePhilox4_32_10* state) {                                     \
    const Real##2 first = curand_normal2##suffix(state), second = curand_normal2##suffix(state);               \
    return {first.x, first.y, second.x, second.y};                                                             \
  }                                                                                                            \
  inline Real##4 curand_log_normal4##suffix(curandStatePhilox4_32_10* state, Real mean, Real deviation) {      \
    const Real##2 first = curand_log_normal2##suffix(state, mean, deviation);                                  \
    const Real##2 second = curand_log_normal2##suffix(state, mean, deviation);                                 \
    return {first.x, first.y, second.x, second.y};                                                             \
  }
CUDA100_NORMALS(float, )
CUDA100_NORMALS(double, _double)

// Braces evaluate from left to right.
inline uint4 curand4(curandStatePhilox4_32_10* state) {
  return {curand(state), curand(state), curand(state), curand(state)};
}

inline float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  return {curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)};
}

inline double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  const double first = cuda100_random::fine_uniform_double(CUDA100_BORROW(state));
  return {first, cuda100_random::fine_uniform_double(CUDA100_BORROW(state))};
}

inline double4 curand_uniform4_double(curandStatePhilox4_32_10* state) {
  const double2 first = curand_uniform2_double(state), second = curand_uniform2_double(state);
  return {first.x, first.y, second.x, second.y};
}

inline void skipahead_subsequence(unsigned long long n, curandStateMRG32k3a* state) {
  cuda100_random::skip_subsequences(CUDA100_BORROW(state), n);
}
