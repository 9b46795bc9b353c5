// Rung 3: a work-group copies tiles of A and B to local memory, so each value comes from global memory once per group.
//
// Every multiply-add still reads two values from local memory, and that is now the limit.
//
// TILE_M, TILE_N, TILE_K   the rows and columns of C for a work-group, and the depth of one step

#define GROUP (TILE_M * TILE_N)
#include "sgemm/scalar-tiles.cl"

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void local_tile(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local float a_tile[TILE_M * TILE_K], b_tile[TILE_K * TILE_N];
    const uint row0 = get_group_id(1) * TILE_M, col0 = get_group_id(0) * TILE_N;
    const int y = get_local_id(0) / TILE_N, x = get_local_id(0) % TILE_N;

    float sum = 0.0f;
    for (uint k0 = 0; k0 < g.k; k0 += TILE_K) {
        copy_tile(a_tile, TILE_K, 1, TILE_M, g.a, row0, k0);
        copy_tile(b_tile, 1, TILE_N, TILE_N, g.b, col0, k0);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < TILE_K; i++)
            sum += a_tile[y * TILE_K + i] * b_tile[i * TILE_N + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store(g, row0 + y, col0 + x, sum);
}
