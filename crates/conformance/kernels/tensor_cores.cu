// wmma, and the PTX beneath it. The inputs are small whole numbers, so every sum is exact.
#include <cuda_bf16.h>
#include <mma.h>

#include "operands.cuh"

using namespace nvcuda::wmma;

constexpr int kStride = 48, kWarps = 8;

__device__ int small(unsigned word, int i) { return (word * (2 * i + 1) * 2654435761u >> 29); }

template <class Fragment>
__device__ unsigned long long held(const Fragment& fragment) {
  unsigned long long all = 0;
  for (int i = 0; i < fragment.num_elements; ++i) all = joined(float(fragment.x[i]), all);
  return all;
}

// What each lane holds of the factors and of their product, and the product as it is stored and loaded again.
template <int m, int n, int k, class Named, class T, class Sum, class LayoutA, class LayoutB>
__device__ unsigned long long product(Operands o) {
  __shared__ alignas(32) T factors[32 * kStride];
  __shared__ alignas(32) Sum sums[kWarps][m * n];
  for (int i = threadIdx.x; i < 32 * kStride; i += blockDim.x)
    factors[i] = T(float(small(o.a, i) - (T(-1) < T(0) ? 3 : 0)));
  __syncthreads();
  fragment<matrix_a, m, n, k, Named, LayoutA> a;
  fragment<matrix_b, m, n, k, Named, LayoutB> b;
  fragment<accumulator, m, n, k, Sum> c, again;
  load_matrix_sync(a, factors, kStride);
  load_matrix_sync(b, factors, 32);
  fill_fragment(c, Sum(1));
  c.x[3] = Sum(small(o.b, 0));
  mma_sync(c, a, b, c);
  Sum* mine = sums[threadIdx.x / 32];
  store_matrix_sync(mine, c, n, mem_row_major);
  __syncwarp();
  load_matrix_sync(again, mine, m, mem_col_major);
  return joined(held(a), held(b), held(c), held(again), float(mine[o.c % (m * n)]));
}

RESULT(half_16x16, (product<16, 16, 16, half, half, float, row_major, col_major>(o)))
RESULT(half_32x8, (product<32, 8, 16, half, half, half, col_major, row_major>(o)))
RESULT(half_8x32, (product<8, 32, 16, half, half, float, row_major, row_major>(o)))
RESULT(bfloat_16x16, (product<16, 16, 16, nv_bfloat16, nv_bfloat16, float, col_major, col_major>(o)))
RESULT(bfloat_8x32, (product<8, 32, 16, nv_bfloat16, nv_bfloat16, float, row_major, col_major>(o)))
RESULT(tf32_16x16, (product<16, 16, 8, precision::tf32, float, float, row_major, row_major>(o)))
RESULT(signed_16x16, (product<16, 16, 16, signed char, signed char, int, row_major, col_major>(o)))
RESULT(signed_8x32, (product<8, 32, 16, signed char, signed char, int, col_major, row_major>(o)))
RESULT(unsigned_32x8, (product<32, 8, 16, unsigned char, unsigned char, int, row_major, col_major>(o)))
RESULT(rounded_to_tf32, __float_to_tf32(o.x))

__device__ unsigned halves(unsigned word, int i) {
  return __half_as_ushort(small(word, i) - 3) << 16 | __half_as_ushort(small(word, i + 9));
}
__device__ unsigned bfloats(unsigned word, int i) {
  return __bfloat16_as_ushort(small(word, i)) << 16 | __bfloat16_as_ushort(small(word, i + 9) - 3);
}
// The low bits are those that TF32 ignores.
__device__ unsigned tf32(unsigned word, int i) { return __float_as_uint(small(word, i) + 1) | (word & 0x1fff); }
__device__ unsigned bytes(unsigned word, int i) { return word * (2 * i + 1); }

#define WIDE_MMA(name, opcode, Sum, constraint, make, factors)                                           \
  __device__ unsigned long long name##_of(Operands o) {                                                  \
    Sum d[4] = {Sum(small(o.c, 0)), 1, 2, 3};                                                            \
    asm("mma.sync.aligned." opcode " {%0, %1, %2, %3}, " factors ", {%0, %1, %2, %3};"                   \
        : constraint(d[0]), constraint(d[1]), constraint(d[2]), constraint(d[3])                         \
        : "r"(make(o.a, 0)), "r"(make(o.a, 1)), "r"(make(o.a, 2)), "r"(make(o.a, 3)), "r"(make(o.b, 0)), \
          "r"(make(o.b, 1)));                                                                            \
    return joined(d[0], d[1], d[2], d[3]);                                                               \
  }                                                                                                      \
  RESULT(name, name##_of(o))
#define SIX_REGISTERS "{%4, %5, %6, %7}, {%8, %9}"
#define THREE_REGISTERS "{%4, %5}, {%8}"
WIDE_MMA(mma_half_k16, "m16n8k16.row.col.f32.f16.f16.f32", float, "+f", halves, SIX_REGISTERS)
WIDE_MMA(mma_half_k8, "m16n8k8.row.col.f32.f16.f16.f32", float, "+f", halves, THREE_REGISTERS)
WIDE_MMA(mma_bfloat_k16, "m16n8k16.row.col.f32.bf16.bf16.f32", float, "+f", bfloats, SIX_REGISTERS)
WIDE_MMA(mma_bfloat_k8, "m16n8k8.row.col.f32.bf16.bf16.f32", float, "+f", bfloats, THREE_REGISTERS)
WIDE_MMA(mma_tf32, "m16n8k8.row.col.f32.tf32.tf32.f32", float, "+f", tf32, SIX_REGISTERS)
WIDE_MMA(mma_bytes_k32, "m16n8k32.row.col.s32.s8.u8.s32", int, "+r", bytes, SIX_REGISTERS)
WIDE_MMA(mma_bytes_k16, "m16n8k16.row.col.s32.u8.s8.s32", int, "+r", bytes, THREE_REGISTERS)

__device__ unsigned long long in_halves(Operands o) {
  unsigned low = halves(o.c, 0), high = halves(o.c, 1);
  asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%8, %9};"
      : "=r"(low), "=r"(high)
      : "r"(halves(o.a, 0)), "r"(halves(o.a, 1)), "r"(halves(o.a, 2)), "r"(halves(o.a, 3)), "r"(halves(o.b, 0)),
        "r"(halves(o.b, 1)), "r"(low), "r"(high));
  return joined(low, high);
}
RESULT(mma_in_halves, in_halves(o))

__device__ unsigned long long matrices(Operands o) {
  __shared__ uint4 rows[32 * kWarps];
  rows[threadIdx.x] = make_uint4(o.a, o.b, o.c, o.a ^ o.b);
  __syncwarp();
  const unsigned address = __cvta_generic_to_shared(&rows[threadIdx.x ^ 5]);
  unsigned r[7];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(address)
               : "memory");
  asm volatile("ldmatrix.sync.aligned.x2.trans.m8n8.shared.b16 {%0, %1}, [%2];"
               : "=r"(r[4]), "=r"(r[5])
               : "r"(address)
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(r[6]) : "r"(address) : "memory");
  __syncwarp();
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(address), "r"(o.b), "r"(o.c)
               : "memory");
  __syncwarp();
  return joined(r[0], r[1], r[2], r[3], r[4], r[5], r[6], rows[threadIdx.x].x, rows[threadIdx.x].w);
}
RESULT(moved_matrices, matrices(o))
