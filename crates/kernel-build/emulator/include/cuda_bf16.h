// bfloat16, as CUDA 12 defines it.
#pragma once

#include "cuda_fp16.h"

#define CUDA100_FORMAT bf16
#define CUDA100_HALF __nv_bfloat16
#define CUDA100_HALF2 __nv_bfloat162
#define CUDA100_HALF_RAW __nv_bfloat16_raw
#define CUDA100_HALF2_RAW __nv_bfloat162_raw
#define CUDA100_NAMED(before, after) before##bfloat16##after
#define CUDA100_HALF_DOUBLED __bfloat162bfloat162
#ifdef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define CUDA100_HALF_NO_CASTS
#endif
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define CUDA100_HALF_NO_OPERATORS
#endif
#ifdef __CUDA_NO_BFLOAT162_OPERATORS__
#define CUDA100_HALF2_NO_OPERATORS
#endif
#include "cuda100_half_types.h"
// This needs the types.
#include "cuda100_half_math.h"

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

CUDA100_ATOMIC(atomicAdd, __nv_bfloat162, __hadd2(old, a))
#if __CUDA_ARCH__ >= 700
CUDA100_ATOMIC(atomicAdd, __nv_bfloat16, __hadd(old, a))
#endif
