// One mistake with a library in each function, as in ../mistakes.cu.
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>

#include <cstring>

#include "show.h"

cublasHandle_t handle;
const float one = 1, zero = 0;
float host[16], *a, *c, *fresh;

// clang-format off
void host_matrix() {
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, host, 4, a, 4, &zero, c, 4);  // host-pointer
}
void leading_dimension_too_long() {
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 8, &one, a, 8, a, 8, &zero, c, 2);  // out-of-bounds
}
void leading_dimension_too_short() {
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 8, 2, 2, &one, a, 2, a, 2, &zero, c, 8);  // bad-call
}
void adds_to_fresh_memory() {
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, a, 4, a, 4, &zero, fresh, 4);
  cudaMalloc(&fresh, sizeof host);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, a, 4, a, 4, &one, fresh, 4);  // uninitialized
}
void multiplies_in_place() {
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, a, 4, c, 4, &zero, c, 4);  // race
}
void host_list_of_matrices() {
  cublasSgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, &a, 4, &a, 4, &zero, &c, 4, 1);  // host-pointer
}
void result_on_the_device() {
  cublasSdot(handle, 16, a, 1, a, 1, c);  // device-pointer
}
void freed_vector() {
  cudaFree(a);
  cublasScopy(handle, 16, a, 1, c, 1);  // use-after-free
}
void reads_too_early() {
  cudaMallocManaged(&c, sizeof host);
  cublasScopy(handle, 16, a, 1, c, 1);
  host[0] = c[0];  // missing-synchronize
}
void two_streams() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cublasSscal(handle, 16, &one, a, 1);
  cublasSetStream(handle, stream);
  cublasScopy(handle, 16, a, 1, c, 1);  // stream-race
}
void fetches_too_much() {
  cublasGetVector(16, sizeof(double), a, 1, host, 1);  // copy-size
}
void no_room_for_the_spectrum() {
  cufftHandle plan;
  cufftPlan1d(&plan, 16, CUFFT_R2C, 1);
  cufftExecR2C(plan, a, (cufftComplex*)c);  // out-of-bounds
}
void draws_into_the_host() {
  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  curandGenerateUniform(generator, host, 16);  // host-pointer
}
// clang-format on

int main(int, char** words) {
  cublasCreate(&handle);
  a = numbers<float>(16, 1), c = numbers<float>(16, 2);
  cudaMalloc(&fresh, sizeof host);
#define CASE(name) \
  if (!strcmp(words[1], #name)) return name(), host[0];
#include "cases.h"
  return 4;
}
