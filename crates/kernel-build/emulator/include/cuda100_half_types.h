// __half and __half2, and the conversions to and from them.
//
// Both types copy as plain bytes, and each function here reads an operand once, whole. So the emulator sees the
// accesses that a GPU would make.
#pragma once

#include "cuda100_half_abi.h"
#include "cuda100_math.h"
#include "cuda100_vectors.h"

// Every other call is reported to the emulator, which takes longer than the arithmetic. This is not for a function that
// a kernel calls, whose accesses would lose their line.
#define CUDA100_UNSEEN inline __attribute__((always_inline))

struct alignas(2) __half_raw {
  unsigned short x;
};

struct alignas(4) __half2_raw {
  unsigned short x, y;
};

namespace cuda100 {

// Selects the constructors that take bits.
enum class FromBits { Tag };

// A GPU clamps to the integer's range. NaN gives 0, except in 64 bits.
template <class Int>
Int half_to_integer(double whole) {
  constexpr Bits kTopBit = 1ull << (8 * sizeof(Int) - 1);
  constexpr Int kLowest = Int(-1) < 0 ? kTopBit : 0, kHighest = ~kLowest;
  return saturate<Int>(whole, kLowest, kHighest, sizeof(Int) == 8 ? kTopBit : 0);
}

}  // namespace cuda100

#define CUDA100_HALF_FROM(T) \
  __half(T value) : __x(cuda100::round_to_half(value)) {}
#define CUDA100_HALF_TO(Int) \
  operator Int() const { return cuda100::half_to_integer<Int>(trunc(cuda100::widen_half(__x))); }
#define CUDA100_HALF_CASTS(Int) \
  CUDA100_HALF_FROM(Int) CUDA100_HALF_FROM(unsigned Int) CUDA100_HALF_TO(Int) CUDA100_HALF_TO(unsigned Int)

struct alignas(2) __half {
  __half() = default;
  CUDA100_UNSEEN __half(cuda100::FromBits, unsigned bits) : __x(bits) {}
  constexpr __half(const __half_raw& raw) : __x(raw.x) {}
  operator __half_raw() const { return {__x}; }
  operator __half_raw() const volatile { return {__x}; }
  // As a template, it loses to the plain assignment wherever that will do.
  template <class = void>
  void operator=(const __half_raw& raw) volatile {
    __x = raw.x;
  }

#ifndef __CUDA_NO_HALF_CONVERSIONS__
  CUDA100_HALF_FROM(float)
  __half(double value) : __x(cuda100::double_to_half(value)) {}
  CUDA100_HALF_CASTS(short)
  CUDA100_HALF_CASTS(int)
  CUDA100_HALF_CASTS(long)
  CUDA100_HALF_CASTS(long long)
  CUDA100_HALF_TO(char)
  CUDA100_HALF_TO(signed char)
  CUDA100_HALF_TO(unsigned char)
  operator float() const { return cuda100::widen_half(__x); }
  operator bool() const { return __x & 0x7fff; }
#endif

 protected:
  unsigned short __x;
};

namespace cuda100 {
CUDA100_UNSEEN unsigned bits_of(const __half& h) { return *reinterpret_cast<const unsigned short*>(&h); }
}  // namespace cuda100

struct alignas(4) __half2 {
  __half x, y;

  __half2() = default;
  CUDA100_UNSEEN __half2(cuda100::FromBits, unsigned bits) { *reinterpret_cast<unsigned*>(this) = bits; }
  constexpr __half2(const __half& low, const __half& high) : x(low), y(high) {}
  __half2(const __half2_raw& raw) : __half2(cuda100::FromBits::Tag, *reinterpret_cast<const unsigned*>(&raw)) {}
  operator __half2_raw() const { return *reinterpret_cast<const __half2_raw*>(this); }
};

#ifndef CUDA_NO_HALF
using half = __half;
using half2 = __half2;
#endif

namespace cuda100 {
CUDA100_UNSEEN unsigned bits_of(const __half2& h) { return *reinterpret_cast<const unsigned*>(&h); }
CUDA100_UNSEEN unsigned pair_of(unsigned low, unsigned high) { return (low & 0xffff) | high << 16; }
}  // namespace cuda100

// Each defines a function whose result has the bits `result`, in terms of its operands' bits a, b and c.
#define CUDA100_HALF_BODY(operands, ...) \
  {                                      \
    using namespace cuda100;             \
    operands;                            \
    return {FromBits::Tag, __VA_ARGS__}; \
  }
#define CUDA100_HALF_1(To, name, From, result) \
  inline To name(const From& first) CUDA100_HALF_BODY(const unsigned a = bits_of(first), result)
#define CUDA100_HALF_2(To, name, From, result)          \
  inline To name(const From& first, const From& second) \
      CUDA100_HALF_BODY(const unsigned a = bits_of(first); const unsigned b = bits_of(second), result)
#define CUDA100_HALF_3(T, name, result)                                                        \
  inline T name(const T& first, const T& second, const T& third)                               \
      CUDA100_HALF_BODY(const unsigned a = bits_of(first); const unsigned b = bits_of(second); \
                        const unsigned c = bits_of(third), result)

inline short __half_as_short(const __half& h) { return cuda100::bits_of(h); }
inline unsigned short __half_as_ushort(const __half& h) { return cuda100::bits_of(h); }
inline __half __ushort_as_half(unsigned short bits) { return {cuda100::FromBits::Tag, bits}; }
inline __half __short_as_half(short bits) { return __ushort_as_half(bits); }

CUDA100_HALF_1(__half, __low2half, __half2, a)
CUDA100_HALF_1(__half, __high2half, __half2, a >> 16)
CUDA100_HALF_1(__half2, __half2half2, __half, pair_of(a, a))
CUDA100_HALF_1(__half2, __low2half2, __half2, pair_of(a, a))
CUDA100_HALF_1(__half2, __high2half2, __half2, pair_of(a >> 16, a >> 16))
CUDA100_HALF_1(__half2, __lowhigh2highlow, __half2, pair_of(a >> 16, a))
CUDA100_HALF_2(__half2, __halves2half2, __half, pair_of(a, b))
CUDA100_HALF_2(__half2, make_half2, __half, pair_of(a, b))
CUDA100_HALF_2(__half2, __lows2half2, __half2, pair_of(a, b))
CUDA100_HALF_2(__half2, __highs2half2, __half2, pair_of(a >> 16, b >> 16))

inline float __half2float(const __half& h) { return cuda100::widen_half(cuda100::bits_of(h)); }
inline float __low2float(const __half2& h) { return cuda100::widen_half(cuda100::bits_of(h)); }
inline float __high2float(const __half2& h) { return cuda100::widen_half(cuda100::bits_of(h) >> 16); }
inline float2 __half22float2(const __half2& h) {
  const unsigned bits = cuda100::bits_of(h);
  return {cuda100::widen_half(bits), cuda100::widen_half(bits >> 16)};
}

inline __half __float2half(float x) { return {cuda100::FromBits::Tag, cuda100::round_to_half(x)}; }
inline __half __double2half(double x) { return {cuda100::FromBits::Tag, cuda100::double_to_half(x)}; }
inline __half2 __floats2half2_rn(float low, float high) {
  return {cuda100::FromBits::Tag, cuda100::pair_of(cuda100::round_to_half(low), cuda100::round_to_half(high))};
}
inline __half2 __float2half2_rn(float x) { return __floats2half2_rn(x, x); }
inline __half2 __float22half2_rn(float2 both) { return __floats2half2_rn(both.x, both.y); }

// An integer that a double would round is far past the largest half.
#define CUDA100_TO_HALF(name, From, rounding)                                                \
  inline __half name(From x) {                                                               \
    return {cuda100::FromBits::Tag, cuda100::round_to_half(x, cuda100::Rounding::rounding)}; \
  }
#define CUDA100_TO_HALF_ROUNDINGS(name, From)           \
  CUDA100_TO_HALF(__##name##2half_rn, From, Nearest)    \
  CUDA100_TO_HALF(__##name##2half_rz, From, TowardZero) \
  CUDA100_TO_HALF(__##name##2half_rd, From, Down)       \
  CUDA100_TO_HALF(__##name##2half_ru, From, Up)
#define CUDA100_FROM_HALF(name, Int, whole) \
  inline Int name(const __half& h) { return cuda100::half_to_integer<Int>(whole(__half2float(h))); }
#define CUDA100_HALF_AND_INTEGER(name, Int)              \
  CUDA100_TO_HALF_ROUNDINGS(name, Int)                   \
  CUDA100_FROM_HALF(__half2##name##_rn, Int, nearbyintf) \
  CUDA100_FROM_HALF(__half2##name##_rz, Int, truncf)     \
  CUDA100_FROM_HALF(__half2##name##_rd, Int, floorf)     \
  CUDA100_FROM_HALF(__half2##name##_ru, Int, ceilf)

CUDA100_TO_HALF_ROUNDINGS(float, float)
CUDA100_HALF_AND_INTEGER(short, short)
CUDA100_HALF_AND_INTEGER(ushort, unsigned short)
CUDA100_HALF_AND_INTEGER(int, int)
CUDA100_HALF_AND_INTEGER(uint, unsigned)
CUDA100_HALF_AND_INTEGER(ll, long long)
CUDA100_HALF_AND_INTEGER(ull, unsigned long long)
CUDA100_FROM_HALF(__half2char_rz, signed char, truncf)
CUDA100_FROM_HALF(__half2uchar_rz, unsigned char, truncf)
