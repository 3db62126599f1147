// Turns n pixels of three bytes each, red, green and blue, into n bytes of grey.
#include "grey.cuh"

__device__ void convert_pixel(const unsigned char* rgb, unsigned char* grey, int i) {
  const unsigned char* pixel = rgb + kChannels * i;
  grey[i] = luma(pixel[0], pixel[1], pixel[2]);
}

// Three loads and a store, of one byte each.
// review: allow(uncoalesced-access) The next steps load whole words.
extern "C" __global__ void one_pixel(const unsigned char* __restrict__ rgb, unsigned char* __restrict__ grey, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) convert_pixel(rgb, grey, i);
}

// Three loads and a store, of 4 bytes each.
extern "C" __global__ void four_pixels(const unsigned char* __restrict__ rgb, unsigned char* __restrict__ grey, int n) {
  const int group = blockIdx.x * blockDim.x + threadIdx.x;
  if (group < n / 4) {
    const unsigned* words = reinterpret_cast<const unsigned*>(rgb) + kChannels * group;
    reinterpret_cast<unsigned*>(grey)[group] = four_greys(words[0], words[1], words[2]);
  }
  // The first few threads also take one each of the pixels that fill no group.
  if (group < n % 4) convert_pixel(rgb, grey, n - 1 - group);
}

// Three loads and a store, of 16 bytes each.
extern "C" __global__ void sixteen_pixels(const unsigned char* __restrict__ rgb, unsigned char* __restrict__ grey,
                                          int n) {
  const int group = blockIdx.x * blockDim.x + threadIdx.x;
  if (group < n / 16) {
    const uint4* vectors = reinterpret_cast<const uint4*>(rgb) + kChannels * group;
    const uint4 a = vectors[0], b = vectors[1], c = vectors[2];
    reinterpret_cast<uint4*>(grey)[group] = make_uint4(four_greys(a.x, a.y, a.z), four_greys(a.w, b.x, b.y),
                                                       four_greys(b.z, b.w, c.x), four_greys(c.y, c.z, c.w));
  }
  if (group < n % 16) convert_pixel(rgb, grey, n - 1 - group);
}
