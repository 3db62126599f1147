// What cuda_runtime.h and the toolkit's other basic headers give a file that is plain C++.
#pragma once

#include "cuda100_api.h"

#ifndef __CUDACC__
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif
