// The GEMM of sgemm/baseline.cl, writing a convolution's output.

#include "im2col-gemm/store.cl"

#include "sgemm/baseline.cl"
