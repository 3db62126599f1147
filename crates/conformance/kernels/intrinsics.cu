// Warp operations, atomics and conversions on arbitrary bits. intrinsics.tsv holds a digest of what an H200 gave.

#include "operands.cuh"

constexpr int kThreads = 4096;

__device__ int width(Operands o) { return 1 << __shfl_sync(kAll, o.c, 0) % 6; }

// Each thread updates a word of its own, and the result joins what it read with what it left.
template <class T, class Update>
__device__ unsigned long long updated(T initial, Update update) {
  __shared__ T cells[256];
  cells[threadIdx.x] = initial;
  const T old = update(&cells[threadIdx.x]);
  return bits(old) * 3 + bits(cells[threadIdx.x]);
}
#define ATOMIC(name, T, initial, call) RESULT(name, updated<T>(initial, [=](T* at) { return call; }))

RESULT(shuffle_index, __shfl_sync(kAll, o.a, static_cast<int>(o.b % 128) - 64, width(o)))
RESULT(shuffle_up, __shfl_up_sync(kAll, o.a, o.b % 40, width(o)))
RESULT(shuffle_down, __shfl_down_sync(kAll, o.a, o.b % 40, width(o)))
RESULT(shuffle_xor, __shfl_xor_sync(kAll, o.a, o.b % 40, width(o)))
RESULT(shuffle_double, __shfl_xor_sync(kAll, static_cast<double>(o.x), 5))
RESULT(vote_ballot, __ballot_sync(kAll, o.a & 4))
RESULT(vote_any_all, 2 * __any_sync(kAll, o.a % 40 == 0) + __all_sync(kAll, o.b % 40))
RESULT(barrier_count, __syncthreads_count(o.a & 1))
RESULT(barrier_and, __syncthreads_and(o.a % 300))
RESULT(barrier_or, __syncthreads_or(o.a % 300 == 0))
ATOMIC(atomic_add, int, o.a, atomicAdd(at, o.b))
ATOMIC(atomic_sub, unsigned, o.a, atomicSub(at, o.b))
ATOMIC(atomic_add_float, float, o.x, atomicAdd(at, o.y))
ATOMIC(atomic_min, int, o.a, atomicMin(at, static_cast<int>(o.b)))
ATOMIC(atomic_max, unsigned, o.a, atomicMax(at, o.b))
ATOMIC(atomic_inc, unsigned, o.a % 8, atomicInc(at, o.b % 8))
ATOMIC(atomic_dec, unsigned, o.a % 8, atomicDec(at, o.b % 8))
ATOMIC(atomic_cas, unsigned, o.a % 3, atomicCAS(at, o.b % 3, o.c))
ATOMIC(atomic_and, unsigned, o.a, atomicAnd(at, o.b))
ATOMIC(atomic_xor, unsigned, o.a, atomicXor(at, o.b))
ATOMIC(atomic_exchange_wide, unsigned long long, o.a, atomicExch(at, 77ull * o.b * o.c))
RESULT(to_int_nearest, __float2int_rn(o.x))
RESULT(to_int_toward_zero, __float2int_rz(o.x))
RESULT(to_int_down, __float2int_rd(o.x))
RESULT(to_int_up, __float2int_ru(o.x))
RESULT(to_unsigned, __float2uint_rn(o.x))
RESULT(to_long_long, __float2ll_rz(o.x))
RESULT(double_to_int, __double2int_rn(o.x))
RESULT(from_int, __int2float_rn(o.a))
RESULT(from_unsigned, __uint2float_rn(o.a))
RESULT(saturated, __saturatef(o.x))
RESULT(smaller, fminf(o.x, o.y))
RESULT(larger, fmaxf(o.x, o.y))
RESULT(fused, __fmaf_rn(o.x, o.y, awkward(o.c)))
RESULT(quotient, __fdiv_rn(o.x, o.y))
RESULT(root, __fsqrt_rn(o.x))
RESULT(bit_counts, __popc(o.a) + 100 * __clz(o.b >> o.c % 32) + 10000 * __ffs(o.b << o.c % 32))
RESULT(reversed_bits, __brev(o.a))
RESULT(high_products, __mulhi(o.a, o.b) ^ __umulhi(o.b, o.c))
RESULT(short_products, __mul24(o.a, o.b) ^ __umul24(o.b, o.c))
RESULT(permuted_bytes, __byte_perm(o.a, o.b, o.c & 0x7777))
RESULT(funnel_shifts, __funnelshift_l(o.a, o.b, o.c) ^ __funnelshift_r(o.b, o.a, o.c))
RESULT(differences, __sad(o.a, o.b, o.c) ^ __usad(o.a, o.c, o.b))
