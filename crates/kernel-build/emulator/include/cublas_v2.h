// The part of cuBLAS that the `runtime` crate answers, with the names and values of cuBLAS 12.9.
#pragma once

#include "cuComplex.h"
#include "cuda100_toolkit.h"
#include "cuda_fp16.h"
#include "library_types.h"

// NVIDIA's helpers look for this.
#define CUBLAS_API_H_

#define CUDA100_BLAS_STATUSES(X)                                                                             \
  X(CUBLAS_STATUS_SUCCESS, 0, "success")                                                                     \
  X(CUBLAS_STATUS_NOT_INITIALIZED, 1, "the library was not initialized")                                     \
  X(CUBLAS_STATUS_ALLOC_FAILED, 3, "the resource allocation failed")                                         \
  X(CUBLAS_STATUS_INVALID_VALUE, 7, "an unsupported value or parameter was passed to the function")          \
  X(CUBLAS_STATUS_ARCH_MISMATCH, 8, "the function requires an architectural feature absent from the device") \
  X(CUBLAS_STATUS_MAPPING_ERROR, 11, "an access to GPU memory space failed")                                 \
  X(CUBLAS_STATUS_EXECUTION_FAILED, 13, "the function failed to launch on the GPU")                          \
  X(CUBLAS_STATUS_INTERNAL_ERROR, 14, "an internal operation failed")                                        \
  X(CUBLAS_STATUS_NOT_SUPPORTED, 15, "the requested functionality is not supported")                         \
  X(CUBLAS_STATUS_LICENSE_ERROR, 16, "the license check failed")

#define CUDA100_BLAS_STATUS(name, value, text) name = value,
enum cublasStatus_t { CUDA100_BLAS_STATUSES(CUDA100_BLAS_STATUS) };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER };
enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT };
enum cublasSideMode_t { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH };
enum cublasGemmAlgo_t {
  CUBLAS_GEMM_DFALT = -1,
  CUBLAS_GEMM_DEFAULT = -1,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
};
enum cublasComputeType_t {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_16F_PEDANTIC = 65,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC = 69,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_64F_PEDANTIC = 71,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF = 75,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
};
using cublasHandle_t = struct cublasContext*;

namespace cuda100 {

// CUDA 10.2 gives the precision of a product's arithmetic as a data type, and later releases take that too.
struct ComputeType {
  int value;
  ComputeType(cublasComputeType_t type) : value(type) {}
  ComputeType(cudaDataType type) : value(type) {}
};

}  // namespace cuda100

#define CUDA100_BLAS(name, ...) extern "C" cublasStatus_t cublas##name(cublasHandle_t handle, __VA_ARGS__);

extern "C" cublasStatus_t cublasCreate(cublasHandle_t* handle);
extern "C" cublasStatus_t cublasDestroy(cublasHandle_t handle);
CUDA100_BLAS(SetStream, cudaStream_t stream)
CUDA100_BLAS(GetStream, cudaStream_t* stream)
CUDA100_BLAS(SetPointerMode, cublasPointerMode_t mode)
CUDA100_BLAS(GetPointerMode, cublasPointerMode_t* mode)
CUDA100_BLAS(SetMathMode, cublasMath_t mode)
CUDA100_BLAS(GetMathMode, cublasMath_t* mode)

// clang-format off
#define CUDA100_BLAS_TRIANGLE cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag
#define CUDA100_BLAS_ROUTINES(S, s, T)                                                                                \
  CUDA100_BLAS(S##axpy, int n, const T* alpha, const T* x, int incx, T* y, int incy)                                  \
  CUDA100_BLAS(S##scal, int n, const T* alpha, T* x, int incx)                                                        \
  CUDA100_BLAS(S##copy, int n, const T* x, int incx, T* y, int incy)                                                  \
  CUDA100_BLAS(S##swap, int n, T* x, int incx, T* y, int incy)                                                        \
  CUDA100_BLAS(S##rot, int n, T* x, int incx, T* y, int incy, const T* cosine, const T* sine)                         \
  CUDA100_BLAS(S##dot, int n, const T* x, int incx, const T* y, int incy, T* result)                                  \
  CUDA100_BLAS(S##nrm2, int n, const T* x, int incx, T* result)                                                       \
  CUDA100_BLAS(S##asum, int n, const T* x, int incx, T* result)                                                       \
  CUDA100_BLAS(I##s##amax, int n, const T* x, int incx, int* result)                                                  \
  CUDA100_BLAS(I##s##amin, int n, const T* x, int incx, int* result)                                                  \
  CUDA100_BLAS(S##gemv, cublasOperation_t trans, int m, int n, const T* alpha, const T* A, int lda, const T* x,       \
               int incx, const T* beta, T* y, int incy)                                                               \
  CUDA100_BLAS(S##ger, int m, int n, const T* alpha, const T* x, int incx, const T* y, int incy, T* A, int lda)       \
  CUDA100_BLAS(S##syr, cublasFillMode_t uplo, int n, const T* alpha, const T* x, int incx, T* A, int lda)             \
  CUDA100_BLAS(S##symv, cublasFillMode_t uplo, int n, const T* alpha, const T* A, int lda, const T* x, int incx,      \
               const T* beta, T* y, int incy)                                                                         \
  CUDA100_BLAS(S##trmv, CUDA100_BLAS_TRIANGLE, int n, const T* A, int lda, T* x, int incx)                            \
  CUDA100_BLAS(S##trsv, CUDA100_BLAS_TRIANGLE, int n, const T* A, int lda, T* x, int incx)                            \
  CUDA100_BLAS(S##symm, cublasSideMode_t side, cublasFillMode_t uplo, int m, int n, const T* alpha, const T* A,       \
               int lda, const T* B, int ldb, const T* beta, T* C, int ldc)                                            \
  CUDA100_BLAS(S##syrk, cublasFillMode_t uplo, cublasOperation_t trans, int n, int k, const T* alpha, const T* A,     \
               int lda, const T* beta, T* C, int ldc)                                                                 \
  CUDA100_BLAS(S##trmm, cublasSideMode_t side, CUDA100_BLAS_TRIANGLE, int m, int n, const T* alpha, const T* A,       \
               int lda, const T* B, int ldb, T* C, int ldc)                                                           \
  CUDA100_BLAS(S##trsm, cublasSideMode_t side, CUDA100_BLAS_TRIANGLE, int m, int n, const T* alpha, const T* A,       \
               int lda, T* B, int ldb)                                                                                \
  CUDA100_BLAS(S##geam, cublasOperation_t transa, cublasOperation_t transb, int m, int n, const T* alpha, const T* A, \
               int lda, const T* beta, const T* B, int ldb, T* C, int ldc)                                            \
  CUDA100_BLAS(S##dgmm, cublasSideMode_t mode, int m, int n, const T* A, int lda, const T* x, int incx, T* C, int ldc)
CUDA100_BLAS_ROUTINES(S, s, float)
CUDA100_BLAS_ROUTINES(D, d, double)

#define CUDA100_BLAS_PRODUCT cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k
#define CUDA100_BLAS_PRODUCTS(S, T)                                                                                   \
  CUDA100_BLAS(S##gemm, CUDA100_BLAS_PRODUCT, const T* alpha, const T* A, int lda, const T* B, int ldb,               \
               const T* beta, T* C, int ldc)                                                                          \
  CUDA100_BLAS(S##gemmBatched, CUDA100_BLAS_PRODUCT, const T* alpha, const T* const Aarray[], int lda,                \
               const T* const Barray[], int ldb, const T* beta, T* const Carray[], int ldc, int batchCount)           \
  CUDA100_BLAS(S##gemmStridedBatched, CUDA100_BLAS_PRODUCT, const T* alpha, const T* A, int lda, long long strideA,   \
               const T* B, int ldb, long long strideB, const T* beta, T* C, int ldc, long long strideC, int batchCount)
CUDA100_BLAS_PRODUCTS(S, float)
CUDA100_BLAS_PRODUCTS(D, double)
CUDA100_BLAS_PRODUCTS(H, __half)
// clang-format on

CUDA100_BLAS(GemmEx, CUDA100_BLAS_PRODUCT, const void* alpha, const void* A, cudaDataType Atype, int lda, const void* B,
             cudaDataType Btype, int ldb, const void* beta, void* C, cudaDataType Ctype, int ldc,
             cuda100::ComputeType computeType, cublasGemmAlgo_t algo)
CUDA100_BLAS(GemmBatchedEx, CUDA100_BLAS_PRODUCT, const void* alpha, const void* const Aarray[], cudaDataType Atype,
             int lda, const void* const Barray[], cudaDataType Btype, int ldb, const void* beta, void* const Carray[],
             cudaDataType Ctype, int ldc, int batchCount, cuda100::ComputeType computeType, cublasGemmAlgo_t algo)
CUDA100_BLAS(GemmStridedBatchedEx, CUDA100_BLAS_PRODUCT, const void* alpha, const void* A, cudaDataType Atype, int lda,
             long long strideA, const void* B, cudaDataType Btype, int ldb, long long strideB, const void* beta,
             void* C, cudaDataType Ctype, int ldc, long long strideC, int batchCount, cuda100::ComputeType computeType,
             cublasGemmAlgo_t algo)

extern "C" cublasStatus_t cuda100BlasCopy(int rows, int cols, int elemSize, const void* from, int from_stride, void* to,
                                          int to_stride, cudaMemcpyKind direction, cudaStream_t stream, bool is_async);

// A vector is a matrix of one row.
#define CUDA100_BLAS_COPIES(Verb, direction)                                                                         \
  inline cublasStatus_t cublas##Verb##Matrix(int rows, int cols, int elemSize, const void* A, int lda, void* B,      \
                                             int ldb) {                                                              \
    return cuda100BlasCopy(rows, cols, elemSize, A, lda, B, ldb, direction, 0, false);                               \
  }                                                                                                                  \
  inline cublasStatus_t cublas##Verb##MatrixAsync(int rows, int cols, int elemSize, const void* A, int lda, void* B, \
                                                  int ldb, cudaStream_t stream) {                                    \
    return cuda100BlasCopy(rows, cols, elemSize, A, lda, B, ldb, direction, stream, true);                           \
  }                                                                                                                  \
  inline cublasStatus_t cublas##Verb##Vector(int n, int elemSize, const void* x, int incx, void* y, int incy) {      \
    return cublas##Verb##Matrix(1, n, elemSize, x, incx, y, incy);                                                   \
  }                                                                                                                  \
  inline cublasStatus_t cublas##Verb##VectorAsync(int n, int elemSize, const void* x, int incx, void* y, int incy,   \
                                                  cudaStream_t stream) {                                             \
    return cublas##Verb##MatrixAsync(1, n, elemSize, x, incx, y, incy, stream);                                      \
  }
CUDA100_BLAS_COPIES(Set, cudaMemcpyHostToDevice)
CUDA100_BLAS_COPIES(Get, cudaMemcpyDeviceToHost)

inline const char* cublasGetStatusName(cublasStatus_t status) {
#define CUDA100_BLAS_NAME(name, value, text) \
  if (status == value) return #name;
  CUDA100_BLAS_STATUSES(CUDA100_BLAS_NAME)
  return "<unknown>";
}

inline const char* cublasGetStatusString(cublasStatus_t status) {
#define CUDA100_BLAS_TEXT(name, value, text) \
  if (status == value) return text;
  CUDA100_BLAS_STATUSES(CUDA100_BLAS_TEXT)
  return "<unknown>";
}
