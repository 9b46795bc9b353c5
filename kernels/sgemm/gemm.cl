// Writing C, with alpha and beta as BLAS defines them. Every GEMM kernel starts by including this file.
//
// C_TRANSPOSED   1 if neighbours in memory differ in the row
// C_ALIGNED      1 if C consists of whole, aligned groups of four
// ALPHA_ZERO     1 if alpha is zero
// BETA_ZERO      1 if beta is zero
// OWN_STORE      defined by a file that brings its own `store`, as convolution does; C_ALIGNED must then be 0

#include "common/runs.cl"
#include "sgemm/operands.cl"

// The most neighbours in C that can be stored as one vector.
#define C_WIDTH (C_ALIGNED ? 4 : 1)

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

// Finishes up to 32 sums. They come in runs of `width` neighbours in memory, and each has its place from `corner`.
// All are read before the first is written, so that the reads wait for memory together.
INLINE void store_runs(Gemm g, uint2 corner, const uint2 *places, const float *sums, int count, int width) {
    const uint rows = sub_sat(g.m, corner.x), columns = sub_sat(g.n, corner.y);
    g.c = c_address(g, corner.x, corner.y);
    float values[32];
#pragma unroll
    for (int i = 0; i < count; i += width) {
        const bool inside = places[i].x < rows && places[i].y < columns;
        read_vector(values + i, c_address(g, places[i].x, places[i].y), inside & !BETA_ZERO, width);
    }
#pragma unroll
    for (int i = 0; i < count; i++)
        values[i] = SCALED(g, sums[i], values[i]);
#pragma unroll
    for (int i = 0; i < count; i += width)
        if (places[i].x < rows && places[i].y < columns)
            write_vector(c_address(g, places[i].x, places[i].y), values + i, width);
}
