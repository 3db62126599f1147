// float4 is named only in casts here, so Apple's dsymutil drops its type. Nothing else in this file may name it.

extern "C" __global__ void cast_to_vectors(float* out, const float* in) {
  reinterpret_cast<float4*>(out)[threadIdx.x] = reinterpret_cast<const float4*>(in)[threadIdx.x];
}

extern "C" __global__ void cast_to_shifted_vectors(float* out, const float* in) {
  reinterpret_cast<float4*>(out)[threadIdx.x] = reinterpret_cast<const float4*>(in + 1)[threadIdx.x];  // fault
}
