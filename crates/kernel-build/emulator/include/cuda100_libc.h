// The C library's functions that a kernel must not reach: they answer differently on a GPU, or write through a pointer
// where the emulator cannot see.
//
// The library has declared each one already, so only a macro can replace it. The macros are for device code alone, and
// take arguments, so that a later header's `using ::fmin` still finds the original.
#pragma once

#include <limits.h>
#include <math.h>

#include <cmath>
#include <ctime>

#include "cuda100_glue.h"

namespace cuda100 {

// A GPU passes over any NaN and puts -0 below +0. C promises the first only for quiet NaNs, and not the second.
template <class Real>
Real lesser(Real a, Real b) {
  return a != a || b < a || (a == b && signbit(b)) ? b : a;
}
template <class Real>
Real greater(Real a, Real b) {
  return a != a || b > a || (a == b && signbit(a)) ? b : a;
}

// A GPU clamps where C++ leaves the result undefined.
template <class Int>
Int saturate(double whole, Int lowest, Int highest, Int if_nan) {
  if (whole != whole) return if_nan;
  return whole <= lowest ? lowest : whole >= static_cast<double>(highest) ? highest : static_cast<Int>(whole);
}

template <class Real>
void sine_and_cosine(Real x, Real* sine, Real* cosine) {
  *sine = sin(x);
  *cosine = cos(x);
}

}  // namespace cuda100

// In clock.cpp.
long long clock64();

#ifdef __CUDA_ARCH__

// Each `name` takes any numbers that the library's would, and `name##f` takes floats.
#define CUDA100_EXTREME(name, pick)                                       \
  inline float cuda100_##name##f(float a, float b) { return pick(a, b); } \
  template <class A, class B>                                             \
  auto cuda100_##name(A a, B b)->decltype(name(a, b)) {                   \
    return pick<decltype(name(a, b))>(a, b);                              \
  }
CUDA100_EXTREME(fmin, cuda100::lesser)
CUDA100_EXTREME(fmax, cuda100::greater)

#define CUDA100_TO_INTEGER(name, Int, result) \
  template <class T>                          \
  Int cuda100_##name(T x) {                   \
    return result;                            \
  }
#define CUDA100_CLAMPED(whole) cuda100::saturate<long long>(whole, LLONG_MIN, LLONG_MAX, LLONG_MIN)
CUDA100_TO_INTEGER(lrint, long, CUDA100_CLAMPED(rint(x)))
CUDA100_TO_INTEGER(llrint, long long, CUDA100_CLAMPED(rint(x)))
CUDA100_TO_INTEGER(lround, long, CUDA100_CLAMPED(round(x)))
CUDA100_TO_INTEGER(llround, long long, CUDA100_CLAMPED(round(x)))
CUDA100_TO_INTEGER(ilogb, int, x == 0 || x != x ? INT_MIN : ilogb(x))

template <class T>
auto cuda100_frexp(T x, int* exponent) -> decltype(frexp(x, exponent)) {
  int found = 0;
  const auto fraction = frexp(x, &found);
  *exponent = found;
  return fraction;
}

template <class Real>
Real cuda100_modf(typename cuda100::Identity<Real>::Type x, Real* whole) {
  Real found = 0;
  const Real fraction = modf(x, &found);
  *whole = found;
  return fraction;
}

// A GPU gives the quotient's lowest three bits.
template <class A, class B>
auto cuda100_remquo(A a, B b, int* quotient) -> decltype(remquo(a, b, quotient)) {
  int found = 0;
  const auto rest = remquo(a, b, &found);
  *quotient = found % 8;
  return rest;
}

template <class Real>
void cuda100_sincos(typename cuda100::Identity<Real>::Type x, Real* sine, Real* cosine) {
  cuda100::sine_and_cosine(x, sine, cosine);
}

template <class = void>
clock_t cuda100_clock() {
  return clock64();
}

namespace std {
using ::cuda100_clock;
using ::cuda100_fmax;
using ::cuda100_fmaxf;
using ::cuda100_fmin;
using ::cuda100_fminf;
using ::cuda100_frexp;
using ::cuda100_ilogb;
using ::cuda100_llrint;
using ::cuda100_llround;
using ::cuda100_lrint;
using ::cuda100_lround;
using ::cuda100_modf;
using ::cuda100_remquo;
}  // namespace std

#define fmin(...) cuda100_fmin(__VA_ARGS__)
#define fminf(...) cuda100_fminf(__VA_ARGS__)
#define fmax(...) cuda100_fmax(__VA_ARGS__)
#define fmaxf(...) cuda100_fmaxf(__VA_ARGS__)
#define lrint(...) cuda100_lrint(__VA_ARGS__)
#define lrintf(...) cuda100_lrint<float>(__VA_ARGS__)
#define llrint(...) cuda100_llrint(__VA_ARGS__)
#define llrintf(...) cuda100_llrint<float>(__VA_ARGS__)
#define lround(...) cuda100_lround(__VA_ARGS__)
#define lroundf(...) cuda100_lround<float>(__VA_ARGS__)
#define llround(...) cuda100_llround(__VA_ARGS__)
#define llroundf(...) cuda100_llround<float>(__VA_ARGS__)
#define ilogb(...) cuda100_ilogb(__VA_ARGS__)
#define ilogbf(...) cuda100_ilogb<float>(__VA_ARGS__)
#define frexp(...) cuda100_frexp(__VA_ARGS__)
#define frexpf(...) cuda100_frexp<float>(__VA_ARGS__)
#define modf(...) cuda100_modf(__VA_ARGS__)
#define modff(...) cuda100_modf<float>(__VA_ARGS__)
#define remquo(...) cuda100_remquo(__VA_ARGS__)
#define remquof(...) cuda100_remquo<float, float>(__VA_ARGS__)
#define sincos(...) cuda100_sincos(__VA_ARGS__)
#define sincosf(...) cuda100_sincos<float>(__VA_ARGS__)
#define clock(...) cuda100_clock(__VA_ARGS__)
#endif
