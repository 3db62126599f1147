#include <algorithm>
#include <cstdlib>
int limit = 7;
__global__ void pick(int* out) { out[threadIdx.x] = std::min(rand(), limit); }
