// Inline PTX, but for that of the tensor cores.
#include <cuda_pipeline.h>

#include "operands.cuh"

// The text sees the result as %0, three words as %1 to %3, and two floats as %4 and %5.
#define PTX(T, constraint, text, first, second, third, x, y)                                       \
  [&] {                                                                                            \
    T result;                                                                                      \
    asm volatile(text : constraint(result) : "r"(first), "r"(second), "r"(third), "f"(x), "f"(y)); \
    return result;                                                                                 \
  }()
#define WORD_OF(text, first, second, third) PTX(unsigned, "=r", text, first, second, third, o.x, o.y)
#define WORD(text) WORD_OF(text, o.a, o.b, o.c)
#define REAL(text, x) PTX(float, "=f", text, o.a, o.b, o.c, x, o.y)

RESULT(special_registers,
       joined(WORD("mov.u32 %0, %%laneid;"), WORD("mov.u32 %0, %%lanemask_lt;"), WORD("mov.u32 %0, %%lanemask_le;"),
              WORD("mov.u32 %0, %%lanemask_gt;"), WORD("mov.u32 %0, %%lanemask_ge;"),
              WORD("mov.u32 %0, %%lanemask_eq;"), WORD("mov.u32 %0, %%tid.x;")))
RESULT(bit_fields, joined(WORD_OF("bfe.u32 %0, %1, %2, %3;", o.a, o.b % 40, o.c % 40),
                          WORD_OF("bfe.s32 %0, %1, %2, %3;", o.a, o.b % 40, o.c % 40),
                          WORD_OF("bfi.b32 %0, %1, 0x12345678, %2, %3;", o.a, o.b % 40, o.c % 40),
                          WORD_OF("bfind.u32 %0, %1;", o.a >> o.b % 32, 0, 0)))
RESULT(bytes_and_tables, joined(WORD("prmt.b32 %0, %1, %2, %3;"), WORD("lop3.b32 %0, %1, %2, %3, 0xea;"),
                                WORD("lop3.b32 %0, %1, %2, %3, 27;")))
RESULT(predicates, WORD("{ .reg .pred p; .reg .b32 t;\n\tsetp.lt.s32 p, %1, %2; add.s32 t, %3, -7; selp.b32 %0, t, %1, "
                        "p; @!p xor.b32 %0, %0, %2; }"))
RESULT(conversions,
       joined(WORD("cvt.rni.s32.f32 %0, %4;"), WORD("cvt.rzi.s32.f32 %0, %4;"), WORD("cvt.rn.f16x2.f32 %0, %4, %5;"),
              WORD("cvt.rn.bf16x2.f32 %0, %4, %5;"), REAL("cvt.rn.f32.s32 %0, %1;", o.x),
              REAL("{ .reg .b16 h; cvt.rn.f16.f32 h, %4; cvt.f32.f16 %0, h; }", o.x)))

// Powers of two, where an approximation is exact. Some are subnormal.
__device__ float exponent(Operands o) { return int(o.a % 260) - 140; }
__device__ float power(Operands o) { return ldexpf(1, exponent(o)); }
RESULT(approximations,
       joined(REAL("ex2.approx.ftz.f32 %0, %4;", exponent(o)), REAL("rcp.approx.ftz.f32 %0, %4;", power(o)),
              rintf(REAL("lg2.approx.ftz.f32 %0, %4;", power(o))), rintf(REAL("tanh.approx.f32 %0, %4;", exponent(o))),
              REAL("fma.rn.f32 %0, %4, %5, 0f3FC00000;", o.x)))

RESULT(across_lanes,
       joined(WORD("shfl.sync.bfly.b32 %0, %1, 3, 0x1f, -1;"), WORD("shfl.sync.up.b32 %0, %1, 2, 0x1800, 0xffffffff;"),
              WORD("shfl.sync.down.b32 %0, %1, 5, 0x101f, -1;"), WORD("shfl.sync.idx.b32 %0, %1, %2, 31, -1;"),
              WORD("{ .reg .pred p; setp.gt.u32 p, %1, %2; vote.sync.ballot.b32 %0, p, -1; }")))

__device__ unsigned long long moved(Operands o, const unsigned* in) {
  __shared__ uint2 pairs[256];
  unsigned word[4];
  int byte;
  asm("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4 + 16];"
      : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
      : "l"(in + 4 * threadIdx.x));
  asm volatile("prefetch.global.L2 [%0];" ::"l"(in));
  asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(unsigned(__cvta_generic_to_shared(pairs + threadIdx.x))),
               "r"(word[0]), "r"(word[3])
               : "memory");
  asm volatile("" ::: "memory");
  asm volatile("membar.cta; bar.sync 0;" ::: "memory");
  asm volatile(
      "{ .reg .u64 wide; .reg .u32 narrow; cvta.to.shared.u64 wide, %1; cvt.u32.u64 narrow, wide;"
      "ld.volatile.shared.s8 %0, [narrow+5]; }"
      : "=r"(byte)
      : "l"(pairs + o.a % 256)
      : "memory");
  return joined(word[1], word[2], byte, pairs[o.b % 256].x);
}
RESULT(loads_and_stores, moved(o, in))

__device__ unsigned long long copied(Operands o, const unsigned* in) {
  __shared__ uint4 stages[3][256];
  const unsigned first = __cvta_generic_to_shared(&stages[0][threadIdx.x]);
  const unsigned* from = in + 4 * threadIdx.x;
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], %2; cp.async.commit_group;" ::"r"(first), "l"(from),
               "n"(16));
  asm volatile("cp.async.ca.shared.global [%0 + 4096], [%1], 16, %2;" ::"r"(first), "l"(from + 4), "r"(o.a % 5 * 4));
  __pipeline_memcpy_async(&stages[2][threadIdx.x], from, 8);
  __pipeline_commit();
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  __syncthreads();
  const unsigned early = stages[0][o.b % 256].z;
  __pipeline_wait_prior(0);
  __syncthreads();
  return joined(early, stages[1][o.c % 256].x, stages[1][o.c % 256].w, stages[2][o.c % 256].y);
}
RESULT(asynchronous_copies, copied(o, in))
