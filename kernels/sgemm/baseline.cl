// The baseline, after the algorithm of Yuichiro Nakada's sgemm_ocl2.h: square tiles of A and B in local memory, and one
// element of C for each work-item.
//
// As there, dimension 0 walks the rows, and the host first sends transposed operands through `transpose`.
//
// TILE   the side of a tile and of a work-group

#include "sgemm/gemm.cl"

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void baseline(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const uint y = get_local_id(0), x = get_local_id(1);
    const uint row = get_global_id(0), col = get_global_id(1);

    float sum = 0.0f;
    for (uint k0 = 0; k0 < g.k; k0 += TILE) {
        a_tile[x][y] = element_or_zero(g.a, row, k0 + x);
        b_tile[x][y] = element_or_zero(g.b, col, k0 + y);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++)
            sum += a_tile[i][y] * b_tile[x][i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store(g, row, col, sum);
}

// Writes the dense transpose of a matrix of rows x cols. The tile lets both sides be accessed along their rows.
kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void transpose(uint rows, uint cols, global const float *in,
                                                                           ulong offset, uint ld, global float *out) {
    local float tile[TILE][TILE + 1];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint col0 = get_group_id(0) * TILE, row0 = get_group_id(1) * TILE;

    if (row0 + y < rows && col0 + x < cols)
        tile[y][x] = in[offset + (ulong)(row0 + y) * ld + col0 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (col0 + y < cols && row0 + x < rows)
        out[(ulong)(col0 + y) * rows + row0 + x] = tile[x][y];
}
