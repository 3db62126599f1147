// The atomic functions, for the types that CUDA gives them.
#pragma once

#include "cuda100_glue.h"

// `result` is the new value, in terms of `old`, `a` and `b`.
#define CUDA100_ATOMIC_BODY(T, kind, scope, first, second, result)                         \
  using namespace cuda100;                                                                 \
  const Update update = [](Bits old_bits, Bits a_bits, Bits b_bits) {                      \
    const T old = bit_cast<T>(old_bits), a = bit_cast<T>(a_bits), b = bit_cast<T>(b_bits); \
    return bit_cast<Bits, T>(result);                                                      \
  };                                                                                       \
  return bit_cast<T>(                                                                      \
      atomic(address, sizeof(T), Atomic::kind, Scope::scope, update, bit_cast<Bits>(first), bit_cast<Bits>(second)));

#define CUDA100_UPDATE_IN(scope, name, T, result) \
  inline T name(T* address, T value) { CUDA100_ATOMIC_BODY(T, Update, scope, value, value, result) }
#define CUDA100_SWAP_IN(scope, name, T, result)                            \
  inline T name(T* address, T expected, T value) {                         \
    CUDA100_ATOMIC_BODY(T, CompareAndSwap, scope, expected, value, result) \
  }

#if __CUDA_ARCH__ >= 600
#define CUDA100_EACH_SCOPE(define, name, T, result) \
  define(Device, name, T, result) define(Device, name##_system, T, result) define(Block, name##_block, T, result)
#else
#define CUDA100_EACH_SCOPE(define, name, T, result) define(Device, name, T, result)
#endif
#define CUDA100_ATOMIC(name, T, result) CUDA100_EACH_SCOPE(CUDA100_UPDATE_IN, name, T, result)

#define CUDA100_INTEGER_ATOMICS(T)                \
  CUDA100_ATOMIC(atomicAdd, T, old + a)           \
  CUDA100_ATOMIC(atomicExch, T, a)                \
  CUDA100_ATOMIC(atomicMin, T, a < old ? a : old) \
  CUDA100_ATOMIC(atomicMax, T, a > old ? a : old) \
  CUDA100_ATOMIC(atomicAnd, T, (old & a))         \
  CUDA100_ATOMIC(atomicOr, T, old | a)            \
  CUDA100_ATOMIC(atomicXor, T, old ^ a)           \
  CUDA100_EACH_SCOPE(CUDA100_SWAP_IN, atomicCAS, T, old == a ? b : old)

CUDA100_INTEGER_ATOMICS(int)
CUDA100_INTEGER_ATOMICS(unsigned)
CUDA100_INTEGER_ATOMICS(unsigned long long)
CUDA100_ATOMIC(atomicMin, long long, a < old ? a : old)
CUDA100_ATOMIC(atomicMax, long long, a > old ? a : old)
CUDA100_ATOMIC(atomicSub, int, old - a)
CUDA100_ATOMIC(atomicSub, unsigned, old - a)
CUDA100_ATOMIC(atomicInc, unsigned, old >= a ? 0 : old + 1)
CUDA100_ATOMIC(atomicDec, unsigned, old == 0 || old > a ? a : old - 1)
CUDA100_ATOMIC(atomicAdd, float, old + a)
CUDA100_ATOMIC(atomicExch, float, a)
#if __CUDA_ARCH__ >= 600
CUDA100_ATOMIC(atomicAdd, double, old + a)
#endif
#if __CUDA_ARCH__ >= 700
CUDA100_SWAP_IN(Device, atomicCAS, unsigned short, old == a ? b : old)
#endif
