// Each block holds a ring of cells. In every round, each cell adds to itself the value that its neighbour had.

constexpr int kRingSize = 256;  // Also the block size: one thread per cell.
constexpr int kRounds = 16;

// Wrong on purpose: a thread may overwrite its cell before the thread behind it has read the old value.
// review: allow(missing-barrier) The next step adds the barrier.
extern "C" __global__ void racy(const unsigned* __restrict__ in, unsigned* __restrict__ out) {
  __shared__ unsigned ring[kRingSize];
  const int cell = threadIdx.x, next = (cell + 1) % kRingSize;
  unsigned value = in[blockIdx.x * kRingSize + cell];
  for (int round = 0; round < kRounds; ++round) {
    ring[cell] = value;
    __syncthreads();  // Every cell is written before any is read.
    value += ring[next];
  }
  out[blockIdx.x * kRingSize + cell] = value;
}

extern "C" __global__ void two_barriers(const unsigned* __restrict__ in, unsigned* __restrict__ out) {
  __shared__ unsigned ring[kRingSize];
  const int cell = threadIdx.x, next = (cell + 1) % kRingSize;
  unsigned value = in[blockIdx.x * kRingSize + cell];
  for (int round = 0; round < kRounds; ++round) {
    ring[cell] = value;
    __syncthreads();  // Every cell is written before any is read.
    value += ring[next];
    __syncthreads();  // Every cell is read before any is overwritten.
  }
  out[blockIdx.x * kRingSize + cell] = value;
}

// Rounds take turns between two rings, so a thread that runs ahead writes where nobody is reading.
extern "C" __global__ void double_buffered(const unsigned* __restrict__ in, unsigned* __restrict__ out) {
  __shared__ unsigned rings[2][kRingSize];
  const int cell = threadIdx.x, next = (cell + 1) % kRingSize;
  unsigned value = in[blockIdx.x * kRingSize + cell];
  for (int round = 0; round < kRounds; ++round) {
    rings[round % 2][cell] = value;
    __syncthreads();  // This ring is written before it is read, and the other is read before it is overwritten.
    value += rings[round % 2][next];
  }
  out[blockIdx.x * kRingSize + cell] = value;
}
