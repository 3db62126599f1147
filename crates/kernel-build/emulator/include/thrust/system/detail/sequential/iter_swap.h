// In place of Thrust's: swapping two elements is the one access that does not pass through `derived_cast` by itself.
#pragma once

#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/system/detail/sequential/execution_policy.h>

#include <cuda/std/utility>

namespace thrust::system::detail::sequential {

template <class Policy, class First, class Second>
void iter_swap(execution_policy<Policy>& policy, First first, Second second) {
  using ::cuda::std::swap;
  (void)thrust::detail::derived_cast(policy), swap(*thrust::raw_pointer_cast(first), *thrust::raw_pointer_cast(second));
}

}  // namespace thrust::system::detail::sequential
