// GEMM on Hopper's tensor cores, in any layout. The method and the parameters are in tensor-loop.cl.
//
// A pre-pass splits B (tensor-split.cl), so the host makes A the larger operand.

#include "sgemm/gemm.cl"
#include "sgemm/tensor-split.cl"

// A work-item has two rows. They are neighbours if that makes them neighbours in memory.
#define ROW_GAP (A_ALONG_K ? 8 : 1)
typedef Operand Rows;

#include "sgemm/tensor-loop.cl"

INLINE Operand own_rows(Gemm g, uint tile) {
    return from(g.a, tile_corner(g, tile).x + own_row(), k_of(0, get_local_id(0) % 4));
}

INLINE void read_a(bool f16, float2 *values, Operand *x) {
#pragma unroll
    for (int index = 0; index < step_depth(f16) / 4; index++) {
        const int k = k_of(index, 0);
        if (x->along_k && index % 4 == 0) {
            const float4 upper = quad_or_zero(*x, 0, k), lower = quad_or_zero(*x, ROW_GAP, k);
#pragma unroll
            for (int i = 0; i < 4; i++)
                values[index + i] = (float2)(component(upper, i), component(lower, i));
        } else if (!x->along_k && x->aligned) {
            values[index] = x->extent > 0 && k < x->depth ? *(global const float2 *)address(*x, 0, k) : 0.0f;
        } else if (!x->along_k) {
            values[index] = (float2)(element_or_zero(*x, 0, k), element_or_zero(*x, 1, k));
        }
    }
    *x = from(*x, 0, step_depth(f16));
}

// The reciprocal of a power of two.
INLINE float2 undo(float2 scales) {
    return as_float2((254 << 23) - as_int2(scales));
}

// Stores two neighbours in memory.
INLINE void store_pair(Gemm g, uint row, uint col, float2 sums) {
    if (row < g.m && col < g.n) {
        global float2 *c = (global float2 *)c_address(g, row, col);
        *c = SCALED(g, sums, *c);
    }
}

INLINE void store_tile(bool f16, Gemm g, uint2 corner, const float *sums, float2 row_scales,
                       global const float *col_scales) {
    const bool aligned = C_ALIGNED, transposed = C_TRANSPOSED;
    g.c = c_address(g, corner.x, corner.y);
    g.m = sub_sat(g.m, corner.x);
    g.n = sub_sat(g.n, corner.y);
#pragma unroll
    for (int col = 0; col < TILE_N; col += 8) {
        float4 block = (float4)(sums[col / 2], sums[col / 2 + 1], sums[col / 2 + 2], sums[col / 2 + 3]);
        if (f16)
            block *= undo(row_scales).xxyy * undo(*(global const float2 *)(col_scales + corner.y + col)).xyxy;
        if (aligned && !transposed) {
            store_pair(g, 0, col, block.lo);
            store_pair(g, ROW_GAP, col, block.hi);
        } else if (aligned && !g.a.along_k) {
            store_pair(g, 0, col, block.even);
            store_pair(g, 0, col + 1, block.odd);
        } else {
#pragma unroll
            for (int i = 0; i < 4; i++)
                store(g, i / 2 * ROW_GAP, col + i % 2, component(block, i));
        }
    }
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
tensor(GEMM_PARAMETERS, global const uint4 *restrict halves, SPLIT_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local ulong memory[RING_WORDS];
    const bool f16 = TRY_F16 && !*needs_tf32;
    halves += (ulong)get_group_id(2) * steps_in(f16, k_slice) * (STAGE_BYTES / 16);
    const Ring ring = ring_in(memory, halves, steps_in(f16, k));
    if (f16)
        multiply_tiles(true, g, ring, scales, scales + first_b_scale(m));
    else
        multiply_tiles(false, g, ring, scales, scales + first_b_scale(m));
}
