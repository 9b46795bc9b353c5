// Makes a GEMM kernel write a convolution's output.
//
// There is one GEMM for each group. A row of its C is a filter, and a column an image and output pixel. C is not a
// matrix, so `ldc` is free to say at which column the chunk starts. The bias lies behind the last group's weights.

#include "conv/layer.cl"
#include "sgemm/operands.cl"

#define OWN_STORE

INLINE void store(Gemm g, uint row, uint col, float sum) {
    const uint group = get_group_id(2), column = g.ldc + col;
    global const float *bias = g.a.data + (ulong)(GROUPS - group) * g.m * g.k;
    global float *output = g.c - (ulong)group * g.m * g.n;
    if (row < g.m && col < g.n)
        finish(output, bias, column / (uint)OUT_PLANE, group * GROUP_FILTERS + row, column % (uint)OUT_PLANE, sum);
}
