// The special functions of CUDA's Math API. It is optimised and uninstrumented, and calls the C library
// through built-ins because <math.h> would take longer to compile than all the rest.
#include "cuda100_special.h"

namespace {

constexpr double kPi = 3.14159265358979323846, kRootPi = 1.77245385090551602730;
constexpr double kInfinity = __builtin_inf(), kNaN = __builtin_nan("");
// From the guesses below, Newton's method has settled long before this.
constexpr int kNewtonSteps = 8;

// Of an x within [-1/2, 1/2]. Near each end the cosine is the more accurate.
double sinpi_near_zero(double x) {
  const double size = __builtin_fabs(x);
  return size <= 0.25 ? __builtin_sin(kPi * x) : __builtin_copysign(__builtin_cos(kPi * (0.5 - size)), x);
}

// e^(x^2), with the part of the square that rounding would lose.
double exp_of_square(double x) {
  const double square = x * x, power = __builtin_exp(square);
  return power == kInfinity ? power : power + power * __builtin_fma(x, x, -square);
}

// A GPU multiplies an angle by 1 / 2π, rounding toward zero, and keeps 25 bits of the fraction of a turn. So a tiny
// angle and a huge one both count as 0.
double half_turns(float angle) {
  constexpr double kSteps = 1 << 25;
  int exponent = 0;
  const double fraction = __builtin_frexp(angle * static_cast<double>(0.15915494f), &exponent);
  const double turns = __builtin_ldexp(__builtin_trunc(fraction * (1 << 24)), exponent - 24);
  return 2 * __builtin_trunc(turns * kSteps) / kSteps;
}

}  // namespace

inline namespace cuda100_special {

double cuda100_sinpi(double x) {
  const double rest = __builtin_remainder(x, 2), size = __builtin_fabs(rest);
  if (size == 0 || size == 1) return __builtin_copysign(0, x);
  return sinpi_near_zero(size <= 0.5 ? rest : __builtin_copysign(1 - size, rest));
}

double cuda100_cospi(double x) {
  const double size = __builtin_fabs(__builtin_remainder(x, 2));
  return size <= 0.25 ? __builtin_cos(kPi * size) : sinpi_near_zero(0.5 - size);
}

double cuda100_erfcx(double x) {
  if (!(x > 25)) return exp_of_square(x) * __builtin_erfc(x);
  // erfc is about to underflow, and its continued fraction converges fast.
  double tail = x;
  for (int k = 12; k > 0; --k) tail = x + 0.5 * k / tail;
  return 1 / kRootPi / tail;
}

double cuda100_erfinv(double y) {
  if (__builtin_fabs(y) > 0.5) return __builtin_copysign(cuda100_erfcinv(1 - __builtin_fabs(y)), y);
  double x = y * kRootPi / 2;
  for (int step = 0; step < kNewtonSteps; ++step) x -= (__builtin_erf(x) - y) * kRootPi / 2 * __builtin_exp(x * x);
  return y == 0 ? y : x;
}

double cuda100_erfcinv(double y) {
  if (!(y >= 0 && y <= 2)) return kNaN;
  if (y > 1.5) return -cuda100_erfcinv(2 - y);
  if (y >= 0.5) return cuda100_erfinv(1 - y);
  if (y == 0) return kInfinity;
  // Solves log(erfc(x)) = log(y), which is nearly a parabola and cannot underflow.
  const double target = __builtin_log(y);
  double x = __builtin_sqrt(-target);
  for (int step = 0; step < kNewtonSteps; ++step) {
    const double scaled = cuda100_erfcx(x);
    x += (__builtin_log(scaled) - x * x - target) * scaled * kRootPi / 2;
  }
  return x;
}

// Far into the lower tail, rounding x / √2 would cost several digits, so the part lost is put back.
double cuda100_normcdf(double x) {
  constexpr double kRootHalf = 0.70710678118654752440, kRootHalfRest = -4.8336466567264567e-17;
  const double z = -x * kRootHalf, tail = __builtin_erfc(z) / 2;
  if (!(z > 1) || tail == 0) return tail;
  return tail - tail * 2 * z * (__builtin_fma(-x, kRootHalf, -z) - x * kRootHalfRest);
}

// The power series. Its terms have one sign, so nothing cancels.
double cuda100_bessel_i(int order, double x) {
  double term = order == 0 ? 1 : x / 2, sum = term;
  for (int k = 1; __builtin_fabs(term) > __builtin_fabs(sum) * 1e-18; ++k) {
    term *= x / (2 * k) * x / (2 * (k + order));
    sum += term;
  }
  return x != x ? x : sum;
}

double cuda100_length(double a, double b, double c, double d) {
  return __builtin_hypot(__builtin_hypot(a, b), __builtin_hypot(c, d));
}

float cuda100_fast_sin(float x) { return cuda100_sinpi(half_turns(x)); }
float cuda100_fast_cos(float x) { return cuda100_cospi(half_turns(x)); }

}  // namespace cuda100_special
