// In place of Thrust's, whose C++ back end would use `malloc`.
#pragma once

#include <thrust/device_ptr.h>

// `probe` stands in for Thrust with empty headers.
#ifdef THRUST_DEVICE_SYSTEM
#include <thrust/mr/device_memory_resource.h>

namespace thrust {

inline device_ptr<void> device_malloc(size_t bytes) {
  return device_ptr<void>(device_memory_resource().do_allocate(bytes).get());
}

template <class T>
device_ptr<T> device_malloc(size_t count) {
  return device_ptr<T>(static_cast<T*>(device_malloc(count * sizeof(T)).get()));
}

}  // namespace thrust
#endif
