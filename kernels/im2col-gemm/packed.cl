// The GEMM of sgemm/packed.cl, writing a convolution's output.

#include "im2col-gemm/store.cl"

#include "sgemm/packed.cl"
