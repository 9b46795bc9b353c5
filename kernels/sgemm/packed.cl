// For CPUs: no local memory, no barriers, work-groups of one, and explicit vectors.
//
// `pack_a` and `pack_b` first copy A and B into panels of ROWS rows and COLUMNS columns, padded with zeros, in the
// order in which they will be read: [k / BLOCK_K][panel][k % BLOCK_K][outer]. In `packed` a work-item owns a block of C.
// For BLOCK_K of k at a time, a panel of B stays in the first-level cache while the block's panels of A stream past
// it from the second, and a ROWS x COLUMNS patch of C stays in registers.
//
// LANES              the floats in a vector
// ROWS, VECTORS      the patch of C in registers; COLUMNS is VECTORS LANES
// PANELS_M, PANELS_N the block of C for a work-item, in panels
// BLOCK_K            the depth of one pass

#include "common/vector.cl"
#include "sgemm/gemm.cl"

#define COLUMNS (VECTORS * LANES)

INLINE uint panels_in(uint extent, uint width) {
    return (extent + width - 1) / width;
}

// Where a panel's part of the pass that starts at k0 begins, in floats.
INLINE ulong panel_start(Operand x, uint width, uint panel, uint k0) {
    const ulong panels = panels_in(x.extent, width), batch = BATCHED ? get_group_id(2) : 0;
    return ((batch * x.depth + k0) * panels + (ulong)panel * min((uint)BLOCK_K, (uint)x.depth - k0)) * width;
}

// Packs one pass of `count` panels, walking the source in the order that suits its layout.
INLINE void pack(global float *restrict packed, Operand x, int width, int count) {
    const uint first = get_group_id(0) * count, last = min(first + count, panels_in(x.extent, width));
    const uint k0 = get_group_id(1) * BLOCK_K, depth = min((uint)BLOCK_K, (uint)x.depth - k0);
    const uint run = x.along_k ? BLOCK_K : 8;
    for (uint i0 = 0; i0 < depth; i0 += run) {
        for (uint panel = first; panel < last; panel++) {
            global float *restrict out = packed + panel_start(x, width, panel, k0);
            const size_t end = min(i0 + run, depth);
            if ((panel + 1) * width <= x.extent) {
                global const float *restrict in = address(x, panel * width, k0);
                const size_t outer_step = x.along_k ? x.ld : 1, k_step = x.along_k ? 1 : x.ld;
                for (size_t i = i0; i < end; i++)
#pragma unroll
                    for (int j = 0; j < width; j++)
                        out[i * width + j] = in[i * k_step + j * outer_step];
            } else {
                for (size_t i = i0; i < end; i++)
                    for (int j = 0; j < width; j++)
                        out[i * width + j] = element_or_zero(x, panel * width + j, k0 + i);
            }
        }
    }
}

kernel void pack_a(GEMM_PARAMETERS, global float *restrict a_panels) {
    pack(a_panels, GEMM_OPERANDS.a, ROWS, PANELS_M);
}

kernel void pack_b(GEMM_PARAMETERS, global float *restrict b_panels) {
    pack(b_panels, GEMM_OPERANDS.b, COLUMNS, PANELS_N);
}

// Adds the product of two panels to a patch, or starts the patch with it.
INLINE void multiply_panels(Vector patch[ROWS][VECTORS], bool fresh, global const float *a, global const Vector *b,
                            uint depth) {
    Vector sums[ROWS][VECTORS];
#pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        sums[i / VECTORS][i % VECTORS] = 0.0f;
#pragma unroll 4
    for (uint i = 0; i < depth; i++, a += ROWS, b += VECTORS)
#pragma unroll
        for (int r = 0; r < ROWS; r++)
#pragma unroll
            for (int v = 0; v < VECTORS; v++)
                sums[r][v] += a[r] * b[v];
#pragma unroll
    for (int r = 0; r < ROWS; r++)
#pragma unroll
        for (int v = 0; v < VECTORS; v++)
            patch[r][v] = fresh ? sums[r][v] : patch[r][v] + sums[r][v];
}

kernel void packed(GEMM_PARAMETERS, global const float *restrict a_panels, global const float *restrict b_panels) {
    const Gemm g = GEMM_OPERANDS;
    const uint first_m = get_group_id(0) * PANELS_M, count_m = min((uint)PANELS_M, panels_in(g.m, ROWS) - first_m);
    const uint first_n = get_group_id(1) * PANELS_N, count_n = min((uint)PANELS_N, panels_in(g.n, COLUMNS) - first_n);

    Vector block[PANELS_N][PANELS_M][ROWS][VECTORS];
    for (uint k0 = 0; k0 < g.k; k0 += BLOCK_K)
        for (uint q = 0; q < count_n; q++)
            for (uint p = 0; p < count_m; p++)
                multiply_panels(block[q][p], k0 == 0, a_panels + panel_start(g.a, ROWS, first_m + p, k0),
                                (global const Vector *)(b_panels + panel_start(g.b, COLUMNS, first_n + q, k0)),
                                min((uint)BLOCK_K, g.k - k0));

    for (uint y = 0; y < count_m * ROWS; y++)
        for (uint q = 0; q < count_n; q++)
#pragma unroll
            for (int x = 0; x < COLUMNS / 4; x++)
                store_quad(g, first_m * ROWS + y, (first_n + q) * COLUMNS + 4 * x,
                           ((const float4 *)block[q][y / ROWS][y % ROWS])[x]);
}
