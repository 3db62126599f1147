// bfloat16 and the 8-bit floats.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include "operands.cuh"

using Bfloat = __nv_bfloat16;

__device__ unsigned raw(Bfloat x) { return __hisnan(x) ? 1 : __bfloat16_as_ushort(x); }
__device__ unsigned raw(__nv_bfloat162 x) { return raw(x.x) << 16 | raw(x.y); }
__device__ Bfloat any(unsigned word) { return __float2bfloat16(awkward(word)); }
// Close enough to each other for sums to round and to tie.
__device__ Bfloat near_one(unsigned word) { return __ushort_as_bfloat16((word & 0x83ff) | 0x3c00); }
__device__ __nv_bfloat162 pair(unsigned word) { return __halves2bfloat162(any(word), near_one(word >> 16)); }

RESULT(bfloat_from_floats, joined(raw(__float2bfloat16(o.x)), raw(__float2bfloat16_rz(o.x)),
                                  raw(__float2bfloat16_rd(o.x)), raw(__float2bfloat16_ru(o.x)),
                                  raw(__double2bfloat16(awkward(o.a, o.b))), raw(__floats2bfloat162_rn(o.x, o.y))))
RESULT(bfloat_from_integers,
       joined(raw(__int2bfloat16_rn(o.a)), raw(__uint2bfloat16_rz(o.a)), raw(__short2bfloat16_rd(o.a)),
              raw(__ll2bfloat16_ru((1ll * int(o.a) >> 24) * (1ll << 55) + o.b % 3)),
              raw(__ull2bfloat16_rn((1ull * (o.a >> 23) << 55) + o.b % 2))))
RESULT(bfloat_to_numbers, joined(__bfloat162float(any(o.a)), __bfloat162int_rn(any(o.a)), __bfloat162uint_rz(any(o.a)),
                                 __bfloat162ll_rd(any(o.a)), __high2float(pair(o.b))))
RESULT(bfloat_arithmetic, joined(raw(__hadd2(pair(o.a), pair(o.b))), raw(__hsub2(pair(o.a), pair(o.c))),
                                 raw(__hmul2(pair(o.b), pair(o.c))), raw(-any(o.a)), raw(__habs(any(o.a))),
                                 raw(__hmax(any(o.a), any(o.b)))))
RESULT(bfloat_fused,
       joined(raw(__hfma2(pair(o.a), pair(o.b), pair(o.c))), raw(__hfma(near_one(o.a), near_one(o.b), any(o.c)))))
RESULT(bfloat_quotient, raw(near_one(o.a) / near_one(o.b)))
RESULT(bfloat_comparisons, joined(any(o.a) < any(o.b), any(o.a) != any(o.b), __hisinf(any(o.a)),
                                  raw(__hgeu2(pair(o.a), pair(o.b))), raw(__shfl_xor_sync(kAll, pair(o.a), 3))))

__device__ unsigned narrowed(float x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
  const unsigned byte = __nv_cvt_float_to_fp8(x, saturation, kind);
  return __hisnan(__half(__nv_cvt_fp8_to_halfraw(byte, kind))) ? 0x7f : byte;
}
__device__ float in_range(unsigned word) { return __uint_as_float((word & 0x8ffc0000) + (112u << 23)); }
template <class Fp8>
__device__ float widened(unsigned word) {
  Fp8 x;
  x.__x = word;
  return float(x);
}

RESULT(fp8_from_floats, joined(__nv_fp8_e4m3(o.x).__x, __nv_fp8_e5m2(o.x).__x, __nv_fp8_e4m3(in_range(o.c)).__x,
                               __nv_fp8_e5m2(in_range(o.c)).__x, narrowed(in_range(o.c), __NV_NOSAT, __NV_E4M3),
                               narrowed(in_range(o.c), __NV_NOSAT, __NV_E5M2)))
RESULT(fp8_to_floats, joined(widened<__nv_fp8_e4m3>(o.a), widened<__nv_fp8_e5m2>(o.a)))
