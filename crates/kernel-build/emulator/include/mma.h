// nvcuda::wmma. Each lane holds the elements that it would on a GPU, and loads and stores them itself.
#pragma once

#include <type_traits>

#include "cuda100_ptx.h"
#include "cuda_fp16.h"
#if CUDA100_ARCH >= 800
#include "cuda_bf16.h"
#endif

namespace nvcuda {
#if CUDA100_ARCH >= 700
namespace wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

#if CUDA100_ARCH >= 800
namespace precision {
struct tf32;
}
inline float __float_to_tf32(float x) { return __uint_as_float(cuda100_ptx::round_to_tf32(x)); }
#endif

// Only the combinations that the chip has are defined.
template <class Use, int m, int n, int k, class T, class Layout = void>
struct fragment;

template <cuda100_tensor::Role role, int m, int n, int k, class T, cuda100_tensor::Number number, int count>
struct alignas(4) Fragment {
  using element_type = T;
  using storage_element_type = T;
  enum { num_elements = count, num_storage_elements = count };
  T x[count];

  static cuda100_tensor::Part part(Fragment& of) { return {of.x, number}; }

  // Neighbours in a fragment move together where they are neighbours in the tile too. Halves may be held twice over.
  static constexpr int kRun = role == cuda100_tensor::Role::Accumulator ? 2 : 4 / sizeof(T);
  static constexpr int kDistinct = (role == cuda100_tensor::Role::A   ? m * k
                                    : role == cuda100_tensor::Role::B ? k * n
                                                                      : m * n) /
                                   32;
  using Run = cuda100_ptx::Vector<T, kRun>;

  // Returns whether the runs are whole in the tile.
  static bool locate(const T* tile, unsigned stride, bool is_row_major, long* offsets) {
    cuda100_tensor::locate({m, n, k}, role, number, is_row_major, tile, stride, kDistinct, offsets);
    return offsets[kRun - 1] == offsets[0] + kRun - 1;
  }

  void store(T* tile, unsigned stride, bool is_row_major) const {
    long offsets[kDistinct];
    const bool has_runs = locate(tile, stride, is_row_major, offsets);
    for (int i = 0; i < kDistinct && has_runs; i += kRun) {
      const Run run = {{x[i], x[i + 1]}};
      *reinterpret_cast<Run*>(tile + offsets[i]) = run;
    }
    for (int i = 0; i < kDistinct && !has_runs; ++i) tile[offsets[i]] = x[i];
  }

  void load(const T* tile, unsigned stride, bool is_row_major) {
    long offsets[kDistinct];
    const bool has_runs = locate(tile, stride, is_row_major, offsets);
    for (int i = 0; i < kDistinct && has_runs; i += kRun) {
      const Run run = *reinterpret_cast<const Run*>(tile + offsets[i]);
      for (int j = 0; j < kRun; ++j) x[i + j] = run.at[j];
    }
    for (int i = 0; i < kDistinct && !has_runs; ++i) x[i] = tile[offsets[i]];
    for (int i = kDistinct; i < count; ++i) x[i] = x[i - kDistinct];
    // A GPU reads whole lines, so the tile's array must be declared with their alignment.
    if (cuda100_tensor::lane() == 0 && reinterpret_cast<cuda100::Bits>(tile) % 16 == 0 && (sizeof(T) > 1 || m == n)) {
      const uint4 first_line __attribute__((unused)) = *reinterpret_cast<const uint4*>(tile);
    }
  }
};

#define CUDA100_FRAGMENT(Use, role, m, n, k, Named, T, number, Layout, count) \
  template <>                                                                 \
  struct fragment<Use, m, n, k, Named, Layout>                                \
      : Fragment<cuda100_tensor::Role::role, m, n, k, T, cuda100_tensor::Number::number, count> {};
#define CUDA100_FACTORS_IN(Layout, m, n, k, Named, T, number, least)                             \
  CUDA100_FRAGMENT(matrix_a, A, m, n, k, Named, T, number, Layout, (least ? least : m * k / 32)) \
  CUDA100_FRAGMENT(matrix_b, B, m, n, k, Named, T, number, Layout, (least ? least : k * n / 32))
#define CUDA100_FACTORS(...) CUDA100_FACTORS_IN(row_major, __VA_ARGS__) CUDA100_FACTORS_IN(col_major, __VA_ARGS__)
#define CUDA100_ACCUMULATOR(m, n, k, T, number) \
  CUDA100_FRAGMENT(accumulator, Accumulator, m, n, k, T, T, number, void, 8)
#define CUDA100_EACH_SHAPE(define, ...) \
  define(16, 16, 16, __VA_ARGS__) define(32, 8, 16, __VA_ARGS__) define(8, 32, 16, __VA_ARGS__)

CUDA100_EACH_SHAPE(CUDA100_FACTORS, __half, __half, f16, 16)
CUDA100_EACH_SHAPE(CUDA100_ACCUMULATOR, __half, f16)
CUDA100_EACH_SHAPE(CUDA100_ACCUMULATOR, float, f32)
#if CUDA100_ARCH >= 720
CUDA100_EACH_SHAPE(CUDA100_FACTORS, signed char, signed char, s8, 0)
CUDA100_EACH_SHAPE(CUDA100_FACTORS, unsigned char, unsigned char, u8, 0)
CUDA100_EACH_SHAPE(CUDA100_ACCUMULATOR, int, s32)
#endif
#if CUDA100_ARCH >= 800
CUDA100_EACH_SHAPE(CUDA100_FACTORS, __nv_bfloat16, __nv_bfloat16, bf16, 0)
CUDA100_FACTORS(16, 16, 8, precision::tf32, float, tf32, 0)
CUDA100_ACCUMULATOR(16, 16, 8, float, f32)
#endif

template <class Use, int m, int n, int k, class T, class Layout>
void fill_fragment(fragment<Use, m, n, k, T, Layout>& to,
                   const typename fragment<Use, m, n, k, T, Layout>::element_type& value) {
  for (auto& element : to.x) element = value;
}

#define CUDA100_LOAD_FACTOR(Layout, is_row_major)                                                                \
  template <class Use, int m, int n, int k, class T>                                                             \
  void load_matrix_sync(fragment<Use, m, n, k, T, Layout>& to,                                                   \
                        const typename fragment<Use, m, n, k, T, Layout>::element_type* tile, unsigned stride) { \
    to.load(tile, stride, is_row_major);                                                                         \
  }
CUDA100_LOAD_FACTOR(row_major, true)
CUDA100_LOAD_FACTOR(col_major, false)

template <int m, int n, int k, class T>
void load_matrix_sync(fragment<accumulator, m, n, k, T>& to, const T* tile, unsigned stride, layout_t layout) {
  to.load(tile, stride, layout == mem_row_major);
}

template <int m, int n, int k, class T>
void store_matrix_sync(T* tile, const fragment<accumulator, m, n, k, T>& from, unsigned stride, layout_t layout) {
  from.store(tile, stride, layout == mem_row_major);
}

// The operands are copied, which shows the emulator one that was never filled.
template <int m, int n, int k, class D, class T, class LayoutA, class LayoutB, class C>
void mma_sync(fragment<accumulator, m, n, k, D>& d, const fragment<matrix_a, m, n, k, T, LayoutA>& a,
              const fragment<matrix_b, m, n, k, T, LayoutB>& b, const fragment<accumulator, m, n, k, C>& c,
              bool saturates = false) {
  static_assert((sizeof(a.x[0]) == 1) == std::is_same<C, int>() && std::is_same<C, int>() == std::is_same<D, int>() &&
                    (std::is_same<T, __half>() || sizeof(C) + sizeof(D) == 8),
                "8-bit integers accumulate in int, half in half or float, and the rest in float");
  auto left = a;
  auto right = b;
  auto addend = c;
  fragment<accumulator, m, n, k, D> sum;
  cuda100_tensor::multiply({m, n, k}, sum.part(sum), left.part(left), right.part(right), addend.part(addend),
                           saturates);
  d = sum;
}

}  // namespace wmma
#endif
}  // namespace nvcuda
