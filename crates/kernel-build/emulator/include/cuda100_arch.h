// The chip whose intrinsics are declared. Like nvcc's, a pass that compiles for no chip sees the newest.
#pragma once

#if defined(__CUDA_ARCH__)
#define CUDA100_ARCH __CUDA_ARCH__
#elif !defined(CUDA100_ARCH)
#define CUDA100_ARCH 10000
#endif
