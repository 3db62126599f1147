// The pipeline primitives: copies into shared memory that a thread starts, and waits for later.
#pragma once

#include "cuda100_ptx.h"

inline void __pipeline_memcpy_async(void* to, const void* from, size_t bytes, size_t zeros = 0) {
  cuda100_ptx::copy_async(cuda100_ptx::integer(to), cuda100_ptx::integer(from), bytes, bytes - zeros);
}
inline void __pipeline_commit() { cuda100::async_copy(cuda100::Async::Commit, nullptr, 0); }
inline void __pipeline_wait_prior(size_t groups) { cuda100::async_copy(cuda100::Async::Wait, nullptr, groups); }
