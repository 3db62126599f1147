// Integer intrinsics, and the min and max overloads.
#pragma once

#include "cuda100_arch.h"
#include "cuda100_glue.h"
#include "cuda100_simd.h"
#include "cuda100_vectors.h"

#define CUDA100_MIN_MAX(Result, A, B)                                   \
  inline Result min(A a, B b) { return (Result)a < (Result)b ? a : b; } \
  inline Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
#define CUDA100_MIN_MAX_OF_WIDTH(T)                   \
  CUDA100_MIN_MAX(T, T, T)                            \
  CUDA100_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  CUDA100_MIN_MAX(unsigned T, T, unsigned T)          \
  CUDA100_MIN_MAX(unsigned T, unsigned T, T)
CUDA100_MIN_MAX_OF_WIDTH(int)
CUDA100_MIN_MAX_OF_WIDTH(long)
CUDA100_MIN_MAX_OF_WIDTH(long long)

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline cuda100::Bits ullmin(cuda100::Bits a, cuda100::Bits b) { return min(a, b); }
inline cuda100::Bits ullmax(cuda100::Bits a, cuda100::Bits b) { return max(a, b); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed |= (x >> bit & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline int __mulhi(int a, int b) { return static_cast<long long>(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<cuda100::Bits>(a) * b >> 32; }
inline cuda100::Bits __umul64hi(cuda100::Bits a, cuda100::Bits b) { return static_cast<__uint128_t>(a) * b >> 64; }
inline long long __mul64hi(long long a, long long b) { return static_cast<__int128_t>(a) * b >> 64; }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) { return unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8); }
inline int __hadd(int a, int b) { return (static_cast<long long>(a) + b) >> 1; }
inline int __rhadd(int a, int b) { return (1ll + a + b) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return (0ull + a + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (1ull + a + b) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + (unsigned(max(a, b)) - unsigned(min(a, b))); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (max(a, b) - min(a, b)); }

namespace cuda100 {
inline Bits join(unsigned low, unsigned high) { return static_cast<Bits>(high) << 32 | low; }
}  // namespace cuda100

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return cuda100::join(low, high) << (shift & 31) >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return cuda100::join(low, high) >> (shift & 31);
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (cuda100::join(low, high) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

#if CUDA100_ARCH >= 610
// Dot products of four bytes, or of two shorts with the low or the high two bytes, added to c.
#define CUDA100_DOT_PRODUCTS(Int, Bytes, Shorts)                                                                \
  inline Int __dp4a(Bytes a, Bytes b, Int c) { return 0u + c + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
  inline Int __dp2a_lo(Shorts a, Bytes b, Int c) { return 0u + c + a.x * b.x + a.y * b.y; }                     \
  inline Int __dp2a_hi(Shorts a, Bytes b, Int c) { return 0u + c + a.x * b.z + a.y * b.w; }                     \
  CUDA100_DOT_OF_WORDS(__dp4a, Int, Bytes, Bytes)                                                               \
  CUDA100_DOT_OF_WORDS(__dp2a_lo, Int, Shorts, Bytes)                                                           \
  CUDA100_DOT_OF_WORDS(__dp2a_hi, Int, Shorts, Bytes)
#define CUDA100_DOT_OF_WORDS(name, Int, A, B) \
  inline Int name(Int a, Int b, Int c) { return name(cuda100::bit_cast<A>(a), cuda100::bit_cast<B>(b), c); }
CUDA100_DOT_PRODUCTS(int, char4, short2)
CUDA100_DOT_PRODUCTS(unsigned, uchar4, ushort2)
#endif
