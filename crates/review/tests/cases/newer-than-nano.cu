#include <cuda_fp16.h>
__global__ void k(half2* o) { o[0] = __hmax2(o[1], o[2]); }
