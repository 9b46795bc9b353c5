// For CPUs: no local memory, no barriers, work-groups of one, and explicit vectors.
//
// `pack_b` first copies B into panels of COLUMNS columns, padded with zeros, in the order in which they will be read:
// [k / BLOCK_K][panel][k % BLOCK_K][column]. `pack_a` does the same for ROWS rows of A, unless A lies along k, in which
// case it is read in place. In `packed` a work-item takes a block of C at a time. For BLOCK_K of k, a panel of A stays
// in the first-level cache while the block's panels of B stream past it from the second, and a ROWS x COLUMNS patch of
// C stays in registers.
//
// LANES                the floats in a vector
// ROWS, VECTORS        the patch of C in registers; COLUMNS is VECTORS LANES
// PANELS_M, PANELS_N   a block of C, in panels
// BLOCK_K              the depth of one pass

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
INLINE void pack(global float *packed, Operand x, int width, int count) {
    const uint first = get_group_id(0) * count, last = min(first + count, panels_in(x.extent, width));
    const uint k0 = get_group_id(1) * BLOCK_K, depth = min((uint)BLOCK_K, (uint)x.depth - k0);
    const uint run = x.along_k ? BLOCK_K : 8;
    for (uint i0 = 0; i0 < depth; i0 += run) {
        for (uint panel = first; panel < last; panel++) {
            global float *out = packed + panel_start(x, width, panel, k0);
            const size_t end = min(i0 + run, depth);
            if ((panel + 1) * width <= x.extent) {
                global const float *in = address(x, panel * width, k0);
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

kernel void pack_b(GEMM_PARAMETERS, global float *restrict b_panels, global uint *restrict taken) {
    if (get_group_id(0) == 0 && get_group_id(1) == 0)
        taken[get_group_id(2)] = 0;
    pack(b_panels, GEMM_OPERANDS.b, COLUMNS, PANELS_N);
}

// Where each row of a panel of A starts, for the pass from k0. Rows past the end repeat the last, and are not stored.
INLINE void find_rows(global const float **rows, Operand a, global const float *a_panels, uint panel, uint k0) {
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        rows[r] = A_ALONG_K ? address(a, min((int)panel * ROWS + r, a.extent - 1), k0)
                            : a_panels + panel_start(a, ROWS, panel, k0) + r;
}

// Adds the product of two panels to a patch, or starts the patch with it. Inlined, its loop would have the rows'
// addresses computed again in every turn. Unless told its width, LLVM halves the vectors of AVX-512.
__attribute__((noinline, min_vector_width(32 * LANES))) void multiply_panels(Vector patch[ROWS][VECTORS], bool fresh,
                                                                             global const float **rows,
                                                                             global const Vector *b, size_t depth) {
    Vector sums[ROWS][VECTORS];
#pragma unroll
    for (int i = 0; i < ROWS * VECTORS; i++)
        sums[i / VECTORS][i % VECTORS] = 0.0f;
#pragma unroll 4
    for (size_t i = 0; i < depth; i++, b += VECTORS)
#pragma unroll
        for (int r = 0; r < ROWS; r++)
#pragma unroll
            for (int v = 0; v < VECTORS; v++)
                sums[r][v] += rows[r][A_ALONG_K ? i : i * ROWS] * b[v];
#pragma unroll
    for (int r = 0; r < ROWS; r++)
#pragma unroll
        for (int v = 0; v < VECTORS; v++)
            patch[r][v] = fresh ? sums[r][v] : patch[r][v] + sums[r][v];
}

INLINE void store_patch(Gemm g, uint row0, uint col0, const float4 *quads) {
    for (uint r = 0; r < ROWS; r++)
#pragma unroll
        for (int x = 0; x < COLUMNS; x += 4)
            store_quad(g, row0 + r, col0 + x, *quads++);
}

// Computes and stores the block of C that starts at these panels.
INLINE void multiply_block(Gemm g, global const float *a_panels, global const float *b_panels, uint first_m,
                           uint first_n) {
    const uint count_m = min((uint)PANELS_M, panels_in(g.m, ROWS) - first_m);
    const uint count_n = min((uint)PANELS_N, panels_in(g.n, COLUMNS) - first_n);
    Vector block[PANELS_M][PANELS_N][ROWS][VECTORS];
    for (uint k0 = 0; k0 < g.k; k0 += BLOCK_K) {
        const uint depth = min((uint)BLOCK_K, g.k - k0);
        global const Vector *b_block = (global const Vector *)(b_panels + panel_start(g.b, COLUMNS, first_n, k0));
        for (uint p = 0; p < count_m; p++) {
            global const float *rows[ROWS];
            find_rows(rows, g.a, a_panels, first_m + p, k0);
            for (uint q = 0; q < count_n; q++) {
                multiply_panels(block[p][q], k0 == 0, rows, b_block + q * depth * VECTORS, depth);
                // Stored now, a patch drains to memory while the next is computed.
                if (k0 + depth == g.k)
                    store_patch(g, (first_m + p) * ROWS, (first_n + q) * COLUMNS, (const float4 *)block[p][q]);
            }
        }
    }
}

// Work-items take blocks from a counter until none is left. PoCL deals out work-groups in long runs, which would leave
// one core idle while another finishes its run.
kernel void packed(GEMM_PARAMETERS, global const float *restrict a_panels, global const float *restrict b_panels,
                   global uint *restrict taken) {
    const Gemm g = GEMM_OPERANDS;
    const uint down = get_num_groups(0), blocks = down * get_num_groups(1);
    for (uint block; (block = atomic_inc(taken + get_group_id(2))) < blocks;)
        multiply_block(g, a_panels, b_panels, block % down * PANELS_M, block / down * PANELS_N);
}
