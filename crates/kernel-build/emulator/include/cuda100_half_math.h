// Arithmetic, comparisons, operators and shuffles for a 16-bit float. It follows cuda100_half_types.h, and ends by
// forgetting the format's macros.

// Defines `name` for a half and `name2` for both halves of a half2. `result` is a double, in terms of the operands x
// and y. That has over twice a half's digits, so rounding a sum, product, quotient or root twice does no harm.
#define CUDA100_HALF_UNARY(name, name2, result)                    \
  namespace cuda100 {                                              \
  namespace CUDA100_FORMAT {                                       \
  CUDA100_UNSEEN unsigned lane_##name(unsigned a) {                \
    const double x = widen_half(a);                                \
    return round_to_half(result);                                  \
  }                                                                \
  }                                                                \
  }                                                                \
  CUDA100_HALF_1(CUDA100_HALF, name, CUDA100_HALF, lane_##name(a)) \
  CUDA100_HALF_1(CUDA100_HALF2, name2, CUDA100_HALF2, pair_of(lane_##name(a), lane_##name(a >> 16)))
#define CUDA100_HALF_BINARY(name, name2, result)                      \
  namespace cuda100 {                                                 \
  namespace CUDA100_FORMAT {                                          \
  CUDA100_UNSEEN unsigned lane_##name(unsigned a, unsigned b) {       \
    const double x = widen_half(a), y = widen_half(b);                \
    return round_to_half(result);                                     \
  }                                                                   \
  }                                                                   \
  }                                                                   \
  CUDA100_HALF_2(CUDA100_HALF, name, CUDA100_HALF, lane_##name(a, b)) \
  CUDA100_HALF_2(CUDA100_HALF2, name2, CUDA100_HALF2, pair_of(lane_##name(a, b), lane_##name(a >> 16, b >> 16)))

// Here x is the multiply-add, already rounded.
#define CUDA100_HALF_FMA(suffix, result)                                         \
  namespace cuda100 {                                                            \
  namespace CUDA100_FORMAT {                                                     \
  CUDA100_UNSEEN unsigned lane_fma##suffix(unsigned a, unsigned b, unsigned c) { \
    const double x = widen_half(half_fma(a, b, c));                              \
    return round_to_half(result);                                                \
  }                                                                              \
  }                                                                              \
  }                                                                              \
  CUDA100_HALF_3(CUDA100_HALF, __hfma##suffix, lane_fma##suffix(a, b, c))        \
  CUDA100_HALF_3(CUDA100_HALF2, __hfma2##suffix,                                 \
                 pair_of(lane_fma##suffix(a, b, c), lane_fma##suffix(a >> 16, b >> 16, c >> 16)))

#define CUDA100_HALF_ARITHMETIC(name, result)        \
  CUDA100_HALF_BINARY(name, name##2, result)         \
  CUDA100_HALF_BINARY(name##_rn, name##2_rn, result) \
  CUDA100_HALF_BINARY(name##_sat, name##2_sat, clamp_to_unit(result))
CUDA100_HALF_ARITHMETIC(__hadd, x + y)
CUDA100_HALF_ARITHMETIC(__hsub, x - y)
CUDA100_HALF_ARITHMETIC(__hmul, (x * y))
CUDA100_HALF_BINARY(__hdiv, __h2div, x / y)
CUDA100_HALF_BINARY(__hmin, __hmin2, fminf(x, y))
CUDA100_HALF_BINARY(__hmax, __hmax2, fmaxf(x, y))
CUDA100_HALF_BINARY(__hmin_nan, __hmin2_nan, x != x || y != y ? NAN : fminf(x, y))
CUDA100_HALF_BINARY(__hmax_nan, __hmax2_nan, x != x || y != y ? NAN : fmaxf(x, y))

CUDA100_HALF_3(CUDA100_HALF, __hfma, half_fma(a, b, c))
CUDA100_HALF_3(CUDA100_HALF2, __hfma2, half2_fma(a, b, c))
CUDA100_HALF_FMA(_sat, clamp_to_unit(x))
CUDA100_HALF_FMA(_relu, x <= 0 ? 0 : x)

CUDA100_HALF_UNARY(__hneg, __hneg2, -x)
CUDA100_HALF_UNARY(__habs, __habs2, fabs(x))
CUDA100_HALF_UNARY(htrunc, h2trunc, trunc(x))
CUDA100_HALF_UNARY(hceil, h2ceil, ceil(x))
CUDA100_HALF_UNARY(hfloor, h2floor, floor(x))
CUDA100_HALF_UNARY(hrint, h2rint, nearbyint(x))
CUDA100_HALF_UNARY(hsqrt, h2sqrt, sqrt(x))
CUDA100_HALF_UNARY(hrsqrt, h2rsqrt, 1 / sqrt(x))
CUDA100_HALF_UNARY(hrcp, h2rcp, 1 / x)
CUDA100_HALF_UNARY(hlog, h2log, log(x))
CUDA100_HALF_UNARY(hlog2, h2log2, log2(x))
CUDA100_HALF_UNARY(hlog10, h2log10, log10(x))
CUDA100_HALF_UNARY(hexp, h2exp, exp(x))
CUDA100_HALF_UNARY(hexp2, h2exp2, exp2(x))
CUDA100_HALF_UNARY(hexp10, h2exp10, pow(10.0, x))
CUDA100_HALF_UNARY(hsin, h2sin, sin(x))
CUDA100_HALF_UNARY(hcos, h2cos, cos(x))
CUDA100_HALF_UNARY(htanh, h2tanh, tanh(x))

// A comparison of two half2s gives 1.0 or 0.0 in each half, or all ones or zeros there, or whether it holds for both.
#define CUDA100_HALF_COMPARISON(name, holds)                                                   \
  namespace cuda100 {                                                                          \
  namespace CUDA100_FORMAT {                                                                   \
  CUDA100_UNSEEN unsigned lane_##name(unsigned a, unsigned b) {                                \
    const float x = widen_half(a), y = widen_half(b);                                          \
    return holds ? 0xffff : 0;                                                                 \
  }                                                                                            \
  }                                                                                            \
  }                                                                                            \
  inline bool __h##name(const CUDA100_HALF& a, const CUDA100_HALF& b) {                        \
    return cuda100::CUDA100_FORMAT::lane_##name(cuda100::bits_of(a), cuda100::bits_of(b));     \
  }                                                                                            \
  inline unsigned __h##name##2_mask(const CUDA100_HALF2& first, const CUDA100_HALF2& second) { \
    const unsigned a = cuda100::bits_of(first), b = cuda100::bits_of(second);                  \
    return cuda100::pair_of(cuda100::CUDA100_FORMAT::lane_##name(a, b),                        \
                            cuda100::CUDA100_FORMAT::lane_##name(a >> 16, b >> 16));           \
  }                                                                                            \
  inline CUDA100_HALF2 __h##name##2(const CUDA100_HALF2& a, const CUDA100_HALF2& b) {          \
    return {cuda100::FromBits::Tag, __h##name##2_mask(a, b) & cuda100::CUDA100_FORMAT::kOnes}; \
  }                                                                                            \
  inline bool __hb##name##2(const CUDA100_HALF2& a, const CUDA100_HALF2& b) { return __h##name##2_mask(a, b) == ~0u; }
// Those that end in u are also true where either operand is NaN.
#define CUDA100_HALF_COMPARISONS(name, op)                    \
  CUDA100_HALF_COMPARISON(name, (x == x && y == y && x op y)) \
  CUDA100_HALF_COMPARISON(name##u, (x != x || y != y || x op y))
CUDA100_HALF_COMPARISONS(eq, ==)
CUDA100_HALF_COMPARISONS(ne, !=)
CUDA100_HALF_COMPARISONS(lt, <)
CUDA100_HALF_COMPARISONS(le, <=)
CUDA100_HALF_COMPARISONS(gt, >)
CUDA100_HALF_COMPARISONS(ge, >=)

inline bool __hisnan(const CUDA100_HALF& h) {
  return (cuda100::bits_of(h) & 0x7fff) > cuda100::CUDA100_FORMAT::kInfinity;
}
inline CUDA100_HALF2 __hisnan2(CUDA100_HALF2 h) { return __hneu2(h, h); }
inline int __hisinf(const CUDA100_HALF& h) {
  const unsigned bits = cuda100::bits_of(h);
  return (bits == cuda100::CUDA100_FORMAT::kInfinity) - (bits == (0x8000 | cuda100::CUDA100_FORMAT::kInfinity));
}

#define CUDA100_HALF_OPERATOR(T, op, function)                            \
  inline T operator op(const T& a, const T& b) { return function(a, b); } \
  inline T& operator op##=(T& a, const T& b) { return a = function(a, b); }
#define CUDA100_HALF_STEP(T, op, function)                                                                           \
  inline T& operator op(T& a) { return a = function(a, T(cuda100::FromBits::Tag, cuda100::CUDA100_FORMAT::kOnes)); } \
  inline T operator op(T& a, int) {                                                                                  \
    T old = a, next = old;                                                                                           \
    a = op next;                                                                                                     \
    return old;                                                                                                      \
  }
#define CUDA100_HALF_RELATION(T, op, function) \
  inline bool operator op(const T& a, const T& b) { return function(a, b); }
// `two` is 2 for a half2, and `both` starts the names of its comparisons.
#define CUDA100_HALF_OPERATORS(T, two, both)   \
  CUDA100_HALF_OPERATOR(T, +, __hadd##two)     \
  CUDA100_HALF_OPERATOR(T, -, __hsub##two)     \
  CUDA100_HALF_OPERATOR(T, *, __hmul##two)     \
  CUDA100_HALF_OPERATOR(T, /, __h##two##div)   \
  CUDA100_HALF_STEP(T, ++, __hadd##two)        \
  CUDA100_HALF_STEP(T, --, __hsub##two)        \
  CUDA100_HALF_RELATION(T, ==, both##eq##two)  \
  CUDA100_HALF_RELATION(T, !=, both##neu##two) \
  CUDA100_HALF_RELATION(T, <, both##lt##two)   \
  CUDA100_HALF_RELATION(T, <=, both##le##two)  \
  CUDA100_HALF_RELATION(T, >, both##gt##two)   \
  CUDA100_HALF_RELATION(T, >=, both##ge##two)  \
  inline T operator+(const T& a) { return a; } \
  inline T operator-(const T& a) { return __hneg##two(a); }
#ifndef CUDA100_HALF_NO_OPERATORS
CUDA100_HALF_OPERATORS(CUDA100_HALF, , __h)
#endif
#ifndef CUDA100_HALF2_NO_OPERATORS
CUDA100_HALF_OPERATORS(CUDA100_HALF2, 2, __hb)
#endif

#define CUDA100_HALF_SHUFFLE(T, name)                                                     \
  inline T name(unsigned mask, const T& value, int operand, int width = 32) {             \
    return {cuda100::FromBits::Tag, name(mask, cuda100::bits_of(value), operand, width)}; \
  }
#define CUDA100_HALF_SHUFFLES(T)            \
  CUDA100_HALF_SHUFFLE(T, __shfl_sync)      \
  CUDA100_HALF_SHUFFLE(T, __shfl_up_sync)   \
  CUDA100_HALF_SHUFFLE(T, __shfl_down_sync) \
  CUDA100_HALF_SHUFFLE(T, __shfl_xor_sync)
CUDA100_HALF_SHUFFLES(CUDA100_HALF)
CUDA100_HALF_SHUFFLES(CUDA100_HALF2)

#undef CUDA100_FORMAT
#undef CUDA100_HALF
#undef CUDA100_HALF2
#undef CUDA100_HALF_RAW
#undef CUDA100_HALF2_RAW
#undef CUDA100_HALF_DOUBLED
#undef CUDA100_NAMED
#undef CUDA100_HALF_NO_CASTS
#undef CUDA100_HALF_NO_OPERATORS
#undef CUDA100_HALF2_NO_OPERATORS
