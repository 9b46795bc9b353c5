// The second half of split-K: adds the products of the slices of k, always in the same order, and finishes C.
//
// `a` holds the dense m x n products one after another, and `k` is their number.

#include "sgemm/gemm.cl"

kernel void sum_slices(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    const ulong index = get_global_id(0), size = (ulong)g.m * g.n;
    if (index >= size)
        return;

    float sum = 0.0f;
#pragma unroll 8
    for (uint slice = 0; slice < g.k; slice++)
        sum += g.a.data[slice * size + index];
    store(g, index / g.n, index % g.n, sum);
}
