// Arithmetic and conversions in a named rounding: to the nearest (_rn), toward zero (_rz), down (_rd) or up (_ru).
#pragma once

#include "cuda100_directed.h"
#include "cuda100_libc.h"

#define CUDA100_DEFINE_NEAREST(Result, name, parameters, operation) \
  inline Result name##_rn parameters { return operation; }
CUDA100_ROUNDED_OPERATIONS(CUDA100_DEFINE_NEAREST)

inline float __frsqrt_rn(float x) { return 1 / sqrt(1.0 * x); }
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }

#define CUDA100_TO_WHOLE(name, From, To, whole, ...)   \
  template <class Int = To>                            \
  Int name(From x) {                                   \
    return cuda100::saturate<Int>(whole, __VA_ARGS__); \
  }
// The last three are the integer's limits, and what NaN gives.
#define CUDA100_ROUNDINGS(name, From, To, ...)                           \
  CUDA100_TO_WHOLE(name##_rn, From, To, __builtin_rint(x), __VA_ARGS__)  \
  CUDA100_TO_WHOLE(name##_rz, From, To, __builtin_trunc(x), __VA_ARGS__) \
  CUDA100_TO_WHOLE(name##_rd, From, To, __builtin_floor(x), __VA_ARGS__) \
  CUDA100_TO_WHOLE(name##_ru, From, To, __builtin_ceil(x), __VA_ARGS__)
CUDA100_ROUNDINGS(__float2int, float, int, INT_MIN, INT_MAX, 0)
CUDA100_ROUNDINGS(__float2uint, float, unsigned, 0, UINT_MAX, 0)
CUDA100_ROUNDINGS(__float2ll, float, long long, LLONG_MIN, LLONG_MAX, LLONG_MIN)
CUDA100_ROUNDINGS(__float2ull, float, unsigned long long, 0, ULLONG_MAX, 1ull << 63)
CUDA100_ROUNDINGS(__double2int, double, int, INT_MIN, INT_MAX, INT_MIN)
CUDA100_ROUNDINGS(__double2uint, double, unsigned, 0, UINT_MAX, 1u << 31)
CUDA100_ROUNDINGS(__double2ll, double, long long, LLONG_MIN, LLONG_MAX, LLONG_MIN)
CUDA100_ROUNDINGS(__double2ull, double, unsigned long long, 0, ULLONG_MAX, 1ull << 63)
