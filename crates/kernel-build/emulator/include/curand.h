// The part of cuRAND's host API that the `runtime` crate answers, with the names and values of CUDA 12.9's.
#pragma once

#include "cuda100_random.h"
#include "cuda100_toolkit.h"

// NVIDIA's helpers look for this.
#define CURAND_H_

enum curandStatus {
  CURAND_STATUS_SUCCESS = 0,
  CURAND_STATUS_VERSION_MISMATCH = 100,
  CURAND_STATUS_NOT_INITIALIZED,
  CURAND_STATUS_ALLOCATION_FAILED,
  CURAND_STATUS_TYPE_ERROR,
  CURAND_STATUS_OUT_OF_RANGE,
  CURAND_STATUS_LENGTH_NOT_MULTIPLE,
  CURAND_STATUS_DOUBLE_PRECISION_REQUIRED,
  CURAND_STATUS_LAUNCH_FAILURE = 201,
  CURAND_STATUS_PREEXISTING_FAILURE,
  CURAND_STATUS_INITIALIZATION_FAILED,
  CURAND_STATUS_ARCH_MISMATCH,
  CURAND_STATUS_INTERNAL_ERROR = 999,
};
enum curandRngType {
  CURAND_RNG_PSEUDO_DEFAULT = 100,
  CURAND_RNG_PSEUDO_XORWOW,
  CURAND_RNG_PSEUDO_MRG32K3A = 121,
  CURAND_RNG_PSEUDO_MTGP32 = 141,
  CURAND_RNG_PSEUDO_MT19937,
  CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
  CURAND_RNG_QUASI_DEFAULT = 200,
  CURAND_RNG_QUASI_SOBOL32,
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL32,
  CURAND_RNG_QUASI_SOBOL64,
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL64,
};
enum curandOrdering {
  CURAND_ORDERING_PSEUDO_BEST = 100,
  CURAND_ORDERING_PSEUDO_DEFAULT,
  CURAND_ORDERING_PSEUDO_SEEDED,
  CURAND_ORDERING_PSEUDO_LEGACY,
  CURAND_ORDERING_PSEUDO_DYNAMIC,
  CURAND_ORDERING_QUASI_DEFAULT = 201,
};
using curandStatus_t = curandStatus;
using curandRngType_t = curandRngType;
using curandOrdering_t = curandOrdering;
using curandGenerator_t = struct curandGenerator_st*;

namespace cuda100_random {

// These mirror their namesakes in the runtime crate.
enum Distribution { kBits, kUniform, kNormal, kLogNormal };
struct Request {
  Distribution distribution;
  bool is_double;
  double mean, deviation;
};
using Draw = void(const Request& request, Count seed, Count lane, Count skipped, double* numbers, size_t count);

inline double fine_uniform_double(Xorwow& generator) { return uniform_double(generator); }

// Normal numbers are standard here, and their count is even.
template <class Generator>
void draw(const Request& request, Count seed, Count lane, Count skipped, double* numbers, size_t count) {
  Generator generator;
  start(generator, seed, lane, skipped);
  for (const double* end = numbers + count; numbers < end;) {
    if (request.distribution == kBits) {
      *numbers++ = next(generator);
    } else if (request.distribution == kUniform) {
      *numbers++ = request.is_double ? fine_uniform_double(generator) : uniform(generator);
    } else if (request.is_double) {
      const Pair<double> pair = normals_double(generator);
      *numbers++ = pair.x, *numbers++ = pair.y;
    } else {
      const Pair<float> pair = normals(generator);
      *numbers++ = pair.x, *numbers++ = pair.y;
    }
  }
}

}  // namespace cuda100_random

extern "C" {
curandStatus_t cuda100RandomCreate(curandGenerator_t* generator, curandRngType_t type, bool is_on_host,
                                   cuda100_random::Draw* xorwow, cuda100_random::Draw* philox);
curandStatus_t cuda100RandomGenerate(curandGenerator_t generator, void* output, size_t count,
                                     cuda100_random::Request request);
curandStatus_t curandDestroyGenerator(curandGenerator_t generator);
curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream);
curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed);
curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset);
curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t order);
}

#define CUDA100_RANDOM_CREATE(name, is_on_host)                                                           \
  inline curandStatus_t name(curandGenerator_t* generator, curandRngType_t type) {                        \
    return cuda100RandomCreate(generator, type, is_on_host, cuda100_random::draw<cuda100_random::Xorwow>, \
                               cuda100_random::draw<cuda100_random::Philox>);                             \
  }
CUDA100_RANDOM_CREATE(curandCreateGenerator, false)
CUDA100_RANDOM_CREATE(curandCreateGeneratorHost, true)

inline curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* outputPtr, size_t n) {
  return cuda100RandomGenerate(generator, outputPtr, n, {cuda100_random::kBits, false, 0, 1});
}

#define CUDA100_RANDOM_REALS(suffix, Real, is_double)                                                             \
  inline curandStatus_t curandGenerateUniform##suffix(curandGenerator_t generator, Real* outputPtr, size_t n) {   \
    return cuda100RandomGenerate(generator, outputPtr, n, {cuda100_random::kUniform, is_double, 0, 1});           \
  }                                                                                                               \
  inline curandStatus_t curandGenerateNormal##suffix(curandGenerator_t generator, Real* outputPtr, size_t n,      \
                                                     Real mean, Real stddev) {                                    \
    return cuda100RandomGenerate(generator, outputPtr, n, {cuda100_random::kNormal, is_double, mean, stddev});    \
  }                                                                                                               \
  inline curandStatus_t curandGenerateLogNormal##suffix(curandGenerator_t generator, Real* outputPtr, size_t n,   \
                                                        Real mean, Real stddev) {                                 \
    return cuda100RandomGenerate(generator, outputPtr, n, {cuda100_random::kLogNormal, is_double, mean, stddev}); \
  }
CUDA100_RANDOM_REALS(, float, false)
CUDA100_RANDOM_REALS(Double, double, true)
