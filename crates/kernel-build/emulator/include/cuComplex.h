// Complex numbers, as pairs of floats or of doubles.
#pragma once

#include "cuda100_math.h"
#include "cuda100_vectors.h"

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

// Division first scales both numbers, so that the divisor's square neither overflows nor vanishes.
#define CUDA100_COMPLEX(Complex, Real, f)                                                                   \
  inline Complex make_##Complex(Real real, Real imaginary) { return {real, imaginary}; }                    \
  inline Real cuCreal##f(Complex a) { return a.x; }                                                         \
  inline Real cuCimag##f(Complex a) { return a.y; }                                                         \
  inline Real cuCabs##f(Complex a) { return a.x != a.x || a.y != a.y ? a.x + a.y : hypot(a.x, a.y); }       \
  inline Complex cuConj##f(Complex a) { return {a.x, -a.y}; }                                               \
  inline Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }                         \
  inline Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }                         \
  inline Complex cuCmul##f(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  inline Complex cuCfma##f(Complex a, Complex b, Complex c) { return cuCadd##f(cuCmul##f(a, b), c); }       \
  inline Complex cuCdiv##f(Complex a, Complex b) {                                                          \
    const Real scale = 1 / (fabs(b.x) + fabs(b.y));                                                         \
    const Complex divisor = {b.x * scale, b.y * scale};                                                     \
    const Complex product = cuCmul##f({a.x * scale, a.y * scale}, cuConj##f(divisor));                      \
    const Real square = divisor.x * divisor.x + divisor.y * divisor.y;                                      \
    return {product.x / square, product.y / square};                                                        \
  }
CUDA100_COMPLEX(cuFloatComplex, float, f)
CUDA100_COMPLEX(cuDoubleComplex, double, )

inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_cuFloatComplex(a.x, a.y); }
