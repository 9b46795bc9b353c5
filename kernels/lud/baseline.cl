// Rodinia's design: tiles in local memory, and three launches for each tile of the diagonal.
//
//        k
//     k  D P P P     D  `diagonal` factors it
//        P I I I     P  `perimeter` solves those to the right with D's L, and those below with D's U
//        P I I I     I  `interior` subtracts the product of the P to its left and the P above it
//
// TILE   the side of a tile
//
// The matrix is taken to go on as the identity, so n can be any size.

#include "common/inline.cl"

INLINE float element(global const float *a, uint n, uint row, uint column) {
    return row < n && column < n ? a[(ulong)row * n + column] : row == column;
}

INLINE void store(global float *a, uint n, uint row, uint column, float value) {
    if (row < n && column < n)
        a[(ulong)row * n + column] = value;
}

// One group of TILE work-items finishes a column of L and a row of U in turn.
kernel void diagonal(global float *a, uint n, uint k) {
    local float tile[TILE][TILE];
    const uint own = get_local_id(0);
    for (int i = 0; i < TILE; i++)
        tile[i][own] = element(a, n, k + i, k + own);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 0; step < TILE - 1; step++) {
        if (own > step) {
            float value = tile[own][step];
            for (int i = 0; i < step; i++)
                value -= tile[own][i] * tile[i][step];
            tile[own][step] = value / tile[step][step];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own > step) {
            float value = tile[step + 1][own];
            for (int i = 0; i <= step; i++)
                value -= tile[step + 1][i] * tile[i][own];
            tile[step + 1][own] = value;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 1; i < TILE; i++)
        store(a, n, k + i, k + own, tile[i][own]);
}

// Of a group's 2 TILE work-items, half have a column each of a tile to the right, and half a row each of a tile below.
kernel void perimeter(global float *a, uint n, uint k) {
    local float factors[TILE][TILE], tiles[2][TILE][TILE];
    const uint own = get_local_id(0) % TILE, is_below = get_local_id(0) / TILE;
    const uint far = k + (get_group_id(0) + 1) * TILE, top = is_below ? far : k, left = is_below ? k : far;
    for (int i = 0; i < TILE; i += 2)
        factors[i + is_below][own] = element(a, n, k + i + is_below, k + own);
    for (int i = 0; i < TILE; i++)
        tiles[is_below][i][own] = element(a, n, top + i, left + own);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (is_below) {
        for (int step = 0; step < TILE; step++) {
            float value = tiles[1][own][step];
            for (int i = 0; i < step; i++)
                value -= tiles[1][own][i] * factors[i][step];
            tiles[1][own][step] = value / factors[step][step];
        }
    } else {
        for (int step = 1; step < TILE; step++) {
            float value = tiles[0][step][own];
            for (int i = 0; i < step; i++)
                value -= factors[step][i] * tiles[0][i][own];
            tiles[0][step][own] = value;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < TILE; i++)
        store(a, n, top + i, left + own, tiles[is_below][i][own]);
}

// A work-item for each element, from `first_row` down.
kernel void interior(global float *a, uint n, uint k, uint first_row) {
    local float l[TILE][TILE], u[TILE][TILE];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint row = first_row + get_global_id(1), column = k + TILE + get_global_id(0);
    l[y][x] = a[(ulong)min(row, n - 1) * n + k + x];
    u[y][x] = a[(ulong)(k + y) * n + min(column, n - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int i = 0; i < TILE; i++)
        sum += l[y][i] * u[i][x];
    if (row < n && column < n)
        a[(ulong)row * n + column] -= sum;
}
