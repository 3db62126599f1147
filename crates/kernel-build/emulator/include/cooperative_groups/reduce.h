// Reductions over a tile or a coalesced group. Every thread gets the result.
#pragma once

#include "scan.h"

namespace cooperative_groups {

template <unsigned Size, class T, class Operation>
T reduce(const thread_block_tile<Size>& tile, T value, Operation operation) {
  for (unsigned distance = Size / 2; distance > 0; distance /= 2)
    value = operation(value, tile.shfl_xor(value, distance));
  return value;
}

template <class T, class Operation>
T reduce(const coalesced_group& group, T value, Operation operation) {
  if (group.size() == 32) return cooperative_groups::reduce(thread_block_tile<32>(group), value, operation);
  return group.shfl(cooperative_groups::inclusive_scan(group, value, operation), group.size() - 1);
}

}  // namespace cooperative_groups
