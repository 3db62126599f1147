// In place of Thrust's, which takes every kind of memory from `new`: containers get memory that kernels can use too.
#pragma once

#include <thrust/mr/fancy_pointer_resource.h>
#include <thrust/mr/new.h>
#include <thrust/system/cpp/pointer.h>

#include <new>

#include "cuda100_toolkit.h"

namespace cuda100 {

template <class Pointer, cudaMemoryType kType>
struct ThrustMemory final : thrust::mr::memory_resource<Pointer> {
  Pointer do_allocate(size_t bytes, size_t = 0) override {
    void* address;
    const cudaError_t error = kType == cudaMemoryTypeDevice    ? cudaMalloc(&address, bytes)
                              : kType == cudaMemoryTypeManaged ? cudaMallocManaged(&address, bytes)
                                                               : cudaMallocHost(&address, bytes);
    return error == cudaSuccess ? Pointer(address) : throw std::bad_alloc();
  }
  void do_deallocate(Pointer pointer, size_t, size_t = 0) override {
    kType == cudaMemoryTypeHost ? cudaFreeHost(pointer.get()) : cudaFree(pointer.get());
  }
};

}  // namespace cuda100

namespace thrust::system::cpp {

using memory_resource = mr::fancy_pointer_resource<mr::new_delete_resource, pointer<void>>;
using universal_memory_resource = ::cuda100::ThrustMemory<universal_pointer<void>, cudaMemoryTypeManaged>;
using universal_host_pinned_memory_resource = ::cuda100::ThrustMemory<pointer<void>, cudaMemoryTypeHost>;

}  // namespace thrust::system::cpp
