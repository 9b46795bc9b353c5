// GEMM on tensor cores in one launch, in any layout. The method and the parameters are in tensor-warp-loop.cl.
//
// The grid is (tile, 1, slice). Tiles go along the rows of C.

#include "sgemm/gemm.cl"
#include "sgemm/warm-c.cl"

// A lane's lines are neighbours if that lets it read vectors.
#define ROW_RUN COMMON_WIDTH(WARP_M / 8, (A_ALONG_K | !A_ALIGNED) ? 1 : 4)
#define COLUMN_RUN COMMON_WIDTH(WARP_N / 8, (B_ALONG_K | !B_ALIGNED) ? 1 : 4)
#define B_PADDED 0
typedef Operand Rows;

#include "sgemm/tensor-warp-loop.cl"

INLINE Operand own_rows(Gemm g, uint row, uint step) {
    return from(g.a, row, step * DEPTH + k_of(0, get_local_id(0) % 4));
}

INLINE void read_a(float4 values[QUADS][ROWS], Operand *rows) {
    read_step(values[0], ROWS, ROW_RUN, rows, false);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void tensor_warp(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local float4 shared[SHARED_QUADS];
    const uint across = (n + TILE_N - 1) / TILE_N, tile = get_group_id(0);
    const uint2 corner = (uint2)(tile / across * TILE_M, tile % across * TILE_N);
    warm_c(g, corner, TILE_M, TILE_N, GROUP);
    multiply_tile(g, corner, from(g.b, corner.y, 0), (g.k + DEPTH - 1) / DEPTH, shared);
}
