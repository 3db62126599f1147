// A kernel for each family of functions in cuda_fp16.h. families.rs says what each must give.
#include <cuda_fp16.h>

struct Operands {
  unsigned a, b, c;
};

using Bits = unsigned long long;

struct Results {
  Bits a, b, c, d;
};

template <class T>
__device__ Bits bits(T integer) {
  return integer;
}
__device__ Bits bits(float value) { return __float_as_uint(value); }
__device__ Bits bits(half value) { return __half_as_ushort(value); }
__device__ Bits bits(half2 pair) { return *reinterpret_cast<unsigned*>(&pair); }

template <class A, class B = int, class C = int, class D = int>
__device__ Results results(A a, B b = 0, C c = 0, D d = 0) {
  return {bits(a), bits(b), bits(c), bits(d)};
}

// `in` has three rows of n words, which are there as `it` and as the half2s a, b and c. `out` has four rows.
#define KERNEL(name, ...)                                                                                        \
  extern "C" __global__ void name(const unsigned* __restrict__ in, Bits* __restrict__ out, int n) {              \
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {                    \
      const Operands it = {in[i], in[n + i], in[2 * n + i]};                                                     \
      const auto compute = [&](const half2& a, const half2& b, const half2& c) { return results(__VA_ARGS__); }; \
      const half2* pairs = reinterpret_cast<const half2*>(&it);                                                  \
      const Results all = compute(pairs[0], pairs[1], pairs[2]);                                                 \
      out[i] = all.a, out[n + i] = all.b, out[2 * n + i] = all.c, out[3 * n + i] = all.d;                        \
    }                                                                                                            \
  }

#define UNARY(name, one, two) KERNEL(name, one(a.x), one(a.y), two(a))
#define BINARY(name, one, two) KERNEL(name, one(a.x, b.x), one(a.y, b.y), two(a, b))
#define TERNARY(name, one, two) KERNEL(name, one(a.x, b.x, c.x), one(a.y, b.y, c.y), two(a, b, c))
#define COMPARISON(name) KERNEL(name, __h##name(a.x, b.x), __h##name(a.y, b.y), __h##name##2(a, b), __hb##name##2(a, b))
#define ROUNDINGS(name, function, x) \
  KERNEL(name, function##_rn(x), function##_rz(x), function##_rd(x), function##_ru(x))
#define INTEGER(name, T)                   \
  ROUNDINGS(to_##name, __half2##name, a.x) \
  ROUNDINGS(from_##name, __##name##2half, static_cast<T>(static_cast<Bits>(it.b) << 32 | it.a))

UNARY(absolute, __habs, __habs2)
UNARY(toward_zero, htrunc, h2trunc)
UNARY(upward, hceil, h2ceil)
UNARY(downward, hfloor, h2floor)
UNARY(nearest, hrint, h2rint)
KERNEL(to_float, __half2float(a.x), __high2float(a), __low2float(a), __half22float2(a).y)
KERNEL(classify, __hisnan(a.x), __hisinf(a.y), __hisnan2(a))

ROUNDINGS(from_float, __float2half, __uint_as_float(it.a))
KERNEL(from_floats, __float2half(__uint_as_float(it.a)), __float2half2_rn(__uint_as_float(it.b)),
       __floats2half2_rn(__uint_as_float(it.a), __uint_as_float(it.b)),
       __float22half2_rn(make_float2(__uint_as_float(it.a), __uint_as_float(it.b))))
INTEGER(short, short)
INTEGER(ushort, unsigned short)
INTEGER(int, int)
INTEGER(uint, unsigned)
INTEGER(ll, long long)
INTEGER(ull, unsigned long long)

BINARY(add, __hadd, __hadd2)
BINARY(subtract, __hsub, __hsub2)
BINARY(multiply, __hmul, __hmul2)
BINARY(divide, __hdiv, __h2div)
BINARY(add_sat, __hadd_sat, __hadd2_sat)
BINARY(subtract_sat, __hsub_sat, __hsub2_sat)
BINARY(multiply_sat, __hmul_sat, __hmul2_sat)
TERNARY(multiply_add, __hfma, __hfma2)
TERNARY(multiply_add_sat, __hfma_sat, __hfma2_sat)
KERNEL(operators, a.x + b.x, a.y - b.y, (a * b), a / b)

COMPARISON(eq)
COMPARISON(ne)
COMPARISON(lt)
COMPARISON(le)
COMPARISON(gt)
COMPARISON(ge)
COMPARISON(equ)
COMPARISON(neu)
COMPARISON(ltu)
COMPARISON(leu)
COMPARISON(gtu)
COMPARISON(geu)

KERNEL(regroup, __lows2half2(a, b), __highs2half2(a, b), __lowhigh2highlow(a), __halves2half2(a.y, b.x))
KERNEL(repeat, __low2half2(a), __high2half2(a), __half2half2(__low2half(b)), __high2half(b))
KERNEL(shuffle, __shfl_xor_sync(~0u, a, 1), __shfl_sync(~0u, a.y, 3), __shfl_down_sync(~0u, b, 2),
       __ldg(reinterpret_cast<const half2*>(in + 2 * n + i)))

// The Nano's toolkit lacks these, or defines them otherwise, or approximates them in ways that nobody has compared.
#if !defined(__CUDACC_VER_MAJOR__) || __CUDACC_VER_MAJOR__ >= 12
UNARY(negate, __hneg, __hneg2)
UNARY(root, hsqrt, h2sqrt)
UNARY(inverse_root, hrsqrt, h2rsqrt)
UNARY(inverse, hrcp, h2rcp)
UNARY(log_e, hlog, h2log)
UNARY(log_2, hlog2, h2log2)
UNARY(log_10, hlog10, h2log10)
UNARY(exp_e, hexp, h2exp)
UNARY(exp_2, hexp2, h2exp2)
UNARY(exp_10, hexp10, h2exp10)
UNARY(sine, hsin, h2sin)
UNARY(cosine, hcos, h2cos)
BINARY(least, __hmin, __hmin2)
BINARY(greatest, __hmax, __hmax2)
BINARY(least_or_nan, __hmin_nan, __hmin2_nan)
BINARY(greatest_or_nan, __hmax_nan, __hmax2_nan)
TERNARY(multiply_add_relu, __hfma_relu, __hfma2_relu)
KERNEL(from_double, __double2half(__longlong_as_double(static_cast<Bits>(it.b) << 32 | it.a)))
KERNEL(casts, static_cast<int>(a.x), static_cast<unsigned char>(a.x), static_cast<bool>(a.x), half(short(it.a)))
KERNEL(relations, a.x != b.x, a.y <= b.y, a == b, a > b)
#endif
