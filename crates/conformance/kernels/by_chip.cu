// Intrinsics that only some chips have. Each row of by_chip.tsv names the chip that it is compiled for.
#include "operands.cuh"

#if __CUDA_ARCH__ < 700
__device__ unsigned long long maskless(Operands o) {
  const unsigned picked = __shfl(o.a, o.b % 32), up = __shfl_up(o.a, 3), down = __shfl_down(o.a, 2, 8);
  const unsigned across = __shfl_xor(o.a, 5), ballot = __ballot(o.a & 1), any = __any(o.a % 40 == 0);
  return joined(picked, up, down, across, ballot, any, __all(o.b % 40));
}

RESULT(without_masks, maskless(o))
#endif

#if __CUDA_ARCH__ >= 800
__device__ unsigned some(Operands o) {
  const unsigned chosen = __ballot_sync(kAll, o.c % 3);
  return o.c % 3 ? chosen : ~chosen;
}

__device__ unsigned long long matches(Operands o) {
  int are_equal;
  const unsigned mask = some(o), any = __match_any_sync(mask, o.a % 5), bitwise = __match_any_sync(mask, o.x);
  const unsigned all = __match_all_sync(mask, 1ull * (o.b % 30 == 0) << 40, &are_equal);
  __nanosleep(10);
  return joined(any, bitwise, all, are_equal);
}

__device__ unsigned long long reductions(Operands o) {
  const unsigned mask = some(o), sum = __reduce_add_sync(mask, o.a), most = __reduce_max_sync(mask, o.a);
  const int least = __reduce_min_sync(mask, int(o.a));
  const unsigned both = __reduce_and_sync(mask, o.a | o.b), either = __reduce_or_sync(mask, o.a & o.b);
  return joined(sum, most, least, both, either, __reduce_xor_sync(mask, o.a));
}

RESULT(matching_lanes, matches(o))
RESULT(reduced_lanes, reductions(o))
RESULT(dot_of_four, joined(__dp4a(o.a, o.b, o.c), __dp4a(int(o.a), int(o.b), int(o.c))))
RESULT(dot_of_two, joined(__dp2a_lo(o.a, o.b, o.c), __dp2a_hi(o.a, o.b, o.c), __dp2a_lo(int(o.a), int(o.b), int(o.c)),
                          __dp2a_hi(int(o.a), int(o.b), int(o.c))))
RESULT(dot_of_vectors, joined(__dp4a(make_char4(o.a, o.b, o.c, -1), make_char4(o.c, o.a, 3, o.b), 7),
                              __dp2a_hi(make_ushort2(o.a, o.b), make_uchar4(o.c, o.a, 3, o.b), o.c)))
#endif
