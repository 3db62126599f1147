// Follows Thrust's header of this name, and adds `thrust::cuda::par`, which its C++ back end lacks.
#pragma once

#include_next <thrust/execution_policy.h>

// `probe` stands in for Thrust with empty headers.
#ifdef THRUST_DEVICE_SYSTEM
#include "cuda100_toolkit.h"

namespace thrust::cuda {

struct Policy : thrust::system::cpp::detail::par_t {
  // The algorithm would follow the stream's work, and the host would wait for it.
  const Policy& on(cudaStream_t stream) const { return cudaStreamSynchronize(stream), *this; }
};
inline const Policy par;

}  // namespace thrust::cuda
#endif
