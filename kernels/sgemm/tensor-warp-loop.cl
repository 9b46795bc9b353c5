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
// rows and columns are neighbours; B_PADDED; and C_TRANSPOSED, C_WIDTH and `store_runs`, as gemm.cl does. It then defines the
// functions declared here.

#include "sgemm/warp-products.cl"

#define WARPS (TILE_M / WARP_M * (TILE_N / WARP_N))
#define GROUP (32 * WARPS * SHARERS)
#define QUADS (DEPTH / 16)
// The rows and columns that a lane reads, and the sums that it has.
#define ROWS (WARP_M / 8)
#define COLUMNS_READ (WARP_N / 8)
#define SUMS (WARP_M * WARP_N / 32)
#define SHARED_QUADS (SHARERS > 1 ? GROUP * SUMS / 4 : 1)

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

// A lane's sums are numbered so that neighbours in C follow one another. This gives one's row, its column as the lane
// read it, and which of the pair it is that the lane has for such a column.
INLINE uint3 sum_number(uint index) {
    const uint row = C_TRANSPOSED ? index % ROWS : index / (2 * COLUMNS_READ);
    const uint across = C_TRANSPOSED ? index / ROWS : index % (2 * COLUMNS_READ);
    return (uint3)(row, across / (2 * COLUMN_RUN) * COLUMN_RUN + across % COLUMN_RUN, across / COLUMN_RUN % 2);
}

// Its place, from that of the lane's first.
INLINE uint2 sum_place(uint index) {
    const uint3 number = sum_number(index);
    return (uint2)(line_of(0, number.x, ROW_RUN), line_of(number.z, number.y, COLUMN_RUN));
}

INLINE void store_sums(Gemm g, uint2 corner, float blocks[ROWS / 2][COLUMNS_READ][4], local float4 *shared) {
    const int run = C_TRANSPOSED ? ROW_RUN : 2 * COLUMN_RUN, width = run < C_WIDTH ? run : C_WIDTH;
    const int own = SUMS / SHARERS < 4 ? 4 : SUMS / SHARERS, batch = own < 32 ? own : 32;
    const uint place = get_local_id(0) % (32 * WARPS), sharer = SHARERS > 1 ? get_local_id(0) / (32 * WARPS) : 0;
    float sums[SUMS];
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        const uint3 number = sum_number(i);
        sums[i] = blocks[number.x / 2][number.y][number.x % 2 * 2 + number.z];
    }
    if (SHARERS > 1) {
#pragma unroll
        for (int i = 0; i < SUMS; i += 4)
            shared[i / 4 * GROUP + get_local_id(0)] = (float4)(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (sharer * own >= SUMS)
            return;
#pragma unroll
        for (int i = 0; i < own; i += 4) {
            float4 total = 0.0f;
#pragma unroll
            for (int other = 0; other < SHARERS; other++)
                total += shared[(sharer * own + i) / 4 * GROUP + other * 32 * WARPS + place];
#pragma unroll
            for (int j = 0; j < 4; j++)
                sums[i + j] = component(total, j);
        }
    }
    // All counts are powers of two, so the places of the bits of a number add up.
    corner += sum_place(sharer * own);
#pragma unroll
    for (int first = 0; first < own; first += batch) {
        uint2 places[32];
#pragma unroll
        for (int i = 0; i < batch; i++)
            places[i] = sum_place(first + i);
        store_runs(g, corner, places, sums + first, batch, width);
    }
}

// The tile of C from `corner` on. `b` starts at its first column, and `shared` has SHARED_QUADS.
INLINE void multiply_tile(Gemm g, uint2 corner, Operand b, uint steps, local float4 *shared) {
    const uint lane = get_local_id(0) % 32, warp = get_local_id(0) / 32 % WARPS, sharer = get_local_id(0) / (32 * WARPS);
    const uint row = corner.x + warp / (TILE_N / WARP_N) * WARP_M + line_of(lane / 4, 0, ROW_RUN);
    const uint col = warp % (TILE_N / WARP_N) * WARP_N;
    Rows a = own_rows(g, row, sharer);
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
    store_sums(g, (uint2)(row, corner.y + col + line_of(lane % 4 * 2, 0, COLUMN_RUN)), blocks, shared);
}
