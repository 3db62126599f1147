// Included ahead of a .cu file's host pass: what its launches, kernels and variables are translated into.
#pragma once

#include <typeinfo>

#include "cuda100_prelude.h"

// Never defined, so that host code which uses one fails to link.
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;

namespace cuda100 {

struct Argument {
  const void* address;
  size_t bytes;
};

}  // namespace cuda100

// `module` names the .cu file, and `kernel` or `name` something in it.
extern "C" {
void cuda100Configure(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream);
void cuda100EndLaunch();
void cuda100Submit(const char* module, const char* kernel, const cuda100::Argument* arguments);
void* cuda100Variable(const char* module, const char* name, size_t namesakes, const void* symbol, size_t bytes,
                      bool is_managed);
[[noreturn]] void cuda100DeviceOnly();
}

namespace cuda100 {

// `k<<<c>>>(a)` becomes `(Configuration(c), k(a))`, so that C++ itself picks the overload and deduces the template.
struct Configuration {
  Configuration(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = 0) {
    cuda100Configure(grid, block, shared_bytes, stream);
  }
  ~Configuration() { cuda100EndLaunch(); }
};

template <class T>
Argument argument(const T& value) {
  return {(const void*)__builtin_addressof(value), sizeof value};
}

// A kernel's whole body on the host.
template <class... Arguments>
void submit(const char* module, const char* kernel, Arguments... arguments) {
  const Argument all[] = {arguments..., {}};
  cuda100Submit(module, kernel, all);
}

// Ties the host's copy of a variable to the device's, and returns the device's.
template <class T>
T* variable(const char* module, const char* name, size_t namesakes, T& symbol, bool is_managed) {
  const Argument copy = argument(symbol);
  return static_cast<T*>(cuda100Variable(module, name, namesakes, copy.address, copy.bytes, is_managed));
}

}  // namespace cuda100
