// Reads of texture objects.
#pragma once

#include "cuda100_abi.h"
#include "cuda100_api.h"

namespace cuda100 {

// A texel's channels come as 32 bits each: a float's, or an integer's. T keeps as many as it has.
template <class T>
T read_texture(Bits texture, Lookup lookup, float x, float y, float z, int index) {
  using One = Channel<T>;
  constexpr bool is_float = One(0.5) > One(0);
  const Texel texel = fetch(texture, lookup, x, y, z, index);
  union {
    T whole;
    One channels[sizeof(T) / sizeof(One)];
  } result;
  for (Size i = 0; i < sizeof(T) / sizeof(One); ++i) {
    result.channels[i] = is_float ? One(texel.floats[i]) : One(texel.integers[i]);
  }
  return result.whole;
}

}  // namespace cuda100

#define CUDA100_PARAMETERS(...) __VA_ARGS__
#define CUDA100_TEXTURE_READ(name, lookup, parameters, ...)                         \
  template <class T>                                                                \
  T name(cudaTextureObject_t texture, CUDA100_PARAMETERS parameters) {              \
    return cuda100::read_texture<T>(texture, cuda100::Lookup::lookup, __VA_ARGS__); \
  }
CUDA100_TEXTURE_READ(tex1Dfetch, Element, (int index), 0, 0, 0, index)
CUDA100_TEXTURE_READ(tex1D, Line, (float x), x, 0, 0, 0)
CUDA100_TEXTURE_READ(tex2D, Plane, (float x, float y), x, y, 0, 0)
CUDA100_TEXTURE_READ(tex3D, Volume, (float x, float y, float z), x, y, z, 0)
CUDA100_TEXTURE_READ(tex1DLayered, Line, (float x, int layer), x, 0, 0, layer)
CUDA100_TEXTURE_READ(tex2DLayered, Plane, (float x, float y, int layer), x, y, 0, layer)
CUDA100_TEXTURE_READ(texCubemap, Cube, (float x, float y, float z), x, y, z, 0)
