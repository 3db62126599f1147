// In place of Thrust's, which would give the device the same resource as the host.
#pragma once

#include <thrust/system/cpp/memory_resource.h>

namespace thrust {

using device_memory_resource = ::cuda100::ThrustMemory<cpp::pointer<void>, cudaMemoryTypeDevice>;
using system::cpp::universal_host_pinned_memory_resource;
using system::cpp::universal_memory_resource;

}  // namespace thrust
