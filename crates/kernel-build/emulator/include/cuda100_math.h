// The functions of CUDA's Math API that the C library lacks, and the fast intrinsics.
#pragma once

#include "cuda100_integers.h"
#include "cuda100_libc.h"
#include "cuda100_rounding.h"
#include "cuda100_special.h"

#define CUDA100_REAL_MIN_MAX(Real, A, B)                            \
  inline Real min(A a, B b) { return cuda100::lesser<Real>(a, b); } \
  inline Real max(A a, B b) { return cuda100::greater<Real>(a, b); }
CUDA100_REAL_MIN_MAX(float, float, float)
CUDA100_REAL_MIN_MAX(double, double, double)
CUDA100_REAL_MIN_MAX(double, float, double)
CUDA100_REAL_MIN_MAX(double, double, float)

// Which of these a C library has depends on its maker and its age. As templates they give way to any that it has, and
// cost nothing until they are called. Each is computed in double precision.
#define CUDA100_FUNCTION(Result, name, parameters, ...) \
  template <class = void>                               \
  Result name parameters {                              \
    return __VA_ARGS__;                                 \
  }
#define CUDA100_UNARY(name, result)                  \
  CUDA100_FUNCTION(double, name, (double x), result) \
  CUDA100_FLOAT_FORMS(name)
#define CUDA100_FLOAT_FORMS(name)                         \
  CUDA100_FUNCTION(float, name, (float x), name(1.0 * x)) \
  CUDA100_FUNCTION(float, name##f, (float x), name(1.0 * x))
#define CUDA100_OF_ORDER(name)                                      \
  CUDA100_FUNCTION(float, name, (int n, float x), name(n, 1.0 * x)) \
  CUDA100_FUNCTION(float, name##f, (int n, float x), name(n, 1.0 * x))

CUDA100_UNARY(rsqrt, 1 / sqrt(x))
CUDA100_UNARY(rcbrt, 1 / cbrt(x))
CUDA100_UNARY(exp10, pow(10.0, x))
CUDA100_UNARY(sinpi, cuda100_sinpi(x))
CUDA100_UNARY(cospi, cuda100_cospi(x))
CUDA100_UNARY(erfinv, cuda100_erfinv(x))
CUDA100_UNARY(erfcinv, cuda100_erfcinv(x))
CUDA100_UNARY(erfcx, cuda100_erfcx(x))
CUDA100_UNARY(normcdf, cuda100_normcdf(x))
CUDA100_UNARY(normcdfinv, 0 - M_SQRT2 * cuda100_erfcinv(2 * x))
CUDA100_UNARY(cyl_bessel_i0, cuda100_bessel_i(0, x))
CUDA100_UNARY(cyl_bessel_i1, cuda100_bessel_i(1, x))
CUDA100_FLOAT_FORMS(j0)
CUDA100_FLOAT_FORMS(j1)
CUDA100_FLOAT_FORMS(y0)
CUDA100_FLOAT_FORMS(y1)
CUDA100_OF_ORDER(jn)
CUDA100_OF_ORDER(yn)

namespace cuda100 {

template <class Real>
double length(int count, const Real* values) {
  double so_far = 0;
  for (int i = 0; i < count; ++i) so_far = hypot(so_far, 1.0 * values[i]);
  return so_far;
}

}  // namespace cuda100

#define CUDA100_OF_PRECISION(Real, f)                                                                   \
  CUDA100_FUNCTION(Real, rhypot##f, (Real a, Real b), 1 / cuda100_length(a, b, 0, 0))                   \
  CUDA100_FUNCTION(Real, norm3d##f, (Real a, Real b, Real c), cuda100_length(a, b, c, 0))               \
  CUDA100_FUNCTION(Real, rnorm3d##f, (Real a, Real b, Real c), 1 / cuda100_length(a, b, c, 0))          \
  CUDA100_FUNCTION(Real, norm4d##f, (Real a, Real b, Real c, Real d), cuda100_length(a, b, c, d))       \
  CUDA100_FUNCTION(Real, rnorm4d##f, (Real a, Real b, Real c, Real d), 1 / cuda100_length(a, b, c, d))  \
  CUDA100_FUNCTION(Real, norm##f, (int count, const Real* values), cuda100::length(count, values))      \
  CUDA100_FUNCTION(Real, rnorm##f, (int count, const Real* values), 1 / cuda100::length(count, values)) \
  CUDA100_FUNCTION(Real, fdivide##f, (Real a, Real b), a / b)                                           \
  CUDA100_FUNCTION(void, sincospi##f, (Real x, Real * s, Real * c), void((*s = sinpi(x), *c = cospi(x))))
CUDA100_OF_PRECISION(double, )
CUDA100_OF_PRECISION(float, f)
CUDA100_FUNCTION(void, sincospi, (float x, float* sine, float* cosine), sincospif(x, sine, cosine))
#ifndef __CUDA_ARCH__
CUDA100_FUNCTION(void, sincos, (double x, double* sine, double* cosine), cuda100::sine_and_cosine(x, sine, cosine))
CUDA100_FUNCTION(void, sincos, (float x, float* sine, float* cosine), cuda100::sine_and_cosine(x, sine, cosine))
CUDA100_FUNCTION(void, sincosf, (float x, float* sine, float* cosine), cuda100::sine_and_cosine(x, sine, cosine))
#endif

// The fast intrinsics keep their full precision, but go wrong where a GPU's do. So __powf, which takes a logarithm, is
// NaN for any negative number. C libraries declare these names for their own use, so ours are reached through macros.
template <class = void>
float cuda100_fast_pow(float x, float y) {
  const float power = exp2(y * log2(1.0 * x));
  // Some CPUs give a NaN a sign, which printf would show.
  return power == power ? power : NAN;
}
CUDA100_FUNCTION(float, cuda100_fast_tan, (float x), cuda100_fast_sin(x) / cuda100_fast_cos(x))
CUDA100_FUNCTION(void, cuda100_fast_sincos, (float x, float* sine, float* cosine),
                 void((*sine = cuda100_fast_sin(x), *cosine = cuda100_fast_cos(x))))
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf cuda100_fast_pow
#define __sinf cuda100_fast_sin
#define __cosf cuda100_fast_cos
#define __tanf cuda100_fast_tan
#define __sincosf cuda100_fast_sincos
#if CUDA100_ARCH >= 750
#define __tanhf tanhf
#endif

inline float __fdividef(float a, float b) { return fabsf(b) > 8.507059173e37f ? a * copysignf(0, b) : a / b; }
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

inline int __float_as_int(float x) { return cuda100::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return cuda100::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return cuda100::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return cuda100::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return cuda100::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return cuda100::bit_cast<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double(cuda100::join(low, high)); }
