// The 8-bit floats E4M3 and E5M2. They are for storage: a kernel converts them, and computes in something wider.
#pragma once

#include "cuda_bf16.h"

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

#define CUDA100_TO_FP8(name, From, value)                                                             \
  inline __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(From x, __nv_saturation_t saturation,            \
                                                     __nv_fp8_interpretation_t kind) {                \
    return cuda100::below_half::round_to_fp8(value, kind == __NV_E5M2, saturation == __NV_SATFINITE); \
  }
CUDA100_TO_FP8(double, double, x)
CUDA100_TO_FP8(float, float, x)
CUDA100_TO_FP8(halfraw, __half_raw, __half2float(x))
CUDA100_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __bfloat162float(x))

inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t kind) {
  return __ushort_as_half(cuda100::below_half::fp8_to_half(x, kind == __NV_E5M2));
}

#define CUDA100_FP8(Name, kind)                                                                  \
  struct Name {                                                                                  \
    __nv_fp8_storage_t __x;                                                                      \
    Name() = default;                                                                            \
    template <class T, class = decltype(T() % 1)>                                                \
    explicit Name(T x) : Name(static_cast<double>(x)) {}                                         \
    explicit Name(double x) : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, kind)) {}            \
    explicit Name(__half x) : Name(__half2float(x)) {}                                           \
    explicit Name(__nv_bfloat16 x) : Name(__bfloat162float(x)) {}                                \
    explicit operator __half() const { return __nv_cvt_fp8_to_halfraw(__x, kind); }              \
    explicit operator float() const { return __half2float(__nv_cvt_fp8_to_halfraw(__x, kind)); } \
    explicit operator double() const { return operator float(); }                                \
    explicit operator __nv_bfloat16() const { return __float2bfloat16(operator float()); }       \
  };
CUDA100_FP8(__nv_fp8_e4m3, __NV_E4M3)
CUDA100_FP8(__nv_fp8_e5m2, __NV_E5M2)
