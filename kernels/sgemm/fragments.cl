// Multiplying two tiles in local memory, from fragments in registers.
//
// Both tiles are stored with k as the slow index, so that a work-item reads its rows and its columns as float4. Each
// line has one float4 of padding, which keeps transposing stores off one another's banks.
//
// TILE_M, TILE_N, TILE_K   the rows and columns of C for a work-group, and the depth of one step
// ITEM_M, ITEM_N           the rows and columns of C for a work-item, in blocks of 4 x 4

#include "common/inline.cl"

// The float4 in a line of a tile.
#define PITCH(width) ((width) / 4 + 1)

// One k of a work-item's rows of A and columns of B.
typedef struct {
    float4 a[ITEM_M / 4], b[ITEM_N / 4];
} Fragments;

// A work-item's blocks in a tile, counted in float4: where the first is, and how far apart they are.
typedef struct {
    uint y, x;
    int y_step, x_step;
} Blocks;

// Each 32 work-items form a patch of 4 x 8.
// Lanes 0 to 3 of every four form a square: NVIDIA serves a float4 read twice as fast when pairs of them agree.
INLINE Blocks blocks_in_warp_tile(void) {
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32, across = TILE_N / (8 * ITEM_N);
    return (Blocks){warp / across * ITEM_M + lane / 16 * 2 + lane % 2, warp % across * 2 * ITEM_N + lane / 2 % 8, 4, 8};
}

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
