// The GEMM of sgemm/warp-tile.cl, writing a convolution's output.

#include "im2col-gemm/store.cl"

#include "sgemm/warp-tile.cl"
