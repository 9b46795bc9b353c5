// Rodinia's design: a work-item for each cell of a small tile in local memory. The tile overlaps its neighbours by
// `halo` cells on each side, and each step leaves one ring fewer of it valid.
//
// TILE   the side of a tile, and of a work-group

#include "hotspot/cell.cl"

kernel void baseline(int n, int steps, int halo, global const float *restrict power, global const float *restrict from,
                     global float *restrict to, float gain, float across, float upward, float ambient) {
    local float heat[TILE][TILE], now[TILE][TILE], next[TILE][TILE];
    const int i = get_local_id(1), j = get_local_id(0);
    const int y = (int)get_group_id(1) * (TILE - 2 * halo) - halo + i;
    const int x = (int)get_group_id(0) * (TILE - 2 * halo) - halo + j;
    const bool is_on_grid = y >= 0 && y < n && x >= 0 && x < n;
    if (is_on_grid) {
        now[i][j] = from[y * n + x];
        heat[i][j] = power[y * n + x];
    }
    const int north = i - (y > 0), south = i + (y < n - 1), west = j - (x > 0), east = j + (x < n - 1);
    const int ring = is_on_grid ? min(min(i, TILE - 1 - i), min(j, TILE - 1 - j)) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 1;; step++) {
        if (ring >= step)
            next[i][j] = next_cell(now[i][j], now[north][j] + now[south][j], now[i][west] + now[i][east], heat[i][j],
                                   (Chip){gain, across, upward, ambient});
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step == steps)
            break;
        if (ring >= step)
            now[i][j] = next[i][j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (ring >= halo)
        to[y * n + x] = next[i][j];
}
