__device__ float same(float v) { return v; }
__device__ float minus(float v) { return -v; }
template <float (*F)(float)>
__device__ float from_first(float v) {
  __shared__ float cell[1];
  if (threadIdx.x == 0) cell[0] = F(v);
  __syncthreads();
  return cell[0];
}
__global__ void both(float* v) {
  float a = from_first<same>(v[threadIdx.x]);
  v[threadIdx.x] = a + from_first<minus>(a);
}
