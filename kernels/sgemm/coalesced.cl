// Rung 2: the same with the grid turned round.
//
// Dimension 0 walks the columns, so neighbouring work-items share an element of A and touch neighbours in B and C.

#include "sgemm/gemm.cl"

kernel void coalesced(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    const uint row = get_global_id(1), col = get_global_id(0);
    if (row >= g.m || col >= g.n)
        return;

    float sum = 0.0f;
    for (uint i = 0; i < g.k; i++)
        sum += element(g.a, row, i) * element(g.b, col, i);
    store(g, row, col, sum);
}
