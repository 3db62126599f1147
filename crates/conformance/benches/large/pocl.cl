// The peer's versions of matmul.cu's product, and of large.cu's sum and filter.

kernel void matmul_tiled(global float* c, global const float* a, global const float* b, int n) {
  local float a_tile[16][16], b_tile[16][16];
  const int tx = get_local_id(0), ty = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k += 16) {
    a_tile[ty][tx] = a[row * n + k + tx];
    b_tile[ty][tx] = b[(k + ty) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 16; ++j) sum += a_tile[ty][j] * b_tile[j][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
}

kernel void add(global float* c, global const float* a, global const float* b, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x < n && y < n) c[y * n + x] = a[y * n + x] + b[y * n + x];
}

kernel void filter(global float* out, global const float* in, global const float* weights, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= n || y >= n) return;
  float sum = 0;
  for (int dy = -3; dy <= 3; ++dy) {
    for (int dx = -3; dx <= 3; ++dx) {
      const int row = y + dy, column = x + dx;
      if (row >= 0 && row < n && column >= 0 && column < n) sum += weights[(dy + 3) * 7 + dx + 3] * in[row * n + column];
    }
  }
  out[y * n + x] = sum;
}
