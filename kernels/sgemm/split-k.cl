// Split-K within a work-group, which needs no second launch: each row of the group runs warp-tile.cl on a part of k, with
// local tiles of its own, and their sums are added up in local memory.
//
// SHARERS   the rows of the group: 2, 4 or 8

#include "sgemm/warp-tile.cl"

// The quads of each work-item that pass through local memory together.
#define PASS (SHARERS < 4 ? SHARERS : 4)

typedef union {
    struct {
        ATile a[2];
        BTile b[2];
    } tiles[SHARERS];
    float4 shares[PASS][SHARERS][GROUP];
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
    multiply_tile(sums, g, row0, col0, own, memory.tiles[sharer].a, memory.tiles[sharer].b);

#pragma unroll
    for (int first = 0; first < ITEM_M * ITEM_N / 4; first += PASS) {
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < PASS; i++) {
            const int r = (first + i) * 4 / ITEM_N, s = (first + i) * 4 % ITEM_N;
            memory.shares[i][sharer][id] = (float4)(sums[r][s], sums[r][s + 1], sums[r][s + 2], sums[r][s + 3]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (sharer < PASS) {
            float4 total = 0.0f;
#pragma unroll
            for (int other = 0; other < SHARERS; other++)
                total += memory.shares[sharer][other][id];
            const uint2 place = place_in_blocks(own, (first + sharer) * 4);
            store_quad(g, row0 + 4 * own.y + place.x, col0 + 4 * own.x + place.y, total);
        }
    }
}
