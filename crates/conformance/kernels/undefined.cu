// Kernels that happen to work on a CPU and need not on a GPU, each beside a correct one that resembles it.
// undefined.tsv holds each launch and its verdict; `// fault` marks the line to blame.

#define KERNEL(name) extern "C" __global__ void name(float* out, const float* in, int n)

// nvcc notices one of the variables that are read before they are set.
#pragma nv_diag_suppress 549

constexpr unsigned kAll = 0xffffffffu;
__constant__ float odd_taps[3];
__constant__ float even_taps[8];

KERNEL(sum_never_set) {
  float sum;
  for (int k = 0; k < n; ++k) sum += in[k];  // fault
  out[threadIdx.x] = sum;
}

KERNEL(unset_sum_is_shuffled) {
  float first = 0, sum;
  for (int k = 0; k < n; ++k) sum += in[k];  // fault
  out[threadIdx.x] = first + __shfl_xor_sync(kAll, sum, 1);
}

KERNEL(set_in_one_branch) {
  float value;
  if (threadIdx.x < n) value = in[threadIdx.x];
  out[threadIdx.x] = value;  // fault
}

KERNEL(accumulators_half_cleared) {
  float sums[2][4];
  for (int i = 0; i < 4; ++i) sums[0][i] = 0;
  for (int k = 0; k < n; ++k) sums[k % 2][k % 4] += in[k];  // fault
  out[threadIdx.x] = sums[0][0] + sums[1][1];
}

KERNEL(field_never_set) {
  float2 pair;
  pair.x = in[threadIdx.x];
  if (n > 64) pair.y = 0;
  out[threadIdx.x] = pair.x + pair.y;  // fault
}

KERNEL(counter_never_set) {
  float sum = 0;
  for (unsigned k; k < n; ++k) sum += in[k];  // fault
  out[threadIdx.x] = sum;
}

KERNEL(stale_from_the_last_turn) {
  for (int k = 0; k < n; ++k) {
    float value;
    if (k == 0) value = in[threadIdx.x];
    out[threadIdx.x] = value;  // fault
  }
}

KERNEL(broadcast_from_an_unset_lane) {
  float value;
  if (threadIdx.x == 0) value = in[0];
  out[threadIdx.x] = __shfl_sync(kAll, value, 1);  // fault
}

KERNEL(broadcast_from_the_lane_that_set_it) {
  float value;
  if (threadIdx.x == 0) value = in[0];
  out[threadIdx.x] = __shfl_sync(kAll, value, 0);
}

struct Counted {
  int count = 3;
};

KERNEL(set_in_other_ways) {
  float sine, cosine, whole;
  int exponent, i, *last = &i;
  Counted counted;
  float4 part;
  sincosf(in[0], &sine, &cosine);
  part.x = frexpf(in[1], &exponent) + modff(in[2], &whole);
  const float4 copy = part;
  switch (n) {
    case 0:
      float skipped;
      skipped = 1;
      sine += skipped;
    default:
      *last = 2;
  }
  out[threadIdx.x] = sine + cosine + whole + exponent + i + counted.count + copy.x;
}

struct Bytes {
  unsigned char first, second, third, fourth;
  __device__ int sum() const { return first + second; }
};

KERNEL(fields_set_to_every_byte) {
  Bytes bytes;
  bytes.first = threadIdx.x;
  bytes.second = 0;
  out[threadIdx.x] = bytes.sum();
}

KERNEL(lanes_meet_after_uneven_loops) {
  unsigned state = 1;
  for (int turn = 0; turn < n + threadIdx.x; ++turn) state *= 3;
  if (threadIdx.x < 8) state += __activemask() - 0xff;
  if (__activemask() != kAll) __trap();
  out[threadIdx.x] = state;
}

KERNEL(shared_vector_after_an_odd_array) {
  __shared__ float edge[65];
  __shared__ float tile[64];
  edge[threadIdx.x] = in[threadIdx.x];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const float4 four = reinterpret_cast<const float4*>(tile)[threadIdx.x % 16];  // fault
  out[threadIdx.x] = four.x + four.y + four.z + four.w + edge[63 - threadIdx.x];
}

KERNEL(shared_vector_declared_aligned) {
  __shared__ float edge[65];
  __shared__ __align__(16) float tile[64];
  edge[threadIdx.x] = in[threadIdx.x];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const float4 four = reinterpret_cast<const float4*>(tile)[threadIdx.x % 16];
  out[threadIdx.x] = four.x + four.y + four.z + four.w + edge[63 - threadIdx.x];
}

KERNEL(shared_vector_among_even_arrays) {
  __shared__ float edge[68];
  __shared__ float tile[64];
  edge[threadIdx.x] = in[threadIdx.x];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const float4 four = reinterpret_cast<const float4*>(tile)[threadIdx.x % 16];
  out[threadIdx.x] = four.x + four.y + four.z + four.w + edge[63 - threadIdx.x];
}

// A GPU reads constant memory right at any word.
KERNEL(constant_vector_after_an_odd_array) {
  const float4 four = reinterpret_cast<const float4*>(even_taps)[threadIdx.x % 2];
  out[threadIdx.x] = four.x + four.y + four.z + four.w + odd_taps[threadIdx.x % 3];
}

KERNEL(local_vector_in_an_odd_array) {
  char marks[5] = {};
  float row[9];
  for (int i = 0; i < n; ++i) marks[i] = in[i] > 0.5f;
  for (int i = 0; i < n; ++i) reinterpret_cast<float4*>(row)[i] = reinterpret_cast<const float4*>(in)[i];  // fault
  out[threadIdx.x] = row[threadIdx.x % 8] + marks[threadIdx.x % 5];
}

KERNEL(local_vector_off_by_one) {
  alignas(16) float row[12];
  for (int i = 0; i < n; ++i) {
    reinterpret_cast<float4&>(row[4 * i + 1]) = reinterpret_cast<const float4*>(in)[i];  // fault
  }
  out[threadIdx.x] = row[1 + threadIdx.x % 8];
}

KERNEL(local_vector_in_an_even_array) {
  float row[8];
  for (int i = 0; i < n; ++i) reinterpret_cast<float4*>(row)[i] = reinterpret_cast<const float4*>(in)[i];
  out[threadIdx.x] = row[threadIdx.x % 8];
}

KERNEL(shift_by_the_width) {
  out[threadIdx.x] = (1u << (threadIdx.x + 1)) - 1;  // fault
}

KERNEL(shift_of_a_wider_type) { out[threadIdx.x] = (1ull << (threadIdx.x + 1)) - 1; }

KERNEL(negative_cast_to_unsigned) {
  out[threadIdx.x] = static_cast<unsigned>(in[threadIdx.x] - 3);  // fault
}

KERNEL(pixel_past_255) {
  const unsigned char pixel = 256 + 100 * in[threadIdx.x];  // fault
  out[threadIdx.x] = pixel;
}

KERNEL(pixel_clamped) {
  const unsigned char pixel = fminf(200 + 100 * in[threadIdx.x], 255.9f);
  out[threadIdx.x] = pixel + __float2uint_rz(in[threadIdx.x] - 3);
}

KERNEL(copies_of_a_fixed_size_overlap) {
  __builtin_memcpy(out + 2 * threadIdx.x, in + 2 * threadIdx.x, 3 * sizeof(float));  // fault
}

KERNEL(fill_of_a_fixed_size_overruns) {
  memset(out + 2 * threadIdx.x + 1, 0, 2 * sizeof(float));  // fault
}
