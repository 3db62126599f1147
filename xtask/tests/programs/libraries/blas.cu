// Each routine of cuBLAS, with gaps in its operands. blas.txt is its output on an H200.
#include <cublas_v2.h>

#include "show.h"

cublasHandle_t handle;
constexpr auto N = CUBLAS_OP_N, T = CUBLAS_OP_T;
constexpr auto kLower = CUBLAS_FILL_MODE_LOWER, kUpper = CUBLAS_FILL_MODE_UPPER;
const float two = 2, minus = -1, zero = 0;

// Runs a call on fresh `a`, `b` and `c`, and shows `c`.
#define TRY(Real, shown, name, ...)                                                       \
  {                                                                                       \
    Real *a = numbers<Real>(40, 1), *b = numbers<Real>(40, 2), *c = numbers<Real>(40, 3); \
    OK(cublas##name(handle, __VA_ARGS__));                                                \
    show(#name, c, shown);                                                                \
    cudaFree(a), cudaFree(b), cudaFree(c);                                                \
  }

void vectors() {
  const double half = 0.5;
  TRY(float, 8, Saxpy, 4, &two, a, -1, c, 2)
  TRY(double, 8, Daxpy, 7, &half, a, 3, c, 1)
  TRY(float, 8, Sscal, 3, &two, c, 3)
  TRY(float, 4, Sscal, 3, &two, c, -1)
  TRY(float, 8, Scopy, 4, a, 2, c, -2)
  TRY(float, 8, Sswap, 4, c, 1, c + 4, 1)
  TRY(float, 8, Srot, 4, c, 1, c + 4, 1, &two, &minus)

  float *x = numbers<float>(40, 1), dot, norm, sum;
  int most, least;
  OK(cublasSdot(handle, 9, x, 2, x + 1, -1, &dot));
  OK(cublasSnrm2(handle, 20, x, 2, &norm));
  OK(cublasSasum(handle, 40, x, 1, &sum));
  OK(cublasIsamax(handle, 40, x, 1, &most));
  OK(cublasIsamin(handle, 13, x + 1, 3, &least));
  printf("%g %.3f %g %d %d\n", dot, norm, sum, most, least);
  OK(cublasSdot(handle, 0, x, 1, x, 1, &dot));
  OK(cublasIsamax(handle, -1, x, 1, &most));
  printf("of nothing: %g %d\n", dot, most);

  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  TRY(double, 2, Ddot, 9, a, 1, b, 1, c)
  TRY(float, 4, Saxpy, 4, b + 1, a, 1, c, 1)
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
}

void matrices() {
  for (auto trans : {N, T}) {
    TRY(float, 6, Sgemv, trans, 3, 2, &two, a, 4, b, -2, &minus, c, 2)
    TRY(float, 12, Ssyrk, kUpper, trans, 3, 2, &two, a, 4, &minus, c, 4)
    TRY(float, 8, Sgeam, trans, T, 3, 2, &two, a, 4, &minus, b, 3, c, 4)
  }
  TRY(float, 3, Sgemv, N, 3, 0, &two, a, 4, b, 1, &two, c, 1)
  TRY(float, 8, Sger, 3, 2, &two, a, 2, b, 1, c, 4)
  TRY(float, 6, Sgeam, T, N, 3, 2, &two, a, 2, &zero, nullptr, 3, c, 3)
  for (auto fill : {kLower, kUpper}) {
    TRY(float, 12, Ssyr, fill, 3, &two, a, 1, c, 4)
    TRY(float, 3, Ssymv, fill, 3, &two, a, 4, b, 1, &minus, c, 1)
    TRY(float, 3, Strmv, fill, T, CUBLAS_DIAG_UNIT, 3, a, 4, c, 1)
    TRY(float, 3, Strsv, fill, N, CUBLAS_DIAG_UNIT, 3, a, 4, c, 1)
  }
  // Powers of two on the diagonal keep the quotients exact.
  float* square = to_device<float>({2, 3, -1, 9, 5, -1, 4, 9, -3, 2, 1, 9});
  for (auto side : {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT}) {
    TRY(float, 8, Ssymm, side, kLower, 3, 2, &two, a, 4, b, 3, &minus, c, 4)
    TRY(float, 8, Sdgmm, side, 3, 2, a, 4, b, 2, c, 4)
    TRY(float, 8, Strmm, side, kUpper, T, CUBLAS_DIAG_NON_UNIT, 3, 2, &two, a, 4, b, 3, c, 4)
    for (auto trans : {N, T})
      TRY(float, 8, Strsm, side, kLower, trans, CUBLAS_DIAG_NON_UNIT, 3, 2, &two, square, 4, c, 4)
  }
}

void products() {
  const double three = 3;
  const __half half_two = 2.0f;
  for (auto first : {N, T}) {
    for (auto second : {N, T}) TRY(float, 8, Sgemm, first, second, 3, 2, 4, &two, a, 5, b, 6, &minus, c, 4)
  }
  TRY(float, 6, Sgemm, N, N, 3, 2, 0, &two, a, 3, b, 1, &two, c, 3)
  TRY(double, 8, Dgemm, N, T, 3, 2, 4, &three, a, 5, b, 6, &three, c, 4)
  TRY(__half, 8, Hgemm, N, N, 3, 2, 4, &half_two, a, 5, b, 6, &half_two, c, 4)
  TRY(float, 14, SgemmStridedBatched, N, N, 2, 2, 3, &two, a, 2, 7, b, 3, 0, &zero, c, 2, 5, 3)
  TRY(float, 9, SgemmBatched, N, N, 2, 2, 3, &two, to_device<float*>({a + 8, a}), 2, to_device<float*>({b, b + 4}), 3,
      &minus, to_device<float*>({c + 4, c}), 2, 2)
  __half* halves = numbers<__half>(40, 4);
  TRY(float, 6, GemmEx, N, T, 3, 2, 4, &two, halves, CUDA_R_16F, 3, halves, CUDA_R_16F, 4, &minus, c, CUDA_R_32F, 3,
      CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT)
  TRY(__half, 8, GemmStridedBatchedEx, N, N, 2, 2, 3, &two, a, CUDA_R_16F, 2, 6, b, CUDA_R_16F, 3, 6, &zero, c,
      CUDA_R_16F, 2, 4, 2, CUDA_R_32F, CUBLAS_GEMM_DEFAULT_TENSOR_OP)
}

void copies_and_graphs() {
  float host[8] = {1, 2, 3, 4, 5, 6, 7, 8}, *x = numbers<float>(12, 1);
  OK(cublasSetMatrix(2, 2, sizeof(float), host, 4, x, 3));
  OK(cublasSetVector(3, sizeof(float), host, 1, x + 6, 2));
  OK(cublasGetVector(4, sizeof(float), x + 1, 3, host, 2));
  show("copies", to_device(std::vector<float>(host, host + 8)), 8);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  OK(cudaStreamCreate(&stream));
  OK(cublasSetStream(handle, stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cublasSscal(handle, 4, &two, x, 1));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
  for (int i = 0; i < 3; ++i) OK(cudaGraphLaunch(runnable, stream));
  show("graph", x, 6);
}

void refusals() {
  float *a = numbers<float>(40, 1), *c = numbers<float>(40, 2), host[4] = {};
  SHOW_STATUS(cublasSgemm(handle, N, N, 3, 2, 4, &two, a, 2, a, 4, &zero, c, 3));
  SHOW_STATUS(cublasSgemm(handle, N, N, -1, 2, 4, &two, a, 3, a, 4, &zero, c, 3));
  SHOW_STATUS(cublasSgemm(handle, N, N, 3, 2, 4, nullptr, a, 3, a, 4, &zero, c, 3));
  SHOW_STATUS(cublasSgeam(handle, T, N, 2, 2, &two, c, 2, &zero, a, 2, c, 2));
  SHOW_STATUS(cublasSscal(nullptr, 4, &two, c, 1));
  SHOW_STATUS(cublasSetVector(4, sizeof(float), host, 0, c, 1));
  SHOW_STATUS(cublasGemmEx(handle, N, N, 2, 2, 2, &two, a, CUDA_R_32F, 2, a, CUDA_R_16F, 2, &zero, c, CUDA_R_32F, 2,
                           CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  OK(cublasSetVector(4, sizeof(float), a, 1, c, 1));
  assert(cublasGetVector(4, sizeof(float), host, 1, c, 1) == CUBLAS_STATUS_MAPPING_ERROR);
  SHOW_STATUS(cudaGetLastError());
  for (int value : {0, 1, 3, 7, 8, 11, 13, 14, 15, 16}) {
    printf("%s: %s\n", cublasGetStatusName(cublasStatus_t(value)), cublasGetStatusString(cublasStatus_t(value)));
  }
}

int main(int count, char**) {
  OK(cublasCreate(&handle));
  count > 1 ? refusals() : (vectors(), matrices(), products(), copies_and_graphs());
  OK(cublasDestroy(handle));
}
