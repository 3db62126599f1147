// Included ahead of every .cu file that is compiled for the emulator: what nvcc provides without being asked.
#pragma once

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cstdlib>

#include "cuda100_abi.h"
#include "cuda100_api.h"
#include "cuda100_atomics.h"
#include "cuda100_glue.h"
#include "cuda100_integers.h"
#include "cuda100_math.h"
#include "cuda100_ptx.h"
#include "cuda100_sync.h"
#include "cuda100_textures.h"
#include "cuda100_vectors.h"

#define __CUDACC__ 1
#define CUDA100_EMULATOR 1
#define __align__(bytes) __attribute__((aligned(bytes)))

// Linux's C library has these, and Apple's lacks some.
using uint = unsigned;
using ulong = unsigned long;
using ushort = unsigned short;

constexpr int warpSize = 32;

[[noreturn]] inline void __trap() { cuda100::trap(); }
inline void __brkpt() { cuda100::trap(); }
inline void __prof_trigger(int) {}

#define CUDA100_CACHE_HINTED_LOAD(name) \
  template <class T>                    \
  T name(const T* address) {            \
    return *address;                    \
  }
CUDA100_CACHE_HINTED_LOAD(__ldg)
CUDA100_CACHE_HINTED_LOAD(__ldca)
CUDA100_CACHE_HINTED_LOAD(__ldcg)
CUDA100_CACHE_HINTED_LOAD(__ldcs)
CUDA100_CACHE_HINTED_LOAD(__ldcv)
CUDA100_CACHE_HINTED_LOAD(__ldlu)

#define CUDA100_CACHE_HINTED_STORE(name)                             \
  template <class T>                                                 \
  void name(T* address, typename cuda100::Identity<T>::Type value) { \
    *address = value;                                                \
  }
CUDA100_CACHE_HINTED_STORE(__stcg)
CUDA100_CACHE_HINTED_STORE(__stcs)
CUDA100_CACHE_HINTED_STORE(__stwb)
CUDA100_CACHE_HINTED_STORE(__stwt)
