// Rung 6: every access moves four floats, which takes a transposed tile of A.
//
// A work-item's 4 x 4 blocks are spread over the tile, so that neighbouring work-items read neighbouring float4.
// The layout and the parameters are in fragments.cl.

#define GROUP (TILE_M / ITEM_M * (TILE_N / ITEM_N))
#include "sgemm/vector-tiles.cl"

INLINE Blocks own_blocks(void) {
    const int down = TILE_M / ITEM_M, across = TILE_N / ITEM_N;
    return (Blocks){get_local_id(0) / across, get_local_id(0) % across, down, across};
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void vector(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local float4 a_tile[TILE_K * PITCH(TILE_M)], b_tile[TILE_K * PITCH(TILE_N)];
    const uint row0 = get_group_id(1) * TILE_M, col0 = get_group_id(0) * TILE_N;
    const Blocks own = own_blocks();
    Mover a_mover = mover(g.a, TILE_M, row0), b_mover = mover(g.b, TILE_N, col0);

    float sums[ITEM_M][ITEM_N] = {{0.0f}};
    float4 a_quads[SHARE(TILE_M)], b_quads[SHARE(TILE_N)];
    Fragments fragments;
    for (uint k0 = 0; k0 < g.k; k0 += TILE_K) {
        fetch(a_quads, TILE_M, &a_mover);
        fetch(b_quads, TILE_N, &b_mover);
        stash(a_tile, TILE_M, &a_mover, a_quads);
        stash(b_tile, TILE_N, &b_mover, b_quads);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < TILE_K; i++) {
            read_fragments(&fragments, a_tile, b_tile, own, i);
            accumulate(sums, &fragments);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store_blocks(g, row0, col0, own, sums);
}
