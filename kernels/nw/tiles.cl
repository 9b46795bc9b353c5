// Rodinia's design: a launch for each anti-diagonal of tiles, and in each tile a barrier for each anti-diagonal of
// cells. A work-item has a column of the tile, which lies in local memory with the row above it and the column to its
// left.
//
// TILE     the side of a tile, and the work-items in a group
// LOOK_UP  0: `scores` has the score of every cell of F, as in Rodinia. 1: it is BLOSUM62

#include "nw/scores.cl"

// The cells of an anti-diagonal are TILE - 1 or TILE + 1 apart, and so in different banks, but for Rodinia's layout.
#define PITCH (TILE + 1 + LOOK_UP)

#if LOOK_UP
typedef char Score;
#else
typedef int Score;
#endif

kernel void tiles(uint n, uint m, int penalty, global const uchar *restrict a, global const uchar *restrict b,
                  global const Score *restrict scores, global int *restrict f, uint diagonal, uint first_tile_row) {
    local int cells[TILE + 1][PITCH], pairs[TILE][TILE];
    const int id = get_local_id(0);
    const uint tile_row = first_tile_row + get_group_id(0), top = tile_row * TILE, left = (diagonal - tile_row) * TILE;
    const int height = min(n - top, (uint)TILE), width = min(m - left, (uint)TILE);
    const size_t pitch = m + 1, corner = top * pitch + left;

    // Beyond F, the last row and column are read again, so that no load waits for a branch.
    const int row = min(id, height - 1), column = min(id, width - 1);
#pragma unroll 16
    for (int i = 0; i < TILE; i++) {
#if LOOK_UP
        pairs[i][id] = scores[a[top + min(i, height - 1)] * LETTERS + b[left + column]];
#else
        pairs[i][id] = scores[corner + (min(i, height - 1) + 1) * pitch + column + 1];
#endif
    }
    const int above = top ? f[corner + column + 1] : -(int)(left + column + 1) * penalty;
    const int beside = left ? f[corner + (row + 1) * pitch] : -(int)(top + row + 1) * penalty;
    cells[0][id + 1] = above;
    cells[id + 1][0] = beside;
    if (id == 0)
        cells[0][0] = top && left ? f[corner] : -(int)(top + left) * penalty;
    if (top == 0 && id < width)
        f[left + id + 1] = above;
    if (left == 0 && id < height)
        f[corner + (id + 1) * pitch] = beside;
    if (corner == 0 && id == 0)
        f[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll 4
    for (int step = 0; step < 2 * TILE - 1; step++) {
        const int i = step - id;
        if ((uint)i < height && id < width)
            cells[i + 1][id + 1] = max(cells[i][id] + pairs[i][id], max(cells[i][id + 1], cells[i + 1][id]) - penalty);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll 16
    for (int i = 1; i <= TILE; i++)
        if (i <= height && id < width)
            f[corner + i * pitch + id + 1] = cells[i][id + 1];
}
