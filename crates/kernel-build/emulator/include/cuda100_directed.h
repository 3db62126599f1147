// What directed.cpp provides: operations rounded toward zero (_rz), down (_rd) and up (_ru). It is linked when a kernel
// names anything in this namespace.
#pragma once

// Each row is a result's type, a name, its parameters, and the operation that is rounded. The last is a sum of two
// exact parts, because clang's own conversion subtracts, which turns 0 into -0 when rounding down.
#define CUDA100_ROUNDED_OPERATIONS(X)                                         \
  X(float, __fadd, (float a, float b), a + b)                                 \
  X(float, __fsub, (float a, float b), a - b)                                 \
  X(float, __fmul, (float a, float b), a* b)                                  \
  X(float, __fdiv, (float a, float b), a / b)                                 \
  X(float, __frcp, (float a), 1 / a)                                          \
  X(float, __fsqrt, (float a), __builtin_sqrtf(a))                            \
  X(float, __fmaf, (float a, float b, float c), __builtin_fmaf(a, b, c))      \
  X(float, __fmaf_ieee, (float a, float b, float c), __builtin_fmaf(a, b, c)) \
  X(double, __dadd, (double a, double b), a + b)                              \
  X(double, __dsub, (double a, double b), a - b)                              \
  X(double, __dmul, (double a, double b), a* b)                               \
  X(double, __ddiv, (double a, double b), a / b)                              \
  X(double, __drcp, (double a), 1 / a)                                        \
  X(double, __dsqrt, (double a), __builtin_sqrt(a))                           \
  X(double, __fma, (double a, double b, double c), __builtin_fma(a, b, c))    \
  X(float, __double2float, (double a), a)                                     \
  X(float, __int2float, (int a), a)                                           \
  X(float, __uint2float, (unsigned a), a)                                     \
  X(float, __ll2float, (long long a), a)                                      \
  X(float, __ull2float, (unsigned long long a), a)                            \
  X(double, __ll2double, (long long a), a)                                    \
  X(double, __ull2double, (unsigned long long a), unsigned(a >> 32) * 4294967296.0 + unsigned(a))

#define CUDA100_DECLARE_DIRECTED(Result, name, parameters, operation) \
  Result name##_rz parameters;                                        \
  Result name##_rd parameters;                                        \
  Result name##_ru parameters;

inline namespace cuda100_directed {
CUDA100_ROUNDED_OPERATIONS(CUDA100_DECLARE_DIRECTED)
}
