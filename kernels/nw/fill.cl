// The second phase: with their edges known, all boxes are filled at once, at the speed of memory.
//
// A work-item has a box, and one row of it in registers. The boxes of GROUP work-items lie side by side, and each of
// their rows passes through local memory, to be stored in whole cache lines wherever it begins.
//
// GROUP   the work-items that work together, a multiple of 32. The including file defines `sync_fillers`, their barrier

#include "nw/edges.cl"

// The cells in a cache line.
#define LINE 32

// The local memory that is needed, in ints.
#define FILL_MEMORY (BOX * (LETTERS + 1) + GROUP * (BOX + 1))

// Fills the GROUP boxes below row `top` and to the right of column `first`, and their share of row 0 and column 0.
INLINE void fill_boxes(uint n, uint m, int penalty, global const uchar *a, global const uchar *b,
                       global const char *scores, global const int *rows, uint row_pitch, global const int *columns,
                       uint column_pitch, global int *f, uint top, uint first, uint id, local int *memory) {
    local int *const gains = memory, *const passing = memory + BOX * (LETTERS + 1);
    const uint box_row = top / BOX, left = first + id * BOX;
    const uint height = min(n - top, (uint)BOX), width = min(m - first, (uint)(GROUP * BOX));

    int cells[BOX];
    uint letters[BOX / 4];
#pragma unroll
    for (int j = 0; j < BOX; j += 4) {
        const int4 above = edge_quad(rows, box_row, row_pitch, left + j, left + j < m);
        cells[j] = above.x, cells[j + 1] = above.y, cells[j + 2] = above.z, cells[j + 3] = above.w;
        // The buffer of a sequence is a whole number of quads.
        letters[j / 4] = left + j < m ? *(global const uint *)(b + left + j) : 0;
    }
    int corner = box_row && left && left < m ? rows[edge_index(box_row, row_pitch, left - 1)] : ORIGIN;
    int4 beside = edge_quad(columns, left / BOX, column_pitch, top, left < m);
    if (id < height) {
        global const char *const of = scores + a[top + id] * LETTERS;
        local int *const to = gains + id * (LETTERS + 1);
#pragma unroll
        for (int letter = 0; letter < LETTERS; letter++)
            to[letter] = gain_of(of[letter], penalty);
    }
#pragma unroll 1
    for (uint j = id; top == 0 && j < width; j += GROUP)
        f[first + j + 1] = -(int)(first + j + 1) * penalty;
    if (top + first + id == 0)
        f[0] = 0;
    if (first == 0 && id < height)
        f[(size_t)(top + id + 1) * (m + 1)] = -(int)(top + id + 1) * penalty;

    local int *const own_row = passing + id * (BOX + 1);
#pragma unroll 1
    for (uint i = 0; i < height; i++) {
        sync_fillers();
        int cell = beside.x, diagonal = corner;
        corner = cell;
        beside.x = beside.y, beside.y = beside.z, beside.z = beside.w;
        if (i % 4 == 3)
            beside = edge_quad(columns, left / BOX, column_pitch, top + i + 1, left < m && i + 1 < height);
        local const int *const row_gains = gains + i * (LETTERS + 1);
        int own_gains[BOX];
#pragma unroll
        for (int j = 0; j < BOX; j++)
            own_gains[j] = row_gains[letter_in(letters[j / 4], j % 4)];
#pragma unroll
        for (int j = 0; j < BOX; j++) {
            cell = max(max(diagonal + own_gains[j], cells[j]), cell);
            diagonal = cells[j];
            cells[j] = cell;
        }
        const uint lifted = lift(top + i + 1, left + 1, penalty);
#pragma unroll
        for (uint j = 0; j < BOX; j++)
            own_row[j] = cells[j] - lifted - j * penalty;
        sync_fillers();

        // The work-items are rotated, so that every LINE-th stores at the start of a line. Those that are rotated past
        // the end have the few cells before the first line as their last.
        const size_t start = (size_t)(top + i + 1) * (m + 1) + first + 1;
        const uint own = id + -(uint)start % LINE, last = (own + (BOX - 1) * GROUP) % (BOX * GROUP);
        local const int *const from = passing + own + own / BOX;
        int values[BOX];
#pragma unroll
        for (uint turn = 0; turn < BOX - 1; turn++)
            values[turn] = from[turn * (GROUP + GROUP / BOX)];
        values[BOX - 1] = passing[last + last / BOX];
        global int *const to = f + start + own;
#pragma unroll
        for (int turn = 0; turn < BOX - 1; turn++)
            if (turn * GROUP < (int)(width - own))
                to[turn * GROUP] = values[turn];
        if (last < width)
            f[start + last] = values[BOX - 1];
    }
}
