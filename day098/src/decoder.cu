// GPT-2's pass for new tokens, as kernels. The pieces are in the primitives, where days 99 and 100 use them too.
#include <cuda100/decoder.cuh>
#include <cuda100/overlap.cuh>

using namespace primitives;

constexpr int kBlockSize = kDecoderThreads;
constexpr int kKeysPerTurn = kKeysInTurn;
using primitives::kContract;
using primitives::kExpand;
using primitives::kFromHeads;
using primitives::kToLogits;
using primitives::kToQkv;

// A block for each row.
extern "C" __global__ void embed(Model model, Batch batch) {
  let_next_launch_start();
  embed_token(model, batch, row_of(batch, blockIdx.x));
}

// A block for each head, part and row.
extern "C" __global__ void __launch_bounds__(kBlockSize, 4) attend(Model model, Batch batch, int layer) {
  let_next_launch_start();
  attend_to_part(model, batch, layer, row_of(batch, blockIdx.z), blockIdx.x, blockIdx.y, wait_for_earlier_launches);
}

// A block for each row.
extern "C" __global__ void __launch_bounds__(kBlockSize)
    prepare(Model model, Batch batch, int product, int layer, float4* inputs) {
  float4* input = inputs + blockIdx.x * model.table.fours;
  make_input(model, batch, product, layer, row_of(batch, blockIdx.x), input, [] {});
}

// Any number of blocks, for a batch of one row.
extern "C" __global__ void __launch_bounds__(kBlockSize, 2)
    multiply(Model model, Batch batch, int product, int layer, const float4* __restrict__ input) {
  const Linear linear = linear_of(model, product, layer);
  const Row row = row_of(batch, 0);
  const auto no_prologue = [] {};
  const auto epilogue = [&](int col, float value) { store_output(model, batch, product, layer, row, col, value); };
  with_weights(linear, [&](auto weights) {
    if (product == kContract) {
      multiply_strips<strip_rows(kContract)>(whole_grid(), weights, linear, input, no_prologue, epilogue);
    } else {
      multiply_strips<strip_rows(kExpand)>(whole_grid(), weights, linear, input, no_prologue, epilogue);
    }
  });
}

// The same grid, with shared memory for the product's input.
template <int kProduct>
__device__ void prepare_and_multiply(const Model& model, const Batch& batch, int layer) {
  extern __shared__ float4 input[];
  let_next_launch_start();
  fused_product<kProduct>(whole_grid(), model, batch, layer, row_of(batch, 0), input, wait_for_earlier_launches);
}

#define FUSED_KERNEL(name, kProduct)                                                                      \
  extern "C" __global__ void __launch_bounds__(kBlockSize, 2) name(Model model, Batch batch, int layer) { \
    prepare_and_multiply<kProduct>(model, batch, layer);                                                  \
  }
FUSED_KERNEL(to_qkv, kToQkv)
FUSED_KERNEL(from_heads, kFromHeads)
FUSED_KERNEL(expand, kExpand)
FUSED_KERNEL(contract, kContract)
FUSED_KERNEL(to_logits, kToLogits)
