// Follows Thrust's header of this name, and tells the runtime while an algorithm runs, so that it may use device
// memory.
#pragma once

#include_next <thrust/detail/execution_policy.h>

// Programs catch `thrust::system_error` without its header, which the CUDA back end brings.
#ifdef THRUST_DEVICE_SYSTEM
#include <thrust/system_error.h>
#endif

#ifndef __CUDA_ARCH__
extern "C" void cuda100EnterThrust();
extern "C" void cuda100LeaveThrust();

namespace cuda100 {

inline thread_local bool is_in_thrust = false;

struct ThrustCall {
  const bool is_outermost = !is_in_thrust;

  ThrustCall() {
    if (is_outermost) is_in_thrust = true, cuda100EnterThrust();
  }
  ~ThrustCall() {
    if (is_outermost) is_in_thrust = false, cuda100LeaveThrust();
  }
};

}  // namespace cuda100

// Every algorithm, and every access to one element, is a call of the form `f(derived_cast(policy), ...)`. A temporary
// among those arguments lives until that call returns.
#define derived_cast(...) derived_cast(((void)::cuda100::ThrustCall(), __VA_ARGS__))
#endif
