// One work-item's step on a patch of HEIGHT x 4 pixels (#), which it marches down in registers. It needs the
// coefficients of the row below and the column to the right (c) as well, and so the pixels around all those (.):
//
//       . . . . .
//     . # # # # c .
//     . # # # # c .
//     . c c c c .
//       . . . .
//
// HEIGHT   the rows of a patch
// AHEAD    the rows that are read before they are needed
// SPACE    where they are read from: global or local

typedef float Real;

#include "srad/diffusion.cl"

// All loops over rows are unrolled, so only the few rows that are in use take up registers.
typedef struct {
    SPACE const float *first;
    // The picture's rows and columns before the patch, and those from its first on.
    int rows_before, columns_before, rows_left, columns_left, pitch;
    // Those of the diagram.
    float pixels[HEIGHT + 3][7];
    // What flows into the latest row's pixels, but for their south sides.
    float inflow[4];
} Patch;

// The picture's first and last rows stand in for those beyond them. Columns beyond it may hold any finite number.
INLINE void read_row(Patch *patch, int y) {
    const int offset = min(y == 0 && patch->rows_before == 0 ? 0 : y - 1, patch->rows_left - 1) * patch->pitch;
    const float4 middle = *(SPACE const float4 *)(patch->first + offset);
    const float2 right = *(SPACE const float2 *)(patch->first + (patch->columns_left > 4 ? 4 : 0) + offset);
    float *row = patch->pixels[y];
    row[0] = (patch->first - (patch->columns_before > 0))[offset];
    row[1] = middle.x, row[2] = middle.y, row[3] = middle.z, row[4] = middle.w, row[5] = right.x, row[6] = right.y;
}

// Starts to read the patch at `first`, which is at that row and column of the picture.
INLINE void open_patch(Patch *patch, SPACE const float *first, int pitch, int row, int column, int rows, int columns) {
    patch->first = first, patch->pitch = pitch, patch->rows_before = row, patch->columns_before = column;
    patch->rows_left = rows - row, patch->columns_left = columns - column;
#pragma unroll
    for (int y = 0; y < HEIGHT + 3; y++)
        if (y < 2 + AHEAD)
            read_row(patch, y);
}

// Finds the coefficients of row `y` of the diagram, and returns the flows into the row above, which they complete.
INLINE float4 march(Patch *patch, int y, Law law) {
    if (y + 1 + AHEAD < HEIGHT + 3)
        read_row(patch, y + 1 + AHEAD);
    const float *above = patch->pixels[y - 1], *own = patch->pixels[y], *below = patch->pixels[y + 1];
    float rise[6], fall[5], c[5], flows[4];
#pragma unroll
    for (int x = 0; x < 6; x++)
        rise[x] = x < patch->columns_left ? own[x + 1] - own[x] : 0.0f;
#pragma unroll
    for (int x = 0; x < 5; x++) {
        fall[x] = own[x + 1] - above[x + 1];
        c[x] = coefficient(law, own[x + 1], -fall[x], below[x + 1] - own[x + 1], -rise[x], rise[x + 1]);
    }
#pragma unroll
    for (int x = 0; x < 4; x++) {
        flows[x] = y > 1 ? patch->inflow[x] + c[x] * fall[x] : 0.0f;
        patch->inflow[x] = c[x + 1] * rise[x + 1] - c[x] * (rise[x] + fall[x]);
    }
    return (float4)(flows[0], flows[1], flows[2], flows[3]);
}

// The next values of the patch's rows, which must be asked for in order. Zeros to the right of the picture stay zeros.
INLINE float4 next_row(Patch *patch, int y, Law law, float rate) {
    if (y == 0)
        march(patch, 1, law);
    const float *own = patch->pixels[y + 1];
    return (float4)(own[1], own[2], own[3], own[4]) + rate * march(patch, y + 2, law);
}
