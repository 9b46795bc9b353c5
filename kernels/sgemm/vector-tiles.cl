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
#define SHARE(width) (((width) * TILE_K / 4 + GROUP - 1) / GROUP)

// Where a work-item's quad number `turn` starts, as (outer, k). Along k, pairs of work-items read 32 bytes together.
INLINE uint2 quad_position(bool along_k, int width, int turn) {
    const uint index = turn * GROUP + get_local_id(0);
    return along_k ? (uint2)(index / 2 % width, index / 2 / width * 8 + index % 2 * 4)
                   : (uint2)(index % (width / 4) * 4, index / (width / 4));
}

INLINE bool has_quad(int width, int turn) {
    return (turn + 1) * GROUP <= width * TILE_K / 4 || turn * GROUP + get_local_id(0) < width * TILE_K / 4;
}

// Loads this work-item's share of a tile into registers.
INLINE void fetch(float4 *quads, int width, Operand x, uint outer0, uint k0) {
#pragma unroll
    for (int turn = 0; turn < SHARE(width); turn++) {
        const uint2 at = (uint2)(outer0, k0) + quad_position(x.along_k, width, turn);
        if (has_quad(width, turn))
            quads[turn] = WHOLE_TILES ? quad(x, at.x, at.y) : quad_or_zero(x, at.x, at.y);
    }
}

// Stores that share in local memory.
INLINE void stash(local float4 *tile, int width, Operand x, const float4 *quads) {
#pragma unroll
    for (int turn = 0; turn < SHARE(width); turn++) {
        const uint2 at = quad_position(x.along_k, width, turn);
        if (has_quad(width, turn) && x.along_k) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                ((local float *)tile)[(at.y + i) * PITCH(width) * 4 + at.x] = component(quads[turn], i);
        } else if (has_quad(width, turn)) {
            tile[at.y * PITCH(width) + at.x / 4] = quads[turn];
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
        f->a[r] = a_tile[k * PITCH(TILE_M) + own.y + r * own.y_step];
#pragma unroll
    for (int s = 0; s < ITEM_N / 4; s++)
        f->b[s] = b_tile[k * PITCH(TILE_N) + own.x + s * own.x_step];
}

// Adds the outer product of the fragments.
INLINE void accumulate(float sums[ITEM_M][ITEM_N], const Fragments *f) {
#pragma unroll
    for (int i = 0; i < ITEM_M * ITEM_N; i++) {
#ifndef ORDER
#define ORDER 0
#endif
        const int major = ORDER & 2 ? i / ITEM_M : i / ITEM_N, len = ORDER & 2 ? ITEM_M : ITEM_N;
        const int minor = (ORDER & 1) && major % 2 ? len - 1 - i % len : i % len;
        const int r = ORDER & 2 ? minor : major, s = ORDER & 2 ? major : minor;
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
