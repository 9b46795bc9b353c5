// Writing C, with alpha and beta as BLAS defines them. Every GEMM kernel starts by including this file.
//
// C_TRANSPOSED   1 if neighbours in memory differ in the row
// C_ALIGNED      1 if C consists of whole, aligned groups of four
// ALPHA_ZERO     1 if alpha is zero
// BETA_ZERO      1 if beta is zero
// OWN_STORE      defined by a file that brings its own `store`, as convolution does; C_ALIGNED must then be 0

#include "sgemm/operands.cl"

INLINE global float *c_address(Gemm g, uint row, uint col) {
    return C_TRANSPOSED ? g.c + (ulong)col * g.ldc + row : g.c + (ulong)row * g.ldc + col;
}

// A zero alpha keeps NaNs in A and B out of the result, and a zero beta leaves C unread.
#define SCALED(g, sum, old)                                                                                            \
    (ALPHA_ZERO ? (BETA_ZERO ? 0.0f : g.beta * (old)) : BETA_ZERO ? g.alpha * (sum) : g.alpha * (sum) + g.beta * (old))

#ifndef OWN_STORE
// Finishes one element from its sum of products. Positions outside C are ignored.
INLINE void store(Gemm g, uint row, uint col, float sum) {
    if (row < g.m && col < g.n) {
        global float *c = c_address(g, row, col);
        *c = SCALED(g, sum, *c);
    }
}
#endif

// The same for four elements of a row, starting at a multiple of four.
INLINE void store_quad(Gemm g, uint row, uint col, float4 sums) {
    if (!C_ALIGNED || C_TRANSPOSED) {
#pragma unroll
        for (int i = 0; i < 4; i++)
            store(g, row, col + i, component(sums, i));
    } else if (row < g.m && col < g.n) {
        global float4 *c = (global float4 *)c_address(g, row, col);
        *c = SCALED(g, sums, *c);
    }
}
