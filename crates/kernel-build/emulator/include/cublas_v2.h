// The types that the signatures of host code may name. The emulator has none of cuBLAS's functions.
#pragma once

#include "cuda100_toolkit.h"

using cublasHandle_t = struct cublasContext*;
enum cublasStatus_t { CUBLAS_STATUS_SUCCESS };
