// Declares what CUDA 10.2's header of this name offers on sm_53, and nothing newer. Its NVRTC comes with no headers.
#pragma once

struct __align__(2) __half_raw {
  unsigned short x;
};

struct __align__(4) __half2_raw {
  unsigned short x, y;
};

#define CASTS(T)        \
  __device__ __half(T); \
  __device__ operator T() const;

struct __align__(2) __half {
  __half() = default;
  __device__ __half(double);
  __device__ __half(const __half_raw&);
  __device__ operator __half_raw() const;
  __device__ operator bool() const;
  CASTS(float)
  CASTS(short)
  CASTS(unsigned short)
  CASTS(int)
  CASTS(unsigned)
  CASTS(long long)
  CASTS(unsigned long long)

 protected:
  unsigned short __x;
};

// Its own copy constructor keeps it out of a plain union, as the real one's does.
struct __align__(4) __half2 {
  __half x, y;
  __half2() = default;
  __device__ __half2(const __half& low, const __half& high) : x(low), y(high) {}
  __device__ __half2(const __half2& other) : x(other.x), y(other.y) {}
  __device__ __half2(const __half2_raw&);
  __device__ operator __half2_raw() const;
};

typedef __half half;
typedef __half2 half2;

#define ROUNDINGS(To, name, From) __device__ To name##_rn(From), name##_rz(From), name##_rd(From), name##_ru(From);
#define INTEGER(name, T) ROUNDINGS(T, __half2##name, half) ROUNDINGS(half, __##name##2half, T)
ROUNDINGS(half, __float2half, float)
INTEGER(short, short)
INTEGER(ushort, unsigned short)
INTEGER(int, int)
INTEGER(uint, unsigned)
INTEGER(ll, long long)
INTEGER(ull, unsigned long long)

__device__ half __float2half(float), __short_as_half(short), __ushort_as_half(unsigned short);
__device__ half2 make_half2(half, half);
__device__ half __low2half(half2), __high2half(half2), __hdiv(half, half);
__device__ half2 __float2half2_rn(float), __floats2half2_rn(float, float), __float22half2_rn(float2);
__device__ half2 __half2half2(half), __halves2half2(half, half), __low2half2(half2), __high2half2(half2);
__device__ half2 __lowhigh2highlow(half2), __lows2half2(half2, half2), __highs2half2(half2, half2);
__device__ half2 __h2div(half2, half2), __hisnan2(half2);
__device__ float __half2float(half), __low2float(half2), __high2float(half2);
__device__ float2 __half22float2(half2);
__device__ short __half_as_short(half);
__device__ unsigned short __half_as_ushort(half);
__device__ bool __hisnan(half);
__device__ int __hisinf(half);

#define MATH(name)               \
  __device__ half h##name(half); \
  __device__ half2 h2##name(half2);
#define COMPARISON(name)                                              \
  __device__ bool __h##name(half, half), __hb##name##2(half2, half2); \
  __device__ half2 __h##name##2(half2, half2);
#define OPERATOR(T, op) __device__ T operator op(const T&, const T&), &operator op##=(T&, const T&);
#define RELATION(T, op) __device__ bool operator op(const T&, const T&);

// clang-format off
MATH(trunc) MATH(ceil) MATH(floor) MATH(rint) MATH(sqrt) MATH(rsqrt) MATH(rcp) MATH(sin) MATH(cos)
MATH(log) MATH(log2) MATH(log10) MATH(exp) MATH(exp2) MATH(exp10)
COMPARISON(eq) COMPARISON(ne) COMPARISON(lt) COMPARISON(le) COMPARISON(gt) COMPARISON(ge)
COMPARISON(equ) COMPARISON(neu) COMPARISON(ltu) COMPARISON(leu) COMPARISON(gtu) COMPARISON(geu)

#define FOR_BOTH_WIDTHS(T, two)                                                                                \
  __device__ T __hneg##two(T), __habs##two(T), __hfma##two(T, T, T), __hfma##two##_sat(T, T, T);               \
  __device__ T __hadd##two(T, T), __hsub##two(T, T), __hmul##two(T, T);                                        \
  __device__ T __hadd##two##_sat(T, T), __hsub##two##_sat(T, T), __hmul##two##_sat(T, T);                      \
  __device__ T __shfl_sync(unsigned, T, int, int = 32), __shfl_up_sync(unsigned, T, unsigned, int = 32);       \
  __device__ T __shfl_xor_sync(unsigned, T, int, int = 32), __shfl_down_sync(unsigned, T, unsigned, int = 32); \
  __device__ T __ldg(const T*), __ldca(const T*), __ldcg(const T*), __ldcs(const T*);                          \
  __device__ T operator+(const T&), operator-(const T&), operator++(T&, int), operator--(T&, int);             \
  __device__ T &operator++(T&), &operator--(T&);                                                               \
  OPERATOR(T, +) OPERATOR(T, -) OPERATOR(T, *) OPERATOR(T, /)                                                  \
  RELATION(T, ==) RELATION(T, !=) RELATION(T, <) RELATION(T, <=) RELATION(T, >) RELATION(T, >=)

FOR_BOTH_WIDTHS(half, )
FOR_BOTH_WIDTHS(half2, 2)

#undef CASTS
#undef ROUNDINGS
#undef INTEGER
#undef MATH
#undef COMPARISON
#undef OPERATOR
#undef RELATION
#undef FOR_BOTH_WIDTHS
