// Rung 7: warp tiles and double buffering.
//
// Each 32 work-items form a 4 x 8 patch, so a warp reads few distinct values from local memory. Nothing waits for
// memory: the next tile travels to registers while this one is multiplied, and lands in a second local buffer, which
// leaves one barrier per step; the next fragments are read while these are multiplied. The kernel is right for any
// warp size. The layout and the parameters are in vector-tiles.cl.

#define GROUP (TILE_M / ITEM_M * (TILE_N / ITEM_N))
#include "sgemm/vector-tiles.cl"

// Lanes 0 to 3 of every four form a square: NVIDIA serves a float4 read twice as fast when pairs of them agree.
INLINE Blocks own_blocks(void) {
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32, across = TILE_N / (8 * ITEM_N);
    return (Blocks){warp / across * ITEM_M + lane / 16 * 2 + lane % 2, warp % across * 2 * ITEM_N + lane / 2 % 8, 4, 8};
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void warp_tile(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local float4 a_tile[2][TILE_K * PITCH(TILE_M)], b_tile[2][TILE_K * PITCH(TILE_N)];
    const uint row0 = get_group_id(1) * TILE_M, col0 = get_group_id(0) * TILE_N;
    const Blocks own = own_blocks();

    float sums[ITEM_M][ITEM_N] = {{0.0f}};
    float4 a_quads[SHARE(TILE_M)], b_quads[SHARE(TILE_N)];
    Fragments fragments[2];
    fetch(a_quads, TILE_M, g.a, row0, 0);
    fetch(b_quads, TILE_N, g.b, col0, 0);
    stash(a_tile[0], TILE_M, g.a, a_quads);
    stash(b_tile[0], TILE_N, g.b, b_quads);
    barrier(CLK_LOCAL_MEM_FENCE);
    read_fragments(&fragments[0], a_tile[0], b_tile[0], own, 0);

    for (uint k0 = 0, buffer = 0; k0 < g.k; k0 += TILE_K, buffer ^= 1) {
        // The last step fetches a tile that is never used, which is cheaper than a branch.
        const uint next = WHOLE_TILES ? min(k0 + TILE_K, g.k - TILE_K) : k0 + TILE_K;
        fetch(a_quads, TILE_M, g.a, row0, next);
        fetch(b_quads, TILE_N, g.b, col0, next);
#pragma unroll
        for (int i = 0; i < TILE_K - 1; i++) {
            read_fragments(&fragments[(i + 1) % 2], a_tile[buffer], b_tile[buffer], own, i + 1);
            accumulate(sums, &fragments[i % 2]);
        }
        stash(a_tile[buffer ^ 1], TILE_M, g.a, a_quads);
        stash(b_tile[buffer ^ 1], TILE_N, g.b, b_quads);
        barrier(CLK_LOCAL_MEM_FENCE);
        read_fragments(&fragments[0], a_tile[buffer ^ 1], b_tile[buffer ^ 1], own, 0);
        accumulate(sums, &fragments[1]);
    }
    store_blocks(g, row0, col0, own, sums);
}
