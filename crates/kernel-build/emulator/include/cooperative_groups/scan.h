// Scans over a tile or a coalesced group, and the operations that they and `reduce` take. Values are joined in the
// order that NVIDIA's header joins them, so that sums of floats have the same bits.
#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

#define CUDA100_GROUP_OPERATION(name, result)       \
  template <class T>                                \
  struct name {                                     \
    T operator()(T a, T b) const { return result; } \
  };
CUDA100_GROUP_OPERATION(plus, a + b)
CUDA100_GROUP_OPERATION(less, b < a ? b : a)
CUDA100_GROUP_OPERATION(greater, a < b ? b : a)
CUDA100_GROUP_OPERATION(bit_and, (a & b))
CUDA100_GROUP_OPERATION(bit_or, a | b)
CUDA100_GROUP_OPERATION(bit_xor, a ^ b)

template <class Group, class T, class Operation = plus<T>>
T inclusive_scan(const Group& group, T value, Operation operation = {}) {
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    const T earlier = group.shfl_up(value, delta);
    if (delta <= group.thread_rank()) value = operation(value, earlier);
  }
  return value;
}

// The first thread gets zero, whatever the operation.
template <class Group, class T, class Operation = plus<T>>
T exclusive_scan(const Group& group, T value, Operation operation = {}) {
  const T earlier = group.shfl_up(cooperative_groups::inclusive_scan(group, value, operation), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

}  // namespace cooperative_groups
