// For any GPU: the edges of the boxes, by a launch for each anti-diagonal of large tiles, and then a launch to fill
// them.
//
// A work-item has four rows of a tile, and goes along them in blocks of 4 x 4 cells, in registers. It is a block behind
// the one above it, whose last row it gets through local memory. Gains come from a profile of its four letters.
// To the left of the tile it meets blanks, so that no step needs a branch.
//
// ITEMS    the work-items in a group. A tile has 4 ITEMS rows
// WIDEST   the most columns of a tile. BOX must divide both sides
// GROUP    the work-items in a group of the second phase

#define sync_fillers() barrier(CLK_LOCAL_MEM_FENCE)
#include "nw/fill.cl"

// The steps that are unrolled.
#define STEPS (BOX / 4)
// The quads of columns that the first work-item passes or looks ahead to.
#define QUADS (WIDEST / 4 + ITEMS + STEPS)

INLINE void look_up(int4 gains[4], local const int4 *profile, uint letters) {
#pragma unroll
    for (int j = 0; j < 4; j++)
        gains[j] = profile[letter_in(letters, j) * ITEMS];
}

// A column of a block from the one before it, and the cells above both.
INLINE int4 next_column(int4 before, int diagonal, int above, int4 gains) {
    int4 column = max((int4)(diagonal, before.x, before.y, before.z) + gains, before);
    column.x = max(column.x, above);
    column.y = max(column.y, column.x);
    column.z = max(column.z, column.y);
    column.w = max(column.w, column.z);
    return column;
}

kernel void blocks(uint n, uint m, int penalty, global const uchar *restrict a, global const uchar *restrict b,
                   global const char *restrict scores, global int *restrict rows, uint row_pitch,
                   global int *restrict columns, uint column_pitch, uint tile_width, uint diagonal,
                   uint first_tile_row) {
    local int4 profile[LETTERS + 1][ITEMS];
    // Two sets of the work-items' last rows, for even and odd steps, and then the row above the tile.
    local int4 passing[2 * ITEMS + QUADS];
    // Quads of letters, of which the first ITEMS lie to the left of the tile.
    local uint letters[ITEMS + QUADS];
    const int id = get_local_id(0);
    const uint tile_row = first_tile_row + get_group_id(0), top = tile_row * 4 * ITEMS, row = top + 4 * id;
    const uint left = (diagonal - tile_row) * tile_width;
    const int quads = (min(m - left, tile_width) + 3) / 4, busy = min((n - top + 3) / 4, (uint)ITEMS);

    const uchar4 own = *(global const uchar4 *)(a + min(row, (n - 1) & ~3u));
    int4 column = edge_quad(columns, left / BOX, column_pitch, row, row < n);
    int corner = left && row && row < n ? columns[edge_index(left / BOX, column_pitch, row - 1)] : ORIGIN;
#pragma unroll
    for (int turn = 0; turn < (QUADS + ITEMS - 1) / ITEMS; turn++) {
        const int quad = turn * ITEMS + id;
        const int4 above = edge_quad(rows, top / BOX, row_pitch, left + 4 * quad, quad < quads);
        const uint four = quad < quads ? *(global const uint *)(b + left + 4 * quad) : BLANKS;
        if (quad < QUADS)
            passing[2 * ITEMS + quad] = above, letters[ITEMS + quad] = four;
    }
#pragma unroll
    for (int letter = 0; letter < LETTERS; letter++) {
        global const char *const of = scores + letter * LETTERS;
        profile[letter][id] = (int4)(of[own.x], of[own.y], of[own.z], of[own.w]) + 2 * penalty;
    }
    profile[BLANK][id] = 0;
    letters[id] = BLANKS;
    passing[ITEMS + id] = column.w;
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint row_quads = (row + 4) % BOX == 0 && row + 4 < n ? quads : 0, column_quads = row < n ? quads : 0;
    // Gains are fetched a step ahead, and letters two.
    int4 gains[4];
    look_up(gains, profile[0] + id, letters[ITEMS - id]);
    uint four = letters[ITEMS - id + 1];
    for (int first = 0; first < quads + busy - 1; first += STEPS) {
        const int quad = first - id, due = (id + STEPS - 1) % STEPS;
        const size_t row_edge = edge_index((row + 4) / BOX, row_pitch, left + 4 * quad);
        const size_t column_edge = edge_index(left / BOX + (quad + due + 1) / STEPS, column_pitch, row);
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            const int4 above = passing[id ? (~step & 1) * ITEMS + id - 1 : 2 * ITEMS + first + step];
            const int4 own_gains[4] = {gains[0], gains[1], gains[2], gains[3]};
            look_up(gains, profile[0] + id, four);
            four = letters[ITEMS + quad + step + 2];
            int4 last;
            column = next_column(column, corner, above.x, own_gains[0]), last.x = column.w;
            column = next_column(column, above.x, above.y, own_gains[1]), last.y = column.w;
            column = next_column(column, above.y, above.z, own_gains[2]), last.z = column.w;
            column = next_column(column, above.z, above.w, own_gains[3]), last.w = column.w;
            corner = above.w;
            passing[(step & 1) * ITEMS + id] = last;
            if ((uint)(quad + step) < row_quads)
                QUAD(rows + row_edge + 4 * step) = last;
            if (step == due && (uint)(quad + due) < column_quads)
                QUAD(columns + column_edge) = column;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
}

kernel void fill(uint n, uint m, int penalty, global const uchar *restrict a, global const uchar *restrict b,
                 global const char *restrict scores, global const int *restrict rows, uint row_pitch,
                 global const int *restrict columns, uint column_pitch, global int *restrict f) {
    local int memory[FILL_MEMORY];
    const uint across = (m + GROUP * BOX - 1) / (GROUP * BOX);
    const uint top = get_group_id(0) / across * BOX, first = get_group_id(0) % across * GROUP * BOX;
    fill_boxes(n, m, penalty, a, b, scores, rows, row_pitch, columns, column_pitch, f, top, first, get_local_id(0),
               memory);
}
