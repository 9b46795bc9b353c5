// Split-K within a work-group, which needs no second launch: each row of the group runs warp-tile.cl on a part of k,
// with local tiles of its own, and their sums are added up in local memory.
//
// SHARERS   the rows of the group: 1, 2, 4 or 8. Even with one, going through local memory makes the stores whole

#include "sgemm/warp-tile.cl"

#include "sgemm/staged.cl"

// The rows of C that pass through local memory together, in no more room than the tiles had.
#define ROOM (2 * TILE_K * (TILE_M + TILE_N) / TILE_N)
#define PASS_ROWS (ROOM >= TILE_M ? TILE_M : ROOM >= 64 ? 64 : ROOM >= 32 ? 32 : 16)

typedef union {
    struct {
        ATile a[2];
        BTile b[2];
    } tiles[SHARERS];
    float4 sums[SHARERS][PASS_ROWS][TILE_N / 4];
} Memory;

kernel __attribute__((reqd_work_group_size(GROUP, SHARERS, 1))) void split_k(GEMM_PARAMETERS) {
    Gemm g = GEMM_OPERANDS;
    local Memory memory;
    const uint row0 = get_group_id(1) * TILE_M, col0 = get_group_id(0) * TILE_N;
    const uint id = get_local_id(0), sharer = get_local_id(1);
    const Blocks own = blocks_in_warp_tile();
    // All take the same number of steps, for the sake of the barriers.
    g.k = (g.k + SHARERS * TILE_K - 1) / (SHARERS * TILE_K) * TILE_K;
    g.a = from(g.a, 0, sharer * g.k);
    g.b = from(g.b, 0, sharer * g.k);
    float sums[ITEM_M][ITEM_N] = {{0.0f}};
    // With WHOLE_TILES, a tile that would hang over an edge is moved back, and the sums that it repeats are dropped.
    const uint up = WHOLE_TILES ? sub_sat(row0 + TILE_M, g.m) : 0, left = WHOLE_TILES ? sub_sat(col0 + TILE_N, g.n) : 0;
    multiply_tile(sums, g, row0 - up, col0 - left, own, memory.tiles[sharer].a, memory.tiles[sharer].b);

    const Staged tile = {(local float *)memory.sums, SHARERS, PASS_ROWS, TILE_N, TILE_N};
#pragma unroll 1
    for (uint first = 0; first < TILE_M && row0 + first < g.m; first += PASS_ROWS) {
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < ITEM_M * ITEM_N; i += 4) {
            const uint r = i / ITEM_N, s = i % ITEM_N;
            const uint row = 4 * (own.y + r / 4 * own.y_step) + r % 4 - up - first,
                       col = 4 * (own.x + s / 4 * own.x_step) - left;
            if (row < PASS_ROWS && col < TILE_N)
                stage_run(staged_at(tile, sharer, row, col), &sums[r][s], 4);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        store_staged(g, (uint2)(row0 + first, col0), tile, sharer * GROUP + id, SHARERS * GROUP);
    }
}
