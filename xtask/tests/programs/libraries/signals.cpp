// cuFFT's layouts and cuRAND's order, from plain C++. signals.txt is its output on an H200.
#include <cufft.h>
#include <curand.h>

#include "show.h"

cufftComplex* pairs(float* values) { return reinterpret_cast<cufftComplex*>(values); }

// Runs a plan on fresh `a` and `b`, and shows `b`.
#define TRY(Real, shown, planning, running)                    \
  {                                                            \
    Real *a = numbers<Real>(96, 1), *b = numbers<Real>(96, 2); \
    cufftHandle plan;                                          \
    OK(planning);                                              \
    OK(running);                                               \
    show(#planning, b, shown);                                 \
    OK(cufftDestroy(plan));                                    \
    cudaFree(a), cudaFree(b);                                  \
  }

// The spectrum of real numbers, which is all that the way back is defined for.
cufftComplex* spectrum(int rank, std::vector<int> sizes, int batch) {
  float* result = numbers<float>(96, 3);
  cufftHandle plan;
  OK(cufftPlanMany(&plan, rank, sizes.data(), nullptr, 1, 0, nullptr, 1, 0, CUFFT_R2C, batch));
  OK(cufftExecR2C(plan, numbers<float>(96, 4), pairs(result)));
  return pairs(result);
}

void transforms() {
  int sizes[] = {2, 3}, input_room[] = {2, 4}, output_room[] = {3, 3};
  TRY(float, 22, cufftPlan1d(&plan, 5, CUFFT_C2C, 2), cufftExecC2C(plan, pairs(a), pairs(b), CUFFT_FORWARD))
  TRY(float, 26, cufftPlan2d(&plan, 3, 4, CUFFT_C2C), cufftExecC2C(plan, pairs(b), pairs(b), CUFFT_INVERSE))
  TRY(float, 14, cufftPlan1d(&plan, 5, CUFFT_R2C, 2), cufftExecR2C(plan, a, pairs(b)))
  TRY(float, 14, cufftPlan1d(&plan, 4, CUFFT_R2C, 2), cufftExecR2C(plan, b, pairs(b)))
  TRY(float, 20, cufftPlan2d(&plan, 3, 4, CUFFT_R2C), cufftExecR2C(plan, b, pairs(b)))
  TRY(float, 38, cufftPlan3d(&plan, 2, 3, 5, CUFFT_R2C), cufftExecR2C(plan, a, pairs(b)))
  TRY(float, 14, cufftPlan1d(&plan, 6, CUFFT_C2R, 2), cufftExecC2R(plan, spectrum(1, {6}, 2), b))
  TRY(float, 32, cufftPlan3d(&plan, 2, 3, 5, CUFFT_C2R), cufftExecC2R(plan, spectrum(3, {2, 3, 5}, 1), b))
  TRY(float, 34, cufftPlanMany(&plan, 2, sizes, input_room, 2, 1, output_room, 1, 10, CUFFT_C2C, 2),
      cufftExecC2C(plan, pairs(a), pairs(b), CUFFT_FORWARD))
  TRY(double, 10, cufftPlan1d(&plan, 7, CUFFT_D2Z, 1), cufftExecD2Z(plan, a, (cufftDoubleComplex*)b))
  TRY(double, 12, cufftPlan2d(&plan, 2, 3, CUFFT_Z2Z),
      cufftExecZ2Z(plan, (cufftDoubleComplex*)a, (cufftDoubleComplex*)b, CUFFT_FORWARD))
}

// Every bit of every number counts towards it.
template <class T>
void show_hash(const char* label, const T* values, size_t count) {
  unsigned long long hash = 0;
  for (unsigned word : to_host((const unsigned*)values, count * sizeof(T) / 4)) hash = hash * 1000003 + word;
  printf("%s: %llx\n", label, hash);
}

void draws(curandRngType_t type) {
  // More than one round of either generator's lanes.
  constexpr size_t kMany = 270002;
  curandGenerator_t generator;
  double* doubles;
  OK(cudaMalloc(&doubles, kMany * sizeof(double)));
  float* floats = reinterpret_cast<float*>(doubles);
  OK(curandCreateGenerator(&generator, type));
  OK(curandSetPseudoRandomGeneratorSeed(generator, 1234));
  for (size_t count : {size_t(6), kMany}) {
    OK(curandGenerate(generator, (unsigned*)floats, count - 1));
    show_hash("bits", floats, count - 1);
    OK(curandGenerateNormal(generator, floats, count, 1, 2));
    show("normal", floats + count - 6, 6);
    OK(curandGenerateUniformDouble(generator, doubles, count));
    show_hash("doubles", doubles, count);
    OK(curandGenerateNormalDouble(generator, doubles, count, -1, 3));
    show("normal doubles", doubles + count - 6, 6);
    OK(curandGenerateUniform(generator, floats, count));
    show_hash("floats", floats, count);
  }
  OK(curandSetPseudoRandomGeneratorSeed(generator, 99));
  OK(curandGenerateUniform(generator, floats, 5000));
  show_hash("reseeded", floats, 5000);
  OK(curandSetGeneratorOffset(generator, 300001));
  OK(curandGenerateUniformDouble(generator, doubles, 5000));
  show_hash("offset", doubles, 5000);
  OK(curandGenerateLogNormal(generator, floats, 4, 0, 1));
  show("log-normal", floats, 4);
  OK(curandDestroyGenerator(generator));

  std::vector<float> on_host(9);
  OK(curandCreateGeneratorHost(&generator, type));
  OK(curandGenerateUniform(generator, on_host.data(), on_host.size()));
  show_hash("on the host", to_device(on_host), on_host.size());
  OK(curandDestroyGenerator(generator));
}

void refusals() {
  float* a = numbers<float>(96, 1);
  cufftHandle plan;
  SHOW_STATUS(cufftPlan1d(&plan, 0, CUFFT_C2C, 1));
  SHOW_STATUS(cufftPlan1d(&plan, 4, CUFFT_C2C, 0));
  SHOW_STATUS(cufftPlan1d(&plan, 4, cufftType(1), 1));
  OK(cufftPlan1d(&plan, 4, CUFFT_R2C, 1));
  SHOW_STATUS(cufftExecC2C(plan, pairs(a), pairs(a), CUFFT_FORWARD));
  SHOW_STATUS(cufftExecR2C(plan, a + 1, pairs(a + 16)));
  OK(cufftDestroy(plan));
  SHOW_STATUS(cufftExecR2C(plan, a, pairs(a)));

  // A generator on the host needs no GPU, so NVIDIA's library gave these answers with none.
  curandGenerator_t generator;
  float host[4];
  assert(curandCreateGeneratorHost(&generator, curandRngType_t(7)) == CURAND_STATUS_TYPE_ERROR);
  OK(curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  assert(curandGenerateNormal(generator, host, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  assert(curandSetGeneratorOrdering(generator, CURAND_ORDERING_QUASI_DEFAULT) == CURAND_STATUS_OUT_OF_RANGE);
}

int main(int count, char**) {
  count > 1 ? refusals() : (transforms(), draws(CURAND_RNG_PSEUDO_DEFAULT), draws(CURAND_RNG_PSEUDO_PHILOX4_32_10));
}
