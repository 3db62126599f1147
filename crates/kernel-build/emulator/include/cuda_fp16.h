// Half precision, as CUDA 12 defines it.
#pragma once

#include "cuda100_half_common.h"

#define CUDA100_FORMAT fp16
#define CUDA100_HALF __half
#define CUDA100_HALF2 __half2
#define CUDA100_HALF_RAW __half_raw
#define CUDA100_HALF2_RAW __half2_raw
#define CUDA100_NAMED(before, after) before##half##after
#define CUDA100_HALF_DOUBLED __half2half2
#ifdef __CUDA_NO_HALF_CONVERSIONS__
#define CUDA100_HALF_NO_CASTS
#endif
#ifdef __CUDA_NO_HALF_OPERATORS__
#define CUDA100_HALF_NO_OPERATORS
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define CUDA100_HALF2_NO_OPERATORS
#endif
#include "cuda100_half_types.h"
// This needs the types.
#include "cuda100_half_math.h"

#ifndef CUDA_NO_HALF
using half = __half;
using half2 = __half2;
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#if __CUDA_ARCH__ >= 600
CUDA100_ATOMIC(atomicAdd, __half2, __hadd2(old, a))
#endif
#if __CUDA_ARCH__ >= 700
CUDA100_ATOMIC(atomicAdd, __half, __hadd(old, a))
#endif
