// Programmatic dependent launch: a kernel whose launch is `overlapping()` may start before the one ahead of it has
// ended. In an ordinary launch these do nothing, and a build for a chip before sm_90 gets only ordinary launches.
#pragma once

namespace primitives {

// Once every block has called this or ended, the next launch may start. It says nothing of this kernel's results.
__device__ inline void let_next_launch_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Returns once the launches ahead have ended, and their results can be seen. Until then, write nothing to global
// memory, and read nothing that they write. Never read that through a `const __restrict__` pointer either.
__device__ inline void wait_for_earlier_launches() {
#ifdef CUDA100_EMULATOR
  cuda100::fence(cuda100::Scope::EarlierLaunches);  // It checks the rule whichever chip it follows.
#elif __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace primitives
