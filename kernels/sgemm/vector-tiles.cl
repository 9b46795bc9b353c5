// Moving tiles four floats at a time, and multiplying them, for rungs 6 and 7.
//
// Both tiles are stored with k as the slow index, so that a work-item reads its rows and its columns as float4. Each
// line has one float4 of padding, which keeps the transposing stores off one another's banks.
//
// GROUP                    the work-items in a group, which is one-dimensional
// TILE_M, TILE_N, TILE_K   the rows and columns of C for a work-group, and the depth of one step
// ITEM_M, ITEM_N           the rows and columns of C for a work-item, in blocks of 4 x 4
// WHOLE_TILES              1 if the tiles divide the problem, so that no load needs a test

#include "sgemm/gemm.cl"

// The float4 in a line of a tile, and those of a tile that one work-item moves.
#define PITCH(width) ((width) / 4 + 1)
#define SHARE(width) (((width)*TILE_K / 4 + GROUP - 1) / GROUP)

// Where quad number `index` of a tile starts, as (outer, k). Along k, pairs of work-items read 32 bytes together. All
// sizes are powers of two, so a work-item's later quads lie at fixed distances from its first.
INLINE uint2 quad_position(Operand x, uint width, uint index) {
    return x.along_k ? (uint2)(index / 2 % width, index / 2 / width * 8 + index % 2 * 4)
                     : (uint2)(index % (width / 4) * 4, index / (width / 4));
}

// A work-item's place in an operand and in its local tile.
typedef struct {
    Operand source;
    uint slot; // in floats
    bool idle; // if the tile has fewer quads than the group has work-items
} Mover;

INLINE Mover mover(Operand x, uint width, uint outer0) {
    const uint2 at = quad_position(x, width, get_local_id(0));
    const bool idle = width * TILE_K / 4 < GROUP && get_local_id(0) >= width * TILE_K / 4;
    return (Mover){from(x, outer0 + at.x, at.y), at.y * PITCH(width) * 4 + at.x, idle};
}

// Loads this work-item's share of the next tile into registers.
INLINE void fetch(float4 *quads, uint width, Mover *m) {
#pragma unroll
    for (int turn = 0; turn < SHARE(width); turn++) {
        const uint2 at = quad_position(m->source, width, turn * GROUP);
        if (!m->idle)
            quads[turn] = WHOLE_TILES ? quad(m->source, at.x, at.y) : quad_or_zero(m->source, at.x, at.y);
    }
    m->source = from(m->source, 0, TILE_K);
}

// Stores that share in local memory.
INLINE void stash(local float4 *tile, uint width, const Mover *m, const float4 *quads) {
#pragma unroll
    for (int turn = 0; turn < SHARE(width); turn++) {
        const uint2 at = quad_position(m->source, width, turn * GROUP);
        local float *to = (local float *)tile + m->slot + at.y * PITCH(width) * 4 + at.x;
        if (!m->idle && m->source.along_k) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                to[i * PITCH(width) * 4] = component(quads[turn], i);
        } else if (!m->idle) {
            *(local float4 *)to = quads[turn];
        }
    }
}

// One k of a work-item's rows of A and columns of B.
typedef struct {
    float4 a[ITEM_M / 4], b[ITEM_N / 4];
} Fragments;

// A work-item's blocks in a tile, counted in float4: where the first is, and how far apart they are.
typedef struct {
    uint y, x;
    int y_step, x_step;
} Blocks;

INLINE void read_fragments(Fragments *f, local const float4 *a_tile, local const float4 *b_tile, Blocks own, int k) {
#pragma unroll
    for (int r = 0; r < ITEM_M / 4; r++)
        f->a[r] = (a_tile + own.y)[k * PITCH(TILE_M) + r * own.y_step];
#pragma unroll
    for (int s = 0; s < ITEM_N / 4; s++)
        f->b[s] = (b_tile + own.x)[k * PITCH(TILE_N) + s * own.x_step];
}

// Adds the outer product of the fragments. Going to and fro, each multiply-add shares an operand with the one before,
// which spares a register read.
INLINE void accumulate(float sums[ITEM_M][ITEM_N], const Fragments *f) {
#pragma unroll
    for (int i = 0; i < ITEM_M * ITEM_N; i++) {
        const int r = i / ITEM_N, s = r % 2 ? ITEM_N - 1 - i % ITEM_N : i % ITEM_N;
        sums[r][s] += component(f->a[r / 4], r % 4) * component(f->b[s / 4], s % 4);
    }
}

INLINE void store_blocks(Gemm g, uint row0, uint col0, Blocks own, float sums[ITEM_M][ITEM_N]) {
#pragma unroll
    for (int r = 0; r < ITEM_M; r++)
#pragma unroll
        for (int s = 0; s < ITEM_N; s += 4)
            store_quad(g, row0 + 4 * (own.y + r / 4 * own.y_step) + r % 4, col0 + 4 * (own.x + s / 4 * own.x_step),
                       (float4)(sums[r][s], sums[r][s + 1], sums[r][s + 2], sums[r][s + 3]));
}
