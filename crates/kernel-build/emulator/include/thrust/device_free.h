// In place of Thrust's, whose C++ back end would use `free`.
#pragma once

#include <thrust/device_ptr.h>

// `probe` stands in for Thrust with empty headers.
#ifdef THRUST_DEVICE_SYSTEM
#include "cuda100_toolkit.h"

namespace thrust {

inline void device_free(device_ptr<void> pointer) { cudaFree(pointer.get()); }

}  // namespace thrust
#endif
