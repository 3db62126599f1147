// Kernels whose blocks pass data to each other, wrongly and rightly.
// signals.tsv holds each launch and its verdict; `// fault` marks the line to blame.

#define KERNEL(name) extern "C" __global__ void name(float* out, const float* in, int n)

__device__ unsigned counter;
__device__ int lock, flag;
__device__ float partials[64];
__device__ volatile float mailbox[64];
__device__ volatile int found;

KERNEL(volatile_stores_differ) {
  mailbox[0] = blockIdx.x;  // fault
}

KERNEL(volatile_store_beside_an_atomic) {
  if (blockIdx.x == 0) mailbox[0] = 1;  // fault
  if (blockIdx.x == 1) atomicExch(const_cast<float*>(mailbox), 2);
}

KERNEL(volatile_neighbour_is_not_waited_for) {
  mailbox[blockIdx.x] = in[blockIdx.x];  // fault
  __threadfence();
  out[blockIdx.x] = mailbox[(blockIdx.x + 1) % gridDim.x];  // fault
}

KERNEL(volatile_flag_ends_a_search) {
  for (int i = blockIdx.x; i < n; i += gridDim.x) {
    if (found) return;
    if (in[i] > 0.5f) found = 1;
  }
}

KERNEL(writer_fences_only_its_block) {
  if (atomicAdd(&counter, 1) == 0) {
    mailbox[0] = in[0];  // fault
    __threadfence_block();
    atomicExch(&flag, 1);
  } else {
    while (atomicAdd(&flag, 0) == 0) continue;
    __threadfence();
    out[0] = mailbox[0];  // fault
  }
}

KERNEL(reader_does_not_fence) {
  if (atomicAdd(&counter, 1) == 0) {
    partials[0] = in[0];
    __threadfence();
    atomicExch(&flag, 1);
  } else {
    while (atomicAdd(&flag, 0) == 0) continue;
    out[0] = partials[0];  // fault
  }
}

KERNEL(lock_taken_with_no_fence) {
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  out[0] += in[blockIdx.x];  // fault
  __threadfence();
  atomicExch(&lock, 0);
}

KERNEL(lock_released_with_no_fence) {
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  __threadfence();
  mailbox[0] = blockIdx.x;  // fault
  atomicExch(&lock, 0);
}

KERNEL(lock_released_by_a_volatile_store) {
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  __threadfence();
  out[0] += in[blockIdx.x];
  __threadfence();
  *static_cast<volatile int*>(&lock) = 0;
}

// As in the Programming Guide: the data is volatile, so its reader needs no fence, and the last block resets the
// counter.
KERNEL(last_block_reads_volatile_data) {
  mailbox[blockIdx.x] = in[blockIdx.x];
  __threadfence();
  if (atomicInc(&counter, gridDim.x) != gridDim.x - 1) return;
  for (int block = 0; block < gridDim.x; ++block) out[block] = mailbox[block];
  counter = 0;
}

KERNEL(highest_block_taken_for_the_last) {
  partials[blockIdx.x] = in[blockIdx.x];  // fault
  __threadfence();
  atomicAdd(&counter, 1);
  __threadfence();
  if (blockIdx.x == gridDim.x - 1) out[0] = partials[0] + partials[1];  // fault
}

KERNEL(first_block_assumed_to_start_first) {
  const int blocks_behind = atomicAdd(&counter, 1) - blockIdx.x;
  out[blockIdx.x] = in[blocks_behind];  // fault
}

// Right in a grid that the chip holds all at once, and a gamble in any other.
__device__ void wait_for_the_block_before(float* out) {
  while (blockIdx.x > 0 && mailbox[blockIdx.x - 1] == 0) continue;  // fault
  mailbox[blockIdx.x] = 1;
  out[blockIdx.x] = 1;
}

KERNEL(few_blocks_wait_in_a_row) { wait_for_the_block_before(out); }

KERNEL(many_blocks_wait_in_a_row) { wait_for_the_block_before(out); }

KERNEL(one_warp_takes_the_lock_with_no_fence) {
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  if (threadIdx.x > 0) __threadfence_block();
  out[0] += in[0];  // fault
  __threadfence_block();
  atomicExch(&lock, 0);
}

KERNEL(fence_as_a_grid_barrier) {
  atomicAdd(partials, in[blockIdx.x]);
  __threadfence();
  out[blockIdx.x] = partials[0];  // fault
}

KERNEL(plain_read_beside_an_atomic) {
  int* levels = reinterpret_cast<int*>(partials);
  const int level = levels[blockIdx.x];  // fault
  atomicCAS(&levels[(blockIdx.x + 1) % gridDim.x], 0, level + 1);
}

KERNEL(atomic_read_beside_an_atomic) {
  int* levels = reinterpret_cast<int*>(partials);
  const int level = atomicAdd(&levels[blockIdx.x], 0);
  atomicCAS(&levels[(blockIdx.x + 1) % gridDim.x], 0, level + 1);
}

KERNEL(all_store_the_same_value) {
  if (blockIdx.x < n) out[0] = 1;  // fault
}

KERNEL(same_value_allowed) {
  // emulator: allow(race) Every block stores 1.
  if (blockIdx.x < n) out[0] = 1;
}

KERNEL(allowed_with_no_reason) {
  // emulator: allow(race)
  if (blockIdx.x < n) out[0] = 1;  // fault
}

KERNEL(read_only_load_of_a_new_value) {
  out[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  partials[threadIdx.x] = __ldg(out + 31 - threadIdx.x);  // fault
}

KERNEL(read_only_load_beside_a_new_value) {
  out[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  partials[threadIdx.x] = __ldg(in + threadIdx.x) + out[31 - threadIdx.x];
}

KERNEL(block_index_forgotten) {
  out[threadIdx.x] += in[threadIdx.x];  // fault
}

KERNEL(block_row_forgotten) {
  out[blockIdx.x * blockDim.x + threadIdx.x] += 1;  // fault
}

KERNEL(unsigned_index_below_zero) {
  out[threadIdx.x] = in[threadIdx.x - 1];  // fault
}

extern "C" __global__ void pitch_taken_for_elements(float* out, const float* in, int pitch) {
  out[blockIdx.x * pitch + threadIdx.x] = in[threadIdx.x];  // fault
}

// launches.rs gives these two one buffer for both.
extern "C" __global__ void doubled_in_place(float* __restrict__ out, const float* __restrict__ in, int n) {
  out[threadIdx.x] = 2 * in[threadIdx.x];
}

extern "C" __global__ void doubled_twice_in_place(float* __restrict__ out, const float* __restrict__ in, int n) {
  out[threadIdx.x] = 2 * in[threadIdx.x];
  __syncthreads();
  partials[threadIdx.x] = 2 * in[n - 1 - threadIdx.x];
}
