// Integer and SIMD intrinsics, and the overloads that nvcc picks. integers.tsv holds a digest of what a GPU gave.
#include "operands.cuh"

// Each byte is often 0, 1, 127, 128 or 255, so that lanes are often equal or at a limit.
__device__ unsigned edgy(unsigned word) {
  unsigned result = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    const unsigned byte = word >> shift & 0xff;
    result |= (byte & 8 ? byte : 0x80ff00ff807f0100ull >> byte % 8 * 8 & 0xff) << shift;
  }
  return result;
}

#define LANES(name, ...) RESULT(simd_##name, 1ull * __v##name##2(__VA_ARGS__) << 32 | __v##name##4(__VA_ARGS__))
#define UNARY(name) LANES(name, edgy(o.a))
#define BINARY(name) LANES(name, edgy(o.a), edgy(o.b))

UNARY(abs)
UNARY(absss)
UNARY(neg)
UNARY(negss)
BINARY(absdiffs)
BINARY(absdiffu)
BINARY(add)
BINARY(addss)
BINARY(addus)
BINARY(avgs)
BINARY(avgu)
BINARY(haddu)
BINARY(maxs)
BINARY(maxu)
BINARY(mins)
BINARY(minu)
BINARY(sads)
BINARY(sadu)
BINARY(sub)
BINARY(subss)
BINARY(subus)
BINARY(cmpeq)
BINARY(cmpne)
BINARY(cmpges)
BINARY(cmpgeu)
BINARY(cmpgts)
BINARY(cmpgtu)
BINARY(cmples)
BINARY(cmpleu)
BINARY(cmplts)
BINARY(cmpltu)
BINARY(seteq)
BINARY(setne)
BINARY(setges)
BINARY(setgeu)
BINARY(setgts)
BINARY(setgtu)
BINARY(setles)
BINARY(setleu)
BINARY(setlts)
BINARY(setltu)

__device__ long long wide(unsigned high, unsigned low) { return 1ull * high << 32 | low; }

RESULT(averages, joined(__hadd(int(o.a), int(o.b)), __rhadd(o.a, o.b), __uhadd(o.a, o.b), __urhadd(o.a, o.b)))
RESULT(wide_high_products,
       joined(__mul64hi(wide(o.a, o.b), wide(o.c, o.a)), __umul64hi(wide(o.a, o.b), wide(o.c, o.a))))
RESULT(clamped_funnel_shifts, joined(__funnelshift_lc(o.a, o.b, o.c % 70), __funnelshift_rc(o.a, o.b, o.c % 70)))
RESULT(wide_min_max, joined(llmin(wide(o.a, o.b), wide(o.c, o.a)), llmax(wide(o.a, o.b), wide(o.c, o.a)),
                            ullmin(wide(o.a, o.b), wide(o.c, o.a)), ullmax(wide(o.a, o.b), wide(o.c, o.a))))
RESULT(mixed_min_max, joined(min(int(o.a), o.b), max(o.a, int(o.b)), min(short(o.a), short(o.b))))
RESULT(nth_set_bit, __fns(o.a, o.b % 32, static_cast<int>(o.c % 41) - 20))
RESULT(permuted_by_any_selector, __byte_perm(o.a, o.b, o.c))
RESULT(vote_uniform, __uni_sync(kAll, t & 64 ? o.a % 40 : o.a % 40 == 0))

__device__ bool clocks_advance() {
  const long long start = clock64();
  const clock_t short_start = clock();
  while (clock64() - start < 20000) {
  }
  return clock() != short_start;
}
RESULT(clocks, clocks_advance())

// nvcc takes many of these from the host's C++ library, which NVRTC does not read.
#ifndef __CUDACC_RTC__
template <class A, class B>
constexpr bool kSame = false;
template <class A>
constexpr bool kSame<A, A> = true;
#define GIVES(Type, call) static_assert(kSame<Type, decltype(call)>, #call " should give " #Type)

__device__ void overloads(float f, double d, int i, uint u, ushort s, ulong l, long long ll) {
  GIVES(float, abs(f));
  GIVES(float, fabs(f));
  GIVES(float, sqrt(f));
  GIVES(float, exp(f));
  GIVES(float, exp10(f));
  GIVES(float, log(f));
  GIVES(float, pow(f, f));
  GIVES(float, floor(f));
  GIVES(float, round(f));
  GIVES(float, fma(f, f, f));
  GIVES(float, fmin(f, f));
  GIVES(float, min(f, f));
  GIVES(float, rsqrt(f));
  GIVES(float, rcbrt(f));
  GIVES(float, sinpi(f));
  GIVES(float, erfinv(f));
  GIVES(float, normcdf(f));
  GIVES(float, j0(f));
  GIVES(float, frexp(f, &i));
  GIVES(float, modf(f, &f));
  GIVES(float, std::fmax(f, f));
  GIVES(double, abs(d));
  GIVES(double, sqrt(i));
  GIVES(double, exp(u));
  GIVES(double, exp10(d));
  GIVES(double, pow(f, d));
  GIVES(double, pow(i, i));
  GIVES(double, pow(f, i));
  GIVES(double, min(f, d));
  GIVES(double, fmax(f, d));
  GIVES(double, fmax(f, i));
  GIVES(double, rsqrt(d));
  GIVES(double, frexp(i, &i));
  GIVES(int, abs(i));
  GIVES(int, abs(short(s)));
  GIVES(int, min(s, s));
  GIVES(int, max(i, s));
  GIVES(uint, min(i, u));
  GIVES(ulong, max(l, l));
  GIVES(long long, abs(ll));
  GIVES(long long, llround(f));
  GIVES(bool, isnan(f));
  GIVES(bool, isinf(d));
  GIVES(bool, isfinite(f));
  GIVES(bool, signbit(f));
}
#endif
