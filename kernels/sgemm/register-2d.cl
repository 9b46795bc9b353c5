// Rung 5: a work-item keeps a block of C in registers, so ITEM_M + ITEM_N local reads feed ITEM_M ITEM_N multiply-adds.
//
// TILE_M, TILE_N, TILE_K   the rows and columns of C for a work-group, and the depth of one step
// ITEM_M, ITEM_N           the rows and columns of C for a work-item

#define GROUP (TILE_M / ITEM_M * (TILE_N / ITEM_N))
#include "sgemm/scalar-tiles.cl"

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void register_2d(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local float a_tile[TILE_M * TILE_K], b_tile[TILE_K * TILE_N];
    const uint row0 = get_group_id(1) * TILE_M, col0 = get_group_id(0) * TILE_N;
    const int y = get_local_id(0) / (TILE_N / ITEM_N) * ITEM_M, x = get_local_id(0) % (TILE_N / ITEM_N) * ITEM_N;

    float sums[ITEM_M][ITEM_N] = {{0.0f}};
    for (uint k0 = 0; k0 < g.k; k0 += TILE_K) {
        copy_tile(a_tile, TILE_K, 1, TILE_M, g.a, row0, k0);
        copy_tile(b_tile, 1, TILE_N, TILE_N, g.b, col0, k0);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < TILE_K; i++)
#pragma unroll
            for (int r = 0; r < ITEM_M; r++)
#pragma unroll
                for (int s = 0; s < ITEM_N; s++)
                    sums[r][s] += a_tile[(y + r) * TILE_K + i] * b_tile[i * TILE_N + x + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int r = 0; r < ITEM_M; r++)
#pragma unroll
        for (int s = 0; s < ITEM_N; s++)
            store(g, row0 + y + r, col0 + x + s, sums[r][s]);
}
