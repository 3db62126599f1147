// A convolution layer, as a matrix product with a row for each pixel of `out` and a column for each filter.
#include "convolution.cuh"

// The top left corner of an output pixel's window. Near an edge, it lies outside the image.
struct Window {
  int y, x;
  int offset;  // Where its first channel is in `in`, or would be.

  __device__ Window(unsigned pixel, const Geometry& layer) {
    const unsigned row = pixel / layer.out_width, image = row / layer.out_height;
    y = row % layer.out_height * layer.stride - layer.window / 2;
    x = pixel % layer.out_width * layer.stride - layer.window / 2;
    offset = ((int(image) * layer.height + y) * layer.width + x) * layer.channels;
  }
};

// Where one term of a sum comes from, measured from a window's corner.
struct Tap {
  int dy, dx;
  int offset;

  __device__ Tap(unsigned term, const Geometry& layer) {
    const unsigned place = term / layer.channels;
    dy = place / layer.window, dx = place % layer.window;
    offset = (dy * layer.width + dx) * layer.channels + term % layer.channels;
  }
};

// A negative number turns into a huge unsigned one, so one comparison tests both ends.
__device__ bool is_within(int position, int extent) { return unsigned(position) < unsigned(extent); }

// An element of the matrix of patches. Outside the image there are zeros.
__device__ float patch_element(const float* in, Window window, Tap tap, const Geometry& layer) {
  const bool is_inside = is_within(window.y + tap.dy, layer.height) && is_within(window.x + tap.dx, layer.width);
  return is_inside ? in[window.offset + tap.offset] : 0.0f;
}

// A thread for each element of `out`.
extern "C" __global__ void direct(const float* __restrict__ in, const float* __restrict__ weights,
                                  float* __restrict__ out, Geometry layer) {
  const int index = blockIdx.x * kBlockSize + threadIdx.x;
  if (index >= layer.pixels() * layer.filters) return;
  const Window window(index / layer.filters, layer);
  const int filter = index % layer.filters;

  float sum = 0;
  for (int dy = 0; dy < layer.window; ++dy) {
    for (int dx = 0; dx < layer.window; ++dx) {
      if (!is_within(window.y + dy, layer.height) || !is_within(window.x + dx, layer.width)) continue;
      const int pixel_start = window.offset + (dy * layer.width + dx) * layer.channels;
      const int first_term = (dy * layer.window + dx) * layer.channels;
      for (int channel = 0; channel < layer.channels; ++channel)
        sum += in[pixel_start + channel] * weights[(first_term + channel) * layer.filters + filter];
    }
  }
  out[index] = sum;
}

// A thread for each element of `patches`, which has a row for each pixel of `out` and a column for each term.
extern "C" __global__ void im2col(const float* __restrict__ in, float* __restrict__ patches, Geometry layer) {
  const int index = blockIdx.x * kBlockSize + threadIdx.x;
  if (index >= layer.pixels() * layer.terms()) return;
  patches[index] = patch_element(in, Window(index / layer.terms(), layer), Tap(index % layer.terms(), layer), layer);
}

constexpr int kLargestWindow = 15;

// Which of a window's rows lie outside the image, in the low 16 bits, and which of its columns, in the high 16.
__device__ unsigned outside_bits(Window window, const Geometry& layer) {
  unsigned bits = 0;
  for (int i = 0; i < layer.window; ++i) {
    if (!is_within(window.y + i, layer.height)) bits |= 1u << i;
    if (!is_within(window.x + i, layer.width)) bits |= 0x10000u << i;
  }
  return bits;
}

// Fills the stages of a product with tiles of `patches`, which it gathers from `in`. In each stage a thread copies
// every 8th term of every 16th row, so eight neighbours read neighbouring channels of one pixel.
template <class Tile>
class PatchFeed {
  static constexpr int kTermStep = 8, kOwnTerms = Tile::kDepth / kTermStep;
  static constexpr int kRowStep = Tile::kThreads / kTermStep, kOwnRows = Tile::kRows / kRowStep;
  using StageRows = float[Tile::kDepth][Tile::kRows + kVectorWidth];

 public:
  // A thread's rows never change, so it works out their windows once. A row past the last repeats the last.
  __device__ PatchFeed(const float* in, const Geometry& layer, int first_pixel, int first_term)
      : in_(in), layer_(layer), first_term_(first_term) {
#pragma unroll
    for (int r = 0; r < kOwnRows; ++r) {
      const Window window(min(first_pixel + row(r), layer.pixels() - 1), layer);
      offsets_[r] = window.offset, outside_[r] = outside_bits(window, layer);
    }
  }

  // Starts one of `bursts` equal parts of the stage's copies.
  template <class IsWanted>
  __device__ void start(StageRows& stage, int burst, int bursts, IsWanted is_wanted) {
#pragma unroll
    for (int t = 0; t < kOwnTerms; ++t) {
      const Tap tap(first_term_ + term(t), layer_);
      const unsigned tap_bits = is_wanted(term(t)) ? 1u << tap.dy | 0x10000u << tap.dx : kNever;
#pragma unroll
      for (int r = 0; r < kOwnRows; ++r) {
        if ((t * kOwnRows + r) * bursts / (kOwnTerms * kOwnRows) != burst) continue;
        const bool is_inside = ((outside_[r] | kNever) & tap_bits) == 0;
        transfers_[t][r].start(&stage[term(t)][row(r)], in_ + (offsets_[r] + tap.offset), is_inside);
      }
    }
  }

  __device__ void finish(StageRows& stage, int terms) {
#pragma unroll
    for (int t = 0; t < kOwnTerms; ++t) {
#pragma unroll
      for (int r = 0; r < kOwnRows; ++r) transfers_[t][r].finish(&stage[term(t)][row(r)]);
    }
    first_term_ += terms;
  }

 private:
  static constexpr unsigned kNever = 1u << kLargestWindow;  // The bit of a row that no window has.

  __device__ static int term(int t) { return threadIdx.x % kTermStep + t * kTermStep; }
  __device__ static int row(int r) { return threadIdx.x / kTermStep + r * kRowStep; }

  const float* in_;
  Geometry layer_;
  int first_term_;
  int offsets_[kOwnRows];
  unsigned outside_[kOwnRows];
  Transfer<1> transfers_[kOwnTerms][kOwnRows];
};

// A block for each tile of `out`. kAligned promises that the filters are a multiple of 4. blockIdx.y picks a slice of
// the sums, and each slice has an `out` of its own.
template <class Tile, bool kAligned>
__device__ void multiply_patches(const float* in, const float* weights, float* out, Geometry layer, int slice_terms) {
  const int filters = layer.filters, first = blockIdx.y * slice_terms;
  weights += first * filters, out += blockIdx.y * layer.pixels() * filters;
  const Place corner = block_corner<Tile>(filters);
  const PatchFeed<Tile> patches(in, layer, corner.row, first);
  const auto from_weights = feed_across_lines<Tile, Tile::kCols, kAligned>(weights, filters, corner.col, filters);
  const Sums<Tile> sums = multiply_feeds<Tile>(patches, from_weights, min(slice_terms, layer.terms() - first));
  sums.for_each_run(layer.pixels(), filters, StoreRun<kAligned>{out, filters});
}

#define KERNEL(name, Tile, kAligned, blocks_per_sm)                                                                  \
  extern "C" __global__ void __launch_bounds__(kTallThreads, blocks_per_sm)                                          \
      name(const float* __restrict__ in, const float* __restrict__ weights, float* __restrict__ out, Geometry layer, \
           int slice_terms) {                                                                                        \
    multiply_patches<Tile, kAligned>(in, weights, out, layer, slice_terms);                                          \
  }
KERNEL(implicit_gemm, TallTile, true, 3)
KERNEL(implicit_gemm_unaligned, TallTile, false, 3)
KERNEL(small_tiles, SmallTile, true, 5)
KERNEL(small_tiles_unaligned, SmallTile, false, 5)
