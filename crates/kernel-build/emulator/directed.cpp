// Directed rounding, which the CPU does as a GPU does once it is told the direction. It is uninstrumented, so no other
// thread of the block runs while the direction is changed.
#include <fenv.h>

#include "cuda100_directed.h"

// The compiler does not know that the direction matters. It cannot move the operation out from between the two changes,
// since it must read `a` after the first and store the result before the second.
#define DEFINE(Result, name, parameters, operation, direction) \
  Result name parameters {                                     \
    fesetround(direction);                                     \
    asm volatile("" : "+m"(a) : : "memory");                   \
    const volatile Result result = operation;                  \
    fesetround(FE_TONEAREST);                                  \
    return result;                                             \
  }
#define DEFINE_DIRECTED(Result, name, parameters, operation)      \
  DEFINE(Result, name##_rz, parameters, operation, FE_TOWARDZERO) \
  DEFINE(Result, name##_rd, parameters, operation, FE_DOWNWARD)   \
  DEFINE(Result, name##_ru, parameters, operation, FE_UPWARD)

inline namespace cuda100_directed {
CUDA100_ROUNDED_OPERATIONS(DEFINE_DIRECTED)
}
