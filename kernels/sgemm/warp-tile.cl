// Rung 7: warp tiles and double buffering.
//
// Each 32 work-items form a 4 x 8 patch, so a warp reads few distinct values from local memory. Nothing waits for
// memory: the next tile travels to registers while this one is multiplied, and lands in a second local buffer, which
// leaves one barrier per step; the next fragments are read while these are multiplied. The kernel is right for any
// warp size. The layout and the parameters are in fragments.cl.

#define GROUP (TILE_M / ITEM_M * (TILE_N / ITEM_N))
#include "sgemm/vector-tiles.cl"

typedef float4 ATile[TILE_K * PITCH(TILE_M)], BTile[TILE_K * PITCH(TILE_N)];

INLINE void multiply_tile(float sums[ITEM_M][ITEM_N], Gemm g, uint row0, uint col0, Blocks own, local ATile *a_tile,
                          local BTile *b_tile) {
    Mover a_mover = mover(g.a, TILE_M, row0), b_mover = mover(g.b, TILE_N, col0);

    float4 a_quads[SHARE(TILE_M)], b_quads[SHARE(TILE_N)];
    Fragments fragments[2];
    fetch(a_quads, TILE_M, &a_mover);
    fetch(b_quads, TILE_N, &b_mover);
    stash(a_tile[0], TILE_M, &a_mover, a_quads);
    stash(b_tile[0], TILE_N, &b_mover, b_quads);
    barrier(CLK_LOCAL_MEM_FENCE);
    read_fragments(&fragments[0], a_tile[0], b_tile[0], own, 0);
    if (g.k > TILE_K) {
        fetch(a_quads, TILE_M, &a_mover);
        fetch(b_quads, TILE_N, &b_mover);
    }
#pragma unroll
    for (int i = 0; i < TILE_K - 1; i++) {
        read_fragments(&fragments[(i + 1) % 2], a_tile[0], b_tile[0], own, i + 1);
        accumulate(sums, &fragments[i % 2]);
    }

    // Each pass begins with the previous tile's last fragments still to be multiplied, which hides the barrier.
    for (int left = g.k - TILE_K, buffer = 1; left > 0; left -= TILE_K, buffer ^= 1) {
        stash(a_tile[buffer], TILE_M, &a_mover, a_quads);
        stash(b_tile[buffer], TILE_N, &b_mover, b_quads);
        if (left > TILE_K) {
            fetch(a_quads, TILE_M, &a_mover);
            fetch(b_quads, TILE_N, &b_mover);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < TILE_K; i++) {
            read_fragments(&fragments[i % 2], a_tile[buffer], b_tile[buffer], own, i);
            accumulate(sums, &fragments[(i + 1) % 2]);
        }
    }
    accumulate(sums, &fragments[1]);
}

// split-k.cl has a kernel of its own.
#ifndef SHARERS
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void warp_tile(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local ATile a_tile[2];
    local BTile b_tile[2];
    const uint row0 = get_group_id(1) * TILE_M, col0 = get_group_id(0) * TILE_N;
    const Blocks own = blocks_in_warp_tile();
    float sums[ITEM_M][ITEM_N] = {{0.0f}};
    multiply_tile(sums, g, row0, col0, own, a_tile, b_tile);
    store_blocks(g, row0, col0, own, sums);
}
#endif
