// The baseline with a larger tile, of which less is overlap: a quarter of 16 x 16 cells is left after 4 steps, and over
// half of 64 x 64 after 8. A work-item has several cells, and keeps their power in registers.
//
// TILE      the side of a tile, and the width of a work-group
// ITEMS_Y   the height of a work-group

#include "hotspot/cell.cl"

#define ROWS (TILE / ITEMS_Y)

kernel void large_tile(int n, int steps, int halo, global const float *restrict power,
                       global const float *restrict from, global float *restrict to, float gain, float across,
                       float upward, float ambient) {
    local float tile[TILE][TILE];
    const int first = get_local_id(1) * ROWS, j = get_local_id(0);
    const int top = (int)get_group_id(1) * (TILE - 2 * halo) - halo;
    const int x = (int)get_group_id(0) * (TILE - 2 * halo) - halo + j;
    const int west = j - (j > 0 && x > 0), east = j + (j < TILE - 1 && x < n - 1);
    float cells[ROWS], heat[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const int at = clamp(top + first + row, 0, n - 1) * n + clamp(x, 0, n - 1);
        cells[row] = from[at];
        heat[row] = power[at];
    }

    for (int step = 0; step < steps; step++) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            tile[first + row][j] = cells[row];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const int i = first + row, north = i - (i > 0 && top + i > 0),
                      south = i + (i < TILE - 1 && top + i < n - 1);
            cells[row] = next_cell(cells[row], tile[north][j] + tile[south][j], tile[i][west] + tile[i][east],
                                   heat[row], (Chip){gain, across, upward, ambient});
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const int i = first + row;
        if (min(i, j) >= halo && max(i, j) < TILE - halo && max(top + i, x) < n)
            to[(top + i) * n + x] = cells[row];
    }
}
