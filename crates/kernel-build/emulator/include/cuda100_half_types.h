// A 16-bit float and its pair, and the conversions to and from them. It is included once for each format, with the
// macros that cuda100_half_common.h lists.
//
// Both types copy as plain bytes, and each function here reads an operand once, whole. So the emulator sees the
// accesses that a GPU would make.

struct alignas(2) CUDA100_HALF_RAW {
  unsigned short x;
};

struct alignas(4) CUDA100_HALF2_RAW {
  unsigned short x, y;
};

#define CUDA100_HALF_FROM(T) \
  CUDA100_HALF(T value) : __x(cuda100::CUDA100_FORMAT::round_to_half(cuda100::to_odd(value))) {}
#define CUDA100_HALF_TO(Int) \
  operator Int() const { return cuda100::half_to_integer<Int>(trunc(cuda100::CUDA100_FORMAT::widen_half(__x))); }
#define CUDA100_HALF_CASTS(Int) \
  CUDA100_HALF_FROM(Int) CUDA100_HALF_FROM(unsigned Int) CUDA100_HALF_TO(Int) CUDA100_HALF_TO(unsigned Int)

struct alignas(2) CUDA100_HALF {
  CUDA100_HALF() = default;
  CUDA100_UNSEEN CUDA100_HALF(cuda100::FromBits, unsigned bits) : __x(bits) {}
  constexpr CUDA100_HALF(const CUDA100_HALF_RAW& raw) : __x(raw.x) {}
  operator CUDA100_HALF_RAW() const { return {__x}; }
  operator CUDA100_HALF_RAW() const volatile { return {__x}; }
  // As a template, it loses to the plain assignment wherever that will do.
  template <class = void>
  void operator=(const CUDA100_HALF_RAW& raw) volatile {
    __x = raw.x;
  }

#ifndef CUDA100_HALF_NO_CASTS
  CUDA100_HALF_FROM(float)
  CUDA100_HALF(double value) : __x(cuda100::CUDA100_FORMAT::double_to_half(value)) {}
  CUDA100_HALF_CASTS(short)
  CUDA100_HALF_CASTS(int)
  CUDA100_HALF_CASTS(long)
  CUDA100_HALF_CASTS(long long)
  CUDA100_HALF_TO(char)
  CUDA100_HALF_TO(signed char)
  CUDA100_HALF_TO(unsigned char)
  operator float() const { return cuda100::CUDA100_FORMAT::widen_half(__x); }
  operator bool() const { return __x & 0x7fff; }
#endif

 protected:
  unsigned short __x;
};

namespace cuda100 {
CUDA100_UNSEEN unsigned bits_of(const CUDA100_HALF& h) { return *reinterpret_cast<const unsigned short*>(&h); }
}  // namespace cuda100

struct alignas(4) CUDA100_HALF2 {
  CUDA100_HALF x, y;

  CUDA100_HALF2() = default;
  CUDA100_UNSEEN CUDA100_HALF2(cuda100::FromBits, unsigned bits) { *reinterpret_cast<unsigned*>(this) = bits; }
  constexpr CUDA100_HALF2(const CUDA100_HALF& low, const CUDA100_HALF& high) : x(low), y(high) {}
  CUDA100_HALF2(const CUDA100_HALF2_RAW& raw)
      : CUDA100_HALF2(cuda100::FromBits::Tag, *reinterpret_cast<const unsigned*>(&raw)) {}
  operator CUDA100_HALF2_RAW() const { return *reinterpret_cast<const CUDA100_HALF2_RAW*>(this); }
};

namespace cuda100 {
CUDA100_UNSEEN unsigned bits_of(const CUDA100_HALF2& h) { return *reinterpret_cast<const unsigned*>(&h); }
}  // namespace cuda100

// Each defines a function whose result has the bits `result`, in terms of its operands' bits a, b and c.
#define CUDA100_HALF_BODY(operands, ...)     \
  {                                          \
    using namespace cuda100;                 \
    using namespace cuda100::CUDA100_FORMAT; \
    operands;                                \
    return {FromBits::Tag, __VA_ARGS__};     \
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

inline short CUDA100_NAMED(__, _as_short)(const CUDA100_HALF& h) { return cuda100::bits_of(h); }
inline unsigned short CUDA100_NAMED(__, _as_ushort)(const CUDA100_HALF& h) { return cuda100::bits_of(h); }
inline CUDA100_HALF CUDA100_NAMED(__ushort_as_, )(unsigned short bits) { return {cuda100::FromBits::Tag, bits}; }
inline CUDA100_HALF CUDA100_NAMED(__short_as_, )(short bits) { return CUDA100_NAMED(__ushort_as_, )(bits); }

CUDA100_HALF_1(CUDA100_HALF, CUDA100_NAMED(__low2, ), CUDA100_HALF2, a)
CUDA100_HALF_1(CUDA100_HALF, CUDA100_NAMED(__high2, ), CUDA100_HALF2, a >> 16)
CUDA100_HALF_1(CUDA100_HALF2, CUDA100_HALF_DOUBLED, CUDA100_HALF, pair_of(a, a))
CUDA100_HALF_1(CUDA100_HALF2, CUDA100_NAMED(__low2, 2), CUDA100_HALF2, pair_of(a, a))
CUDA100_HALF_1(CUDA100_HALF2, CUDA100_NAMED(__high2, 2), CUDA100_HALF2, pair_of(a >> 16, a >> 16))
CUDA100_HALF_1(CUDA100_HALF2, __lowhigh2highlow, CUDA100_HALF2, pair_of(a >> 16, a))
CUDA100_HALF_2(CUDA100_HALF2, CUDA100_NAMED(__halves2, 2), CUDA100_HALF, pair_of(a, b))
CUDA100_HALF_2(CUDA100_HALF2, CUDA100_NAMED(make_, 2), CUDA100_HALF, pair_of(a, b))
CUDA100_HALF_2(CUDA100_HALF2, CUDA100_NAMED(__lows2, 2), CUDA100_HALF2, pair_of(a, b))
CUDA100_HALF_2(CUDA100_HALF2, CUDA100_NAMED(__highs2, 2), CUDA100_HALF2, pair_of(a >> 16, b >> 16))

inline float CUDA100_NAMED(__, 2float)(const CUDA100_HALF& h) {
  return cuda100::CUDA100_FORMAT::widen_half(cuda100::bits_of(h));
}
inline float __low2float(const CUDA100_HALF2& h) { return cuda100::CUDA100_FORMAT::widen_half(cuda100::bits_of(h)); }
inline float __high2float(const CUDA100_HALF2& h) {
  return cuda100::CUDA100_FORMAT::widen_half(cuda100::bits_of(h) >> 16);
}
inline float2 CUDA100_NAMED(__, 22float2)(const CUDA100_HALF2& h) {
  const unsigned bits = cuda100::bits_of(h);
  return {cuda100::CUDA100_FORMAT::widen_half(bits), cuda100::CUDA100_FORMAT::widen_half(bits >> 16)};
}

inline CUDA100_HALF CUDA100_NAMED(__float2, )(float x) {
  return {cuda100::FromBits::Tag, cuda100::CUDA100_FORMAT::round_to_half(x)};
}
inline CUDA100_HALF CUDA100_NAMED(__double2, )(double x) {
  return {cuda100::FromBits::Tag, cuda100::CUDA100_FORMAT::double_to_half(x)};
}
inline CUDA100_HALF2 CUDA100_NAMED(__floats2, 2_rn)(float low, float high) {
  return {cuda100::FromBits::Tag,
          cuda100::pair_of(cuda100::CUDA100_FORMAT::round_to_half(low), cuda100::CUDA100_FORMAT::round_to_half(high))};
}
inline CUDA100_HALF2 CUDA100_NAMED(__float2, 2_rn)(float x) { return CUDA100_NAMED(__floats2, 2_rn)(x, x); }
inline CUDA100_HALF2 CUDA100_NAMED(__float22, 2_rn)(float2 both) {
  return CUDA100_NAMED(__floats2, 2_rn)(both.x, both.y);
}

#define CUDA100_TO_HALF(name, From, rounding)                                                         \
  inline CUDA100_HALF name(From x) {                                                                  \
    return {cuda100::FromBits::Tag,                                                                   \
            cuda100::CUDA100_FORMAT::round_to_half(cuda100::to_odd(x), cuda100::Rounding::rounding)}; \
  }
#define CUDA100_TO_HALF_ROUNDINGS(name, From)                        \
  CUDA100_TO_HALF(CUDA100_NAMED(__##name##2, _rn), From, Nearest)    \
  CUDA100_TO_HALF(CUDA100_NAMED(__##name##2, _rz), From, TowardZero) \
  CUDA100_TO_HALF(CUDA100_NAMED(__##name##2, _rd), From, Down)       \
  CUDA100_TO_HALF(CUDA100_NAMED(__##name##2, _ru), From, Up)
#define CUDA100_FROM_HALF(name, Int, whole) \
  inline Int name(const CUDA100_HALF& h) { return cuda100::half_to_integer<Int>(whole(CUDA100_NAMED(__, 2float)(h))); }
#define CUDA100_HALF_AND_INTEGER(name, Int)                           \
  CUDA100_TO_HALF_ROUNDINGS(name, Int)                                \
  CUDA100_FROM_HALF(CUDA100_NAMED(__, 2##name##_rn), Int, nearbyintf) \
  CUDA100_FROM_HALF(CUDA100_NAMED(__, 2##name##_rz), Int, truncf)     \
  CUDA100_FROM_HALF(CUDA100_NAMED(__, 2##name##_rd), Int, floorf)     \
  CUDA100_FROM_HALF(CUDA100_NAMED(__, 2##name##_ru), Int, ceilf)

CUDA100_TO_HALF_ROUNDINGS(float, float)
CUDA100_HALF_AND_INTEGER(short, short)
CUDA100_HALF_AND_INTEGER(ushort, unsigned short)
CUDA100_HALF_AND_INTEGER(int, int)
CUDA100_HALF_AND_INTEGER(uint, unsigned)
CUDA100_HALF_AND_INTEGER(ll, long long)
CUDA100_HALF_AND_INTEGER(ull, unsigned long long)
CUDA100_FROM_HALF(CUDA100_NAMED(__, 2char_rz), signed char, truncf)
CUDA100_FROM_HALF(CUDA100_NAMED(__, 2uchar_rz), unsigned char, truncf)
