// A matrix product on tensor cores in one launch, for those that are small or that memory holds back.
//
// Nothing is split beforehand, and no operand passes through local memory: each warp reads its own rows and columns
// straight into registers, a step ahead, and multiplies them as in warp-products.cl. The warps of a work-group share
// out the steps as well as the tile, and add up their sums in local memory at the end.
//
// TILE_M, TILE_N   the rows and columns of C for a work-group
// WARP_M, WARP_N   those for a warp
// SHARERS          the warps that have the same ones
// DEPTH            the terms in a step: 16 or 32
//
// The including file first defines `Gemm`; `Rows`, a lane's place in A; ROW_RUN and COLUMN_RUN, how many of a lane's
// rows and columns are neighbours; B_PADDED; and C_TRANSPOSED, C_WIDTH and `store_runs`, as gemm.cl does. It then
// defines the functions declared here.

#include "sgemm/staged.cl"
#include "sgemm/warp-products.cl"

#define WARPS (TILE_M / WARP_M * (TILE_N / WARP_N))
#define GROUP (32 * WARPS * SHARERS)
#define QUADS (DEPTH / 16)
// The rows and columns that a lane reads.
#define ROWS (WARP_M / 8)
#define COLUMNS_READ (WARP_N / 8)
// The tile in local memory.
#define LINES (C_TRANSPOSED ? TILE_N : TILE_M)
#define LENGTH (C_TRANSPOSED ? TILE_M : TILE_N)
#define SHARED_QUADS (SHARERS * LINES * (LENGTH / 4 + 1))

// This lane's place in a step of A, for its rows from `row` on.
INLINE Rows own_rows(Gemm g, uint row, uint step);

// Reads its values of that step, and moves on by SHARERS steps.
INLINE void read_a(float4 values[QUADS][ROWS], Rows *rows);

// Where, within a warp's rows or columns, the lanes of number 4 g + t have their line number `item`. Runs of four are
// dealt so that the sums of four lanes lie side by side.
INLINE uint line_of(uint g, uint item, int run) {
    return item / run * 8 * run + (run == 4 ? g % 2 * 4 + g / 2 : g) * run + item % run;
}

// Reads a step of `count` lines, and moves on. If the operand is `padded` to whole tiles, no read needs a test.
INLINE void read_step(float4 *values, int count, int run, Operand *x, bool padded) {
    const Operand whole = {x->data, x->ld, INT_MAX, INT_MAX, x->along_k, x->aligned};
#pragma unroll
    for (int i = 0; i < QUADS * count; i += run)
        read_lines(values + i, run, padded ? whole : *x, line_of(0, i % count, run), i / count * 16);
    *x = from(*x, 0, SHARERS * DEPTH);
}

// Puts a lane's sums in its sharer's copy of the tile. `first` is the row and column of the first within that.
INLINE void stage_sums(Staged tile, uint sharer, uint2 first, float blocks[ROWS / 2][COLUMNS_READ][4]) {
    // Its columns come in pairs of runs, which lie side by side unless they are of four.
    const int width = C_TRANSPOSED ? ROW_RUN : COLUMN_RUN == 1 ? 2 : 4;
    float run[4];
#pragma unroll
    for (int i = 0; i < 2 * ROWS * COLUMNS_READ; i++) {
        const int row = C_TRANSPOSED ? i % ROWS : i / (2 * COLUMNS_READ),
                  across = C_TRANSPOSED ? i / ROWS : i % (2 * COLUMNS_READ);
        const int col = across / (2 * COLUMN_RUN) * COLUMN_RUN + across % COLUMN_RUN, pair = across / COLUMN_RUN % 2;
        const uint2 at = first + (uint2)(line_of(0, row, ROW_RUN), line_of(pair, col, COLUMN_RUN));
        run[i % width] = blocks[row / 2][col][row % 2 * 2 + pair];
        if (i % width == width - 1)
            stage_run(staged_at(tile, sharer, C_TRANSPOSED ? at.y : at.x, C_TRANSPOSED ? at.x : at.y) - (width - 1),
                      run, width);
    }
}

// The tile of C from `corner` on. `b` starts at its first column, and `shared` has SHARED_QUADS.
INLINE void multiply_tile(Gemm g, uint2 corner, Operand b, uint steps, local float4 *shared) {
    const uint lane = get_local_id(0) % 32, warp = get_local_id(0) / 32 % WARPS,
               sharer = get_local_id(0) / (32 * WARPS);
    const uint row = warp / (TILE_N / WARP_N) * WARP_M + line_of(lane / 4, 0, ROW_RUN);
    const uint col = warp % (TILE_N / WARP_N) * WARP_N;
    Rows a = own_rows(g, corner.x + row, sharer);
    b = from(b, col + line_of(lane / 4, 0, COLUMN_RUN), sharer * DEPTH + k_of(0, lane % 4));

    float blocks[ROWS / 2][COLUMNS_READ][4] = {{{0.0f}}};
    float4 a_values[QUADS][ROWS], b_values[QUADS * COLUMNS_READ];
    if (sharer < steps) {
        read_a(a_values, &a);
        read_step(b_values, COLUMNS_READ, COLUMN_RUN, &b, B_PADDED);
    }
#pragma unroll 1
    for (uint step = sharer; step < steps; step += SHARERS) {
        Quad rows[ROWS][QUADS], columns[COLUMNS_READ][QUADS];
#pragma unroll
        for (int i = 0; i < QUADS * ROWS; i++)
            rows[i % ROWS][i / ROWS] = split_quad(a_values[i / ROWS][i % ROWS]);
#pragma unroll
        for (int i = 0; i < QUADS * COLUMNS_READ; i++)
            columns[i % COLUMNS_READ][i / COLUMNS_READ] = split_quad(b_values[i]);
        if (step + SHARERS < steps) {
            read_a(a_values, &a);
            read_step(b_values, COLUMNS_READ, COLUMN_RUN, &b, B_PADDED);
        }
#pragma unroll
        for (int i = 0; i < ROWS / 2 * COLUMNS_READ; i++) {
            const int r = i / COLUMNS_READ, s = i % COLUMNS_READ;
            add_block(blocks[r][s], rows[2 * r], rows[2 * r + 1], columns[s], QUADS);
        }
    }
    const Staged tile = {(local float *)shared, SHARERS, LINES, LENGTH, LENGTH + 4};
    stage_sums(tile, sharer, (uint2)(row, col + line_of(lane % 4 * 2, 0, COLUMN_RUN)), blocks);
    barrier(CLK_LOCAL_MEM_FENCE);
    store_staged(g, corner, tile, get_local_id(0), GROUP);
}
