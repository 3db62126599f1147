#include <cuda_fp16.h>
__global__ void k(half2* o) { o[0] = make_half2(o[1].x, o[1].y); }
