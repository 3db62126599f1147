// One token's whole pass through GPT-2, in one cooperative launch.
#include <cuda100/decoder.cuh>
#include <cuda100/flag.cuh>
#include <cuda100/ordered.cuh>

using namespace primitives;

constexpr int kBlockSize = kDecoderThreads;

// Day 54's barrier across the grid, in two halves. Between them a block may do whatever needs no other block's results.
struct GridBarrier {
  unsigned* arrivals;
  unsigned expected;  // From all the phases before this one.

  __device__ void arrive() const {
    __syncthreads();  // The whole block has written its results, and is done with its shared memory.
    if (threadIdx.x == 0) add_release(arrivals, 1);
  }

  __device__ void wait() const {
    while (threadIdx.x == 0 && load_acquire(arrivals) < expected) continue;
    __syncthreads();  // No thread goes on before thread 0 has seen every arrival.
  }
};

// Each of the day's steps turns one more of these on.
struct Way {
  int loads_early, takes_turns;
};

struct Phases {
  GridBarrier barrier;
  Way way;
  long long* stamps;  // Null, or where block 0 notes its clock as each phase starts.
  int place;          // Of this block in the queue for work.

  // Every block calls this, for a phase that can keep `useful_blocks` busy. `work(crew, wait)` must call `wait()`.
  template <class Work>
  __device__ void run(int useful_blocks, Work work) {
    const int grid = gridDim.x, blocks = way.takes_turns ? min(useful_blocks, grid) : grid;
    if (place < blocks) {
      if (!way.loads_early) barrier.wait();
      work(Crew{place, blocks}, [&] {
        if (way.loads_early) barrier.wait();
      });
      barrier.arrive();
    }
    barrier.expected += blocks;
    place += place < blocks ? grid - blocks : -blocks;  // Those that have worked go to the back.
    stamp();
  }

  __device__ void stamp() {
    if (!stamps || blockIdx.x > 0) return;
    barrier.wait();
    if (threadIdx.x == 0) *stamps++ = clock64();
  }
};

template <int kProduct>
__device__ void product_phase(const Model& model, const Batch& batch, int layer, Row row, Phases& phases) {
  extern __shared__ float4 input[];
  constexpr int kRowsInBlock = kBlockSize / kWarpSize * strip_rows(kProduct);
  phases.run((linear_of(model, kProduct, layer).rows - 1) / kRowsInBlock + 1,
             [&](Crew crew, auto wait) { fused_product<kProduct>(crew, model, batch, layer, row, input, wait); });
}

__device__ void attention_phase(const Model& model, const Batch& batch, int layer, Row row, Phases& phases) {
  const int heads = model.width / kHeadSize, tasks = heads * CacheParts(row.position + 1, batch.most_parts).count;
  phases.run(tasks, [&](Crew crew, auto wait) {
    if (crew.block >= tasks) wait();
    for (int task = crew.block; task < tasks; task += crew.blocks) {
      attend_to_part(model, batch, layer, row, task % heads, task / heads, wait);
      __syncthreads();  // The teams' answers are merged before the next task overwrites them.
    }
  });
}

// `counters` is two zeros, before and after.
extern "C" __global__ void __launch_bounds__(kBlockSize, 1)
    whole_pass(Model model, Batch batch, Way way, unsigned* counters, long long* stamps) {
  Phases phases{{counters, 0}, way, stamps, int(blockIdx.x)};
  const Row row = row_of(batch, 0);
  phases.stamp();
  phases.run(1, [&](Crew crew, auto) {
    if (crew.block == 0) embed_token(model, batch, row);
  });
  for (int layer = 0; layer < model.layers; ++layer) {
    product_phase<kToQkv>(model, batch, layer, row, phases);
    attention_phase(model, batch, layer, row, phases);
    product_phase<kFromHeads>(model, batch, layer, row, phases);
    product_phase<kExpand>(model, batch, layer, row, phases);
    product_phase<kContract>(model, batch, layer, row, phases);
  }
  product_phase<kToLogits>(model, batch, 0, row, phases);
  if (is_last_block(counters + 1) && threadIdx.x == 0) counters[0] = 0;
}
