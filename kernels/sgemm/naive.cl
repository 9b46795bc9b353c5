// Rung 1: one work-item for each element of C, reading straight from global memory.
//
// Dimension 0 walks the rows, so neighbouring work-items read A and write C a whole row apart.

#include "sgemm/gemm.cl"

kernel void naive(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    const uint row = get_global_id(0), col = get_global_id(1);
    if (row >= g.m || col >= g.n)
        return;

    float sum = 0.0f;
    for (uint i = 0; i < g.k; i++)
        sum += element(g.a, row, i) * element(g.b, col, i);
    store(g, row, col, sum);
}
