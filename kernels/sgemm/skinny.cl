// For a C with few columns, where reading A once is nearly all the work. The host swaps the operands if it is the rows
// that are few.
//
// A work-item multiplies 4 x 4 blocks of A, straight from global memory, by COLUMNS columns of B. The work-items of
// a group share out k as well as the rows, and add up their sums in local memory at the end.
//
// COLUMNS   the columns of C for a work-group
// QUADS     its rows, in fours
// GROUP     its work-items; GROUP / QUADS of them share the same rows
// UNROLL    the blocks of A that a work-item loads before it uses the first

#include "sgemm/gemm.cl"

#define SHARERS (GROUP / QUADS)
// The distance along k between the blocks of a work-item.
#define STRIDE (4 * SHARERS)
// That between the four k of a block. If A cannot be read in vectors, neighbouring work-items take neighbouring k.
#define GAP ((A_ALONG_K & !A_ALIGNED) ? SHARERS : 1)
// The columns that pass through local memory together, their sums, and the work-items that first add up each of those.
#define PASS (COLUMNS < 4 ? COLUMNS : 4)
#define OUTPUTS (PASS * QUADS * 4)
#define ADDERS (SHARERS < 32 ? 1 : SHARERS < 128 ? 4 : 16)

// Four outer indices by four k. values[i] holds the four k of outer index i.
INLINE void read_block(float4 *values, int count, Operand x, int outer, int k) {
    if (x.along_k & (GAP == 1)) {
#pragma unroll
        for (int i = 0; i < count; i++)
            values[i] = quad_or_zero(x, outer + i, k);
    } else if (x.along_k || count < 4) {
#pragma unroll
        for (int i = 0; i < count; i++)
            values[i] =
                (float4)(element_or_zero(x, outer + i, k), element_or_zero(x, outer + i, k + GAP),
                         element_or_zero(x, outer + i, k + 2 * GAP), element_or_zero(x, outer + i, k + 3 * GAP));
    } else {
        const float4 k0 = quad_or_zero(x, outer, k), k1 = quad_or_zero(x, outer, k + GAP);
        const float4 k2 = quad_or_zero(x, outer, k + 2 * GAP), k3 = quad_or_zero(x, outer, k + 3 * GAP);
#pragma unroll
        for (int i = 0; i < 4; i++)
            values[i] = (float4)(component(k0, i), component(k1, i), component(k2, i), component(k3, i));
    }
}

// Adds the product of a block of A and the first four k of `b`.
INLINE void accumulate(float sums[COLUMNS][4], const float4 *rows, Operand b) {
    float4 columns[COLUMNS];
#pragma unroll
    for (int s = 0; s < COLUMNS; s += PASS)
        read_block(columns + s, PASS, b, s, 0);
#pragma unroll
    for (int i = 0; i < 4; i++)
#pragma unroll
        for (int s = 0; s < COLUMNS; s++)
#pragma unroll
            for (int r = 0; r < 4; r++)
                sums[s][r] += component(rows[r], i) * component(columns[s], i);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void skinny(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local float shares[SHARERS][OUTPUTS + 1];
    const uint row0 = get_group_id(0) * QUADS * 4, col0 = get_group_id(1) * COLUMNS;
    // Neighbouring work-items read neighbouring parts of A, and those of a warp share their parts of B.
    const uint id = get_local_id(0), run = g.a.along_k ? min(8, SHARERS) : 1;
    const uint y = id / run % QUADS * 4, sharer = id / run / QUADS * run + id % run;
    const uint first_k = GAP == 1 ? 4 * sharer : sharer;
    Operand own_a = from(g.a, row0 + y, first_k), own_b = from(g.b, col0, first_k);

    float sums[COLUMNS][4] = {{0.0f}};
    while (own_a.depth > 0) {
        float4 rows[UNROLL][4];
#pragma unroll
        for (int turn = 0; turn < UNROLL; turn++)
            read_block(rows[turn], 4, own_a, 0, turn * STRIDE);
#pragma unroll
        for (int turn = 0; turn < UNROLL; turn++)
            accumulate(sums, rows[turn], from(own_b, 0, turn * STRIDE));
        own_a = from(own_a, 0, UNROLL * STRIDE);
        own_b = from(own_b, 0, UNROLL * STRIDE);
    }

#pragma unroll
    for (int first = 0; first < COLUMNS; first += PASS) {
#pragma unroll
        for (int i = 0; i < PASS * 4; i++)
            shares[sharer][i / 4 * QUADS * 4 + y + i % 4] = sums[first + i / 4][i % 4];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint part = id; part < OUTPUTS * ADDERS * (ADDERS > 1); part += GROUP) {
            float sum = 0.0f;
#pragma unroll
            for (int other = 0; other < SHARERS; other += ADDERS)
                sum += shares[other + part / OUTPUTS][part % OUTPUTS];
            shares[part / OUTPUTS][part % OUTPUTS] = sum;
        }
        if (ADDERS > 1)
            barrier(CLK_LOCAL_MEM_FENCE);
        for (uint output = id; output < OUTPUTS; output += GROUP) {
            float sum = 0.0f;
#pragma unroll
            for (int other = 0; other < (ADDERS > 1 ? ADDERS : SHARERS); other++)
                sum += shares[other][output];
            store(g, row0 + output % (QUADS * 4), col0 + first + output / (QUADS * 4), sum);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
