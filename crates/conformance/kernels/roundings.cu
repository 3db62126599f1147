// Arithmetic and conversions in each of the four roundings. roundings.tsv holds a digest of what a GPU gave.
#include "operands.cuh"

#define ROUNDED(name, function, ...)                     \
  RESULT(name, t % 4 == 0   ? function##_rn(__VA_ARGS__) \
               : t % 4 == 1 ? function##_rz(__VA_ARGS__) \
               : t % 4 == 2 ? function##_rd(__VA_ARGS__) \
                            : function##_ru(__VA_ARGS__))

__device__ double first(Operands o) { return awkward(o.a, o.b); }
__device__ double second(Operands o) { return awkward(o.c, o.a); }
// Of any length, and sometimes 0.
__device__ unsigned long long wide(Operands o) { return (1ull * o.a << 32 | o.b) >> (o.c & 64 ? o.c % 64 : 0); }

ROUNDED(float_add, __fadd, o.x, o.y)
ROUNDED(double_add, __dadd, first(o), second(o))
ROUNDED(float_sub, __fsub, o.x, o.y)
ROUNDED(double_sub, __dsub, first(o), second(o))
ROUNDED(float_mul, __fmul, o.x, o.y)
ROUNDED(double_mul, __dmul, first(o), second(o))
ROUNDED(float_div, __fdiv, o.x, o.y)
ROUNDED(double_div, __ddiv, first(o), second(o))
ROUNDED(float_rcp, __frcp, o.x)
ROUNDED(double_rcp, __drcp, first(o))
ROUNDED(float_sqrt, __fsqrt, o.x)
ROUNDED(double_sqrt, __dsqrt, first(o))
ROUNDED(float_fma, __fmaf, o.x, o.y, awkward(o.c))
ROUNDED(float_fma_ieee, __fmaf_ieee, o.x, o.y, awkward(o.c))
ROUNDED(double_fma, __fma, first(o), second(o), awkward(o.b, o.c))
ROUNDED(float_cancellation, __fsub, o.x, awkward(o.a ^ (o.b & 16)))
ROUNDED(float_as_int, __float2int, o.x)
ROUNDED(float_as_uint, __float2uint, o.x)
ROUNDED(float_as_ll, __float2ll, o.x)
ROUNDED(float_as_ull, __float2ull, o.x)
ROUNDED(double_as_int, __double2int, first(o))
ROUNDED(double_as_uint, __double2uint, first(o))
ROUNDED(double_as_ll, __double2ll, first(o))
ROUNDED(double_as_ull, __double2ull, first(o))
ROUNDED(int_as_float, __int2float, o.a)
ROUNDED(uint_as_float, __uint2float, o.a)
ROUNDED(ll_as_float, __ll2float, wide(o))
ROUNDED(ull_as_float, __ull2float, wide(o))
ROUNDED(double_as_float, __double2float, first(o))
ROUNDED(ll_as_double, __ll2double, wide(o))
ROUNDED(ull_as_double, __ull2double, wide(o))
RESULT(words_as_double, joined(__int2double_rn(o.a), __uint2double_rn(o.b)))
RESULT(halves_of_double, joined(__double2hiint(__hiloint2double(o.a, o.b)), __double2loint(1.0 / o.c)))
RESULT(float_rsqrt, __frsqrt_rn(o.x))
RESULT(float_min_max, joined(min(o.x, o.y), max(o.x, o.y), fmin(o.x, o.y), fmax(o.x, o.y)))
RESULT(double_min_max, joined(min(1.0 * o.x, 1.0 * o.y), max(1.0 * o.x, o.y), fmin(1.0 * o.x, 1.0 * o.y)))
// Out of range, the llrintf of sm_53 gives nothing meaningful.
RESULT(rounded_to_long_long, joined(llrintf(fabsf(o.x) < 9e18f ? o.x : 0), llrint(first(o))))
RESULT(rounded_away_to_long_long, joined(llroundf(o.x), llround(first(o))))
RESULT(rounded_to_long, joined(lrintf(o.x), lrint(first(o)), lroundf(o.y), lround(second(o))))
RESULT(exponent_of, joined(ilogbf(o.x), ilogb(first(o))))

// These write through a pointer, and the emulator must see it.
template <class T, class Split>
__device__ unsigned long long split(Split into) {
  __shared__ T parts[256];
  const auto rest = into(&parts[threadIdx.x]);
  return joined(rest, parts[threadIdx.x]);
}
RESULT(split_exponent, split<int>([=](int* at) { return frexpf(o.x, at); }))
RESULT(split_whole_part, split<double>([=](double* at) { return modf(first(o), at); }))
RESULT(split_quotient, split<int>([=](int* at) { return remquof(o.a % 50, 7.5f, at); }))
