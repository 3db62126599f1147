// Functions that a GPU only approximates, on awkward inputs. functions.tsv holds what a GPU gave for each input.
#include <cuComplex.h>
#include <math_constants.h>

#include "operands.cuh"

constexpr int kSingles = 36, kPaired = 11;

__device__ float single(int t) {
  const float magnitudes[kSingles / 2] = {0, 1e-40f, 1e-30f, 1e-4f, 0.3f,    0.5f,  0.9999f,      1,           1.75f, 2,
                                          3, 9.25f,  30,     95,    1000.5f, 1e30f, CUDART_INF_F, CUDART_NAN_F};
  return t % 2 ? -magnitudes[t % kSingles / 2] : magnitudes[t % kSingles / 2];
}

__device__ float paired(int t) {
  const float values[kPaired] = {0, -0.0f, 1e-40f, 0.5f, 1, 2, -3, 2e38f, CUDART_INF_F, -CUDART_INF_F, CUDART_NAN_F};
  return values[t % kPaired];
}

// x takes each single value in turn, and p and q each pair. `Real` is the type that the function is given.
#define VALUE(name, Real, expression)                                              \
  __device__ double value_of_##name(Real x, Real p, Real q) { return expression; } \
  RESULT(name, __double_as_longlong(value_of_##name(single(t), paired(t), paired(t / kPaired))))
#define BOTH(function, ...)                                \
  VALUE(float_##function, float, function##f(__VA_ARGS__)) \
  VALUE(double_##function, double, function(__VA_ARGS__))

// Both results go to shared memory, where a write that the emulator did not see would make the read a fault.
#define SINE_AND_COSINE(name, Real, function)                \
  __device__ Real name(Real x) {                             \
    __shared__ Real sines[256], cosines[256];                \
    function(x, &sines[threadIdx.x], &cosines[threadIdx.x]); \
    return sines[threadIdx.x] + 2 * cosines[threadIdx.x];    \
  }                                                          \
  VALUE(name##_sum, Real, name(x))

VALUE(fast_exp, float, __expf(x))
VALUE(fast_exp10, float, __exp10f(x))
VALUE(fast_log, float, __logf(x))
VALUE(fast_log2, float, __log2f(x))
VALUE(fast_log10, float, __log10f(x))
VALUE(fast_sin, float, __sinf(x))
VALUE(fast_cos, float, __cosf(x))
VALUE(fast_tan, float, __tanf(x))
VALUE(fast_pow, float, __powf(p, q))
VALUE(fast_square, float, __powf(x, 2.0f))
VALUE(fast_divide, float, __fdividef(p, q))
VALUE(plain_divide, float, fdividef(p, q))
SINE_AND_COSINE(fast_sincos, float, __sincosf)
SINE_AND_COSINE(float_sincos, float, sincosf)
SINE_AND_COSINE(double_sincos, double, sincos)
SINE_AND_COSINE(float_sincospi, float, sincospif)
SINE_AND_COSINE(double_sincospi, double, sincospi)

BOTH(rsqrt, x)
BOTH(rcbrt, x)
BOTH(exp10, x)
BOTH(sinpi, x)
BOTH(cospi, x)
BOTH(erfinv, x)
BOTH(erfcinv, x)
BOTH(erfcx, x)
BOTH(normcdf, x)
BOTH(normcdfinv, x)
BOTH(cyl_bessel_i0, x)
BOTH(cyl_bessel_i1, x)
BOTH(j0, x)
BOTH(j1, x)
BOTH(y0, x)
BOTH(y1, x)
// Near 0 a GPU's jn is NaN, which its manual does not promise.
BOTH(jn, 3, 1 + fabs(x))
BOTH(yn, 3, 1 + x)
BOTH(rhypot, p, q)
BOTH(norm3d, p, q, 2)
BOTH(rnorm3d, p, 0, q)
BOTH(norm4d, 1, p, q, 2)
BOTH(rnorm4d, q, p, 0, q)
VALUE(float_pow, float, powf(p, q))

__device__ float norms(float x) {
  const float values[] = {x, 2, -x, 1, 3};
  return normf(5, values) + rnormf(4, values);
}
VALUE(norms_of_arrays, float, norms(x))

__device__ float complex_sum(float x) {
  const cuComplex a = make_cuComplex(x, 2), b = make_cuFloatComplex(3, -1);
  const cuComplex c = cuCsubf(cuCaddf(cuCmulf(a, b), cuConjf(a)), cuCfmaf(b, b, a));
  return cuCrealf(c) + 2 * cuCimagf(c);
}
VALUE(complex_arithmetic, float, complex_sum(x))
VALUE(complex_abs, float, cuCabsf(make_cuComplex(p, q)))
VALUE(complex_quotient, float, cuCimagf(cuCdivf(make_cuComplex(1, 2), make_cuComplex(x, x))))
VALUE(complex_double_quotient, double,
      cuCreal(cuCdiv(cuComplexFloatToDouble(make_cuComplex(p, 1)), make_cuDoubleComplex(q, 2))))
