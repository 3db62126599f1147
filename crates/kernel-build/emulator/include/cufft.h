// The part of cuFFT that the `runtime` crate answers, with the names and values of CUDA 12.9's.
#pragma once

#include "cuComplex.h"
#include "cuda100_toolkit.h"
#include "library_types.h"

// NVIDIA's helpers look for this.
#define _CUFFT_H_

#define CUFFT_FORWARD -1
#define CUFFT_INVERSE 1

enum cufftResult_t {
  CUFFT_SUCCESS,
  CUFFT_INVALID_PLAN,
  CUFFT_ALLOC_FAILED,
  CUFFT_INVALID_TYPE,
  CUFFT_INVALID_VALUE,
  CUFFT_INTERNAL_ERROR,
  CUFFT_EXEC_FAILED,
  CUFFT_SETUP_FAILED,
  CUFFT_INVALID_SIZE,
  CUFFT_UNALIGNED_DATA,
  CUFFT_INCOMPLETE_PARAMETER_LIST,
  CUFFT_INVALID_DEVICE,
  CUFFT_PARSE_ERROR,
  CUFFT_NO_WORKSPACE,
  CUFFT_NOT_IMPLEMENTED,
  CUFFT_LICENSE_ERROR,
  CUFFT_NOT_SUPPORTED,
};
enum cufftType_t {
  CUFFT_C2C = 0x29,
  CUFFT_R2C = 0x2a,
  CUFFT_C2R = 0x2c,
  CUFFT_Z2Z = 0x69,
  CUFFT_D2Z = 0x6a,
  CUFFT_Z2D = 0x6c
};
using cufftResult = cufftResult_t;
using cufftType = cufftType_t;
using cufftHandle = int;
using cufftReal = float;
using cufftDoubleReal = double;
using cufftComplex = cuComplex;
using cufftDoubleComplex = cuDoubleComplex;

namespace cuda100 {

// Mirrors `GivenLayout` in the runtime crate.
struct FftLayout {
  const int* embed;
  int stride, distance;
};

}  // namespace cuda100

extern "C" {
cufftResult cufftCreate(cufftHandle* plan);
cufftResult cufftDestroy(cufftHandle plan);
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream);
cufftResult cuda100FftPlan(cufftHandle plan, int rank, const int* n, const cuda100::FftLayout* layouts, cufftType type,
                           int batch);
cufftResult cuda100FftRun(cufftHandle plan, cufftType type, void* idata, void* odata, int direction);
}

// The emulator needs no work area.
inline cufftResult cufftMakePlanMany(cufftHandle plan, int rank, int* n, int* inembed, int istride, int idist,
                                     int* onembed, int ostride, int odist, cufftType type, int batch,
                                     size_t* workSize) {
  const cuda100::FftLayout layouts[] = {{inembed, istride, idist}, {onembed, ostride, odist}};
  if (workSize) *workSize = 0;
  return cuda100FftPlan(plan, rank, n, layouts, type, batch);
}

inline cufftResult cufftMakePlan1d(cufftHandle plan, int nx, cufftType type, int batch, size_t* workSize) {
  return cufftMakePlanMany(plan, 1, &nx, nullptr, 0, 0, nullptr, 0, 0, type, batch, workSize);
}

inline cufftResult cufftMakePlan2d(cufftHandle plan, int nx, int ny, cufftType type, size_t* workSize) {
  int n[] = {nx, ny};
  return cufftMakePlanMany(plan, 2, n, nullptr, 0, 0, nullptr, 0, 0, type, 1, workSize);
}

inline cufftResult cufftMakePlan3d(cufftHandle plan, int nx, int ny, int nz, cufftType type, size_t* workSize) {
  int n[] = {nx, ny, nz};
  return cufftMakePlanMany(plan, 3, n, nullptr, 0, 0, nullptr, 0, 0, type, 1, workSize);
}

#define CUDA100_FFT_PLAN(suffix, parameters, ...)                                  \
  inline cufftResult cufftPlan##suffix parameters {                                \
    const cufftResult created = cufftCreate(plan);                                 \
    return created ? created : cufftMakePlan##suffix(*plan, __VA_ARGS__, nullptr); \
  }
CUDA100_FFT_PLAN(1d, (cufftHandle * plan, int nx, cufftType type, int batch), nx, type, batch)
CUDA100_FFT_PLAN(2d, (cufftHandle * plan, int nx, int ny, cufftType type), nx, ny, type)
CUDA100_FFT_PLAN(3d, (cufftHandle * plan, int nx, int ny, int nz, cufftType type), nx, ny, nz, type)
CUDA100_FFT_PLAN(Many,
                 (cufftHandle * plan, int rank, int* n, int* inembed, int istride, int idist, int* onembed, int ostride,
                  int odist, cufftType type, int batch),
                 rank, n, inembed, istride, idist, onembed, ostride, odist, type, batch)

#define CUDA100_FFT_TRANSFORMS(R, C, Real, Complex)                                                        \
  inline cufftResult cufftExec##C##2##C(cufftHandle plan, Complex* idata, Complex* odata, int direction) { \
    return cuda100FftRun(plan, CUFFT_##C##2##C, idata, odata, direction);                                  \
  }                                                                                                        \
  inline cufftResult cufftExec##R##2##C(cufftHandle plan, Real* idata, Complex* odata) {                   \
    return cuda100FftRun(plan, CUFFT_##R##2##C, idata, odata, CUFFT_FORWARD);                              \
  }                                                                                                        \
  inline cufftResult cufftExec##C##2##R(cufftHandle plan, Complex* idata, Real* odata) {                   \
    return cuda100FftRun(plan, CUFFT_##C##2##R, idata, odata, CUFFT_INVERSE);                              \
  }
CUDA100_FFT_TRANSFORMS(R, C, cufftReal, cufftComplex)
CUDA100_FFT_TRANSFORMS(D, Z, cufftDoubleReal, cufftDoubleComplex)
