// GEMM on Hopper's warpgroup instructions, in any layout. The method is in tensor-loop.cl.
//
// A pre-pass splits B, so the host makes A the larger operand.

#include "sgemm/gemm.cl"
#include "sgemm/warm-c.cl"

// A work-item has two rows. They are neighbours if that makes them one vector in memory.
#define ROW_GAP ((A_ALONG_K | !A_ALIGNED) ? 8 : 1)
#define READS_VECTORS A_ALIGNED
// From registers, a warp would touch eight rows at a time, which is slow if it reads them or splits their sectors.
#define STAGES_SUMS (!(C_TRANSPOSED | (C_ALIGNED & BETA_ZERO)))

typedef struct {
    Operand plain;
    uint row, step;
} Rows;

#include "sgemm/tensor-loop.cl"
#include "sgemm/tensor-split.cl"

INLINE Rows own_rows(Gemm g, uint row, uint step) {
    return (Rows){from(g.a, row, step * STEP + k_of(0, get_local_id(0) % 4)), row, step};
}

INLINE void read_a(float4 *values, Rows *rows) {
    const int run = ROW_GAP == 1 ? 2 : 1;
#pragma unroll
    for (int i = 0; i < STEP / 8; i += run)
        read_lines(values + i, run, rows->plain, i % 2 * ROW_GAP, k_of(i / 2 * 4, 0));
    rows->plain = from(rows->plain, 0, STEP);
}

INLINE Halves read_stored(Stored stored, Rows *rows) {
    return load_halves(stored, rows->step++, (uint2)(rows->row, rows->row + ROW_GAP));
}

INLINE Operand plain_b(Gemm g, uint across) {
    return from(g.b, across * TILE_WIDTH, 0);
}

INLINE void expect_tile(Gemm g, uint2 corner) {
    // After many steps, the lines would be gone again.
    if (g.k <= 1024)
        warm_c(g, corner, TILE_M, TILE_WIDTH, 256);
}

INLINE Stored stored_a(global uint4 *memory, uint m, uint k) {
    return stored_in(memory, (m + TILE_M - 1) / TILE_M * TILE_M, steps_in(k));
}

// With PRESPLIT, the first work-groups each split a step of a tile of A.
kernel __attribute__((reqd_work_group_size(256, 1, 1))) void split(GEMM_PARAMETERS, global uint4 *restrict a_halves,
                                                                   global uint4 *restrict b_halves) {
    local Block block;
    Gemm g = GEMM_OPERANDS;
    // This is one launch for all slices.
    g.a.depth = g.b.depth = k;
    const uint down = (m + TILE_M - 1) / TILE_M, steps = steps_in(k), group = get_group_id(0);
    if (PRESPLIT && group < down * steps) {
        const uint step = A_ALONG_K ? group % steps : group / down;
        Rows rows = own_rows(g, (A_ALONG_K ? group / steps : group % down) * TILE_M + own_row(), step);
        float4 values[8];
        read_a(values, &rows);
        store_halves(stored_a(a_halves, m, k), step, rows.row, values);
    } else {
        split_stage(b_halves, &block, g.b, group - PRESPLIT * down * steps);
    }
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void tensor(GEMM_PARAMETERS,
                                                                    global const uint4 *restrict a_halves,
                                                                    global const uint4 *restrict b_halves,
                                                                    SHARING_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local ulong memory[RING_WORDS];
    local float4 shared[STAGES_SUMS ? STAGED_QUADS : 1];
    const ulong first_step = get_group_id(2) * steps_in(k_slice);
    b_halves += first_step * (CHUNKS * STAGE_BYTES / 16);
    Stored stored = stored_a((global uint4 *)a_halves, m, k);
    stored.words += first_step * stored.rows * 16;
    stored.notes += first_step * stored.rows;
    multiply_tiles(g, schedule_of(m, n, g.k, whole, share, parts, counters), ring_in(memory, b_halves, steps_in(k)),
                   stored, shared);
}
