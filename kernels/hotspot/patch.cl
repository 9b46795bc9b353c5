// A tile that a work-group holds in registers, with a patch of cells and their sources in each work-item. In a step
// only the patches' edges go through local memory, with one barrier.
//
//   +-------------------+-----+       A tile owns all but a halo towards each neighbouring tile. Its outermost cells
//   | patch | patch | ..:     |       are their own neighbours. At the grid's border that is right, and elsewhere it
//   |-------+-------+   :     |       spoils one ring of the halo in each step.
//   | patch |    owned  : halo|
//   |...................:     |
//   +-------------------------+
//
// Rows in global memory are whole quads of four cells.
//
// ROWS, COLUMNS            the cells of a patch; COLUMNS is 4 or 8
// ITEMS_Y, ITEMS_X         the patches of a tile
// LAST_ROW, LAST_COLUMN    where in its patch the grid ends, if the host says
// SHUFFLE                  1 if shuffle.cl passes the columns

#include "hotspot/folded.cl"

#define QUADS (COLUMNS / 4)
#define ITEMS (ITEMS_X * ITEMS_Y)
#define HEIGHT (ROWS * ITEMS_Y)
#define WIDTH (COLUMNS * ITEMS_X)

#ifndef LAST_ROW
#define LAST_ROW ((min(place.n, HEIGHT) - 1) % ROWS)
#define LAST_COLUMN ((place.n - 1) % COLUMNS)
#endif

// Where a patch lies along one axis.
typedef struct {
    // Its first cell.
    int first;
    // The cells that its tile owns, and how many more it needs on either side.
    int start, end, halo;
} Span;

typedef struct {
    int n;
    Span y, x;
} Place;

typedef struct {
    float cells[ROWS][COLUMNS], sources[ROWS][COLUMNS];
} Patch;

// The first and the last row and column of every patch. The last columns are one bank further on, so that a work-item
// at the border reads its own column from the bank that its missing neighbour leaves free.
#define LAST_ROWS (QUADS * ITEMS)
#define LAST_COLUMNS (SHUFFLE ? 2 : ROWS * ITEMS + 1)
typedef struct {
    float4 rows[2 * LAST_ROWS];
    float columns[2 * LAST_COLUMNS];
} Edges;

INLINE Span span_along(int axis, int n, int tile, int patch, int halo, int last_origin) {
    const int origin = get_group_id(axis) * (tile - 2 * halo);
    const bool is_last = get_group_id(axis) == get_num_groups(axis) - 1;
    return (Span){min(origin, last_origin) + (int)get_local_id(axis) * patch, origin ? origin + halo : 0,
                  is_last ? n : origin + tile - halo, halo};
}

// The last tiles are moved up to end with the grid. Sideways that would split quads.
INLINE Place own_place(int n, int halo) {
    return (Place){n, span_along(1, n, HEIGHT, ROWS, halo, max(n - HEIGHT, 0)),
                   span_along(0, n, WIDTH, COLUMNS, (halo + 3) & ~3, n)};
}

INLINE bool owns(Span span, int offset) {
    return span.first + offset >= span.start && span.first + offset < span.end;
}

// Where a quad of the patch is in global memory, or the nearest one on the grid.
INLINE int quad_index(Place place, int row, int quad) {
    const int pitch = (place.n + 3) / 4;
    return min(place.y.first + row, place.n - 1) * pitch + min(place.x.first / 4 + quad, pitch - 1);
}

INLINE float4 get_quad(const float *row, int quad) {
    return vload4(quad, row);
}

INLINE void set_quad(float *row, int quad, float4 values) {
#pragma unroll
    for (int i = 0; i < 4; i++)
        row[4 * quad + i] = component(values, i);
}

// The patch is held multiplied by `scale`.
INLINE void load_patch(Patch *patch, Place place, global const float4 *power, global const float4 *from,
                       Weights weights, float scale) {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++) {
            const int at = quad_index(place, row, quad);
            const float4 cells = from[at];
            set_quad(patch->cells[row], quad, scale * cells);
            set_quad(patch->sources[row], quad, scale * SOURCE(weights, cells, power[at]));
        }
}

INLINE void store_patch(const Patch *patch, Place place, global float4 *to, float scale) {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++)
            if (owns(place.y, row) && owns(place.x, 4 * quad))
                to[quad_index(place, row, quad)] = get_quad(patch->cells[row], quad) * (1.0f / scale);
}

INLINE int own_item(void) {
    return get_local_id(1) * ITEMS_X + get_local_id(0);
}

INLINE void publish_edges(const Patch *patch, local Edges *edges) {
#pragma unroll
    for (int quad = 0; quad < QUADS; quad++) {
        edges->rows[quad * ITEMS + own_item()] = get_quad(patch->cells[0], quad);
        edges->rows[LAST_ROWS + quad * ITEMS + own_item()] = get_quad(patch->cells[ROWS - 1], quad);
    }
#if !SHUFFLE
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        edges->columns[row * ITEMS + own_item()] = patch->cells[row][0];
        edges->columns[LAST_COLUMNS + row * ITEMS + own_item()] = patch->cells[row][COLUMNS - 1];
    }
#endif
}

// Fills `old` with the patch and the cells around it, but for the corners.
INLINE void surround(float old[ROWS + 2][COLUMNS + 2], const Patch *patch, Place place, local const Edges *edges) {
    const int item = own_item(), i = get_local_id(1), j = get_local_id(0);
    const bool ends_y = place.y.first + ROWS >= place.n, ends_x = place.x.first + COLUMNS >= place.n;
    const int north = i == 0 ? item : LAST_ROWS + item - ITEMS_X;
    const int south = i == ITEMS_Y - 1 || ends_y ? LAST_ROWS + item : item + ITEMS_X;
    const int west = j == 0 ? item : LAST_COLUMNS + item - 1;
    const int east = j == ITEMS_X - 1 || ends_x ? LAST_COLUMNS + item : item + 1;
#pragma unroll
    for (int quad = 0; quad < QUADS; quad++) {
        set_quad(old[0] + 1, quad, edges->rows[quad * ITEMS + north]);
        set_quad(old[ROWS + 1] + 1, quad, edges->rows[quad * ITEMS + south]);
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
#if SHUFFLE
        const float first = patch->cells[row][0], last = patch->cells[row][COLUMNS - 1];
        const float before = from_previous_lane(last), after = from_next_lane(first);
        old[row + 1][0] = j == 0 ? first : before;
        old[row + 1][COLUMNS + 1] = j == ITEMS_X - 1 || ends_x ? last : after;
#else
        old[row + 1][0] = edges->columns[row * ITEMS + west];
        old[row + 1][COLUMNS + 1] = edges->columns[row * ITEMS + east];
#endif
        // Where the grid ends within the patch, its last cells are repeated.
#pragma unroll
        for (int column = 0; column < COLUMNS; column++) {
            float cell = patch->cells[row][column];
            if (row > 0)
                cell = ends_y && row == LAST_ROW + 1 ? old[row][column + 1] : cell;
            if (column > 0)
                cell = ends_x && column == LAST_COLUMN + 1 ? old[row + 1][column] : cell;
            old[row + 1][column + 1] = cell;
        }
    }
}

// Takes `steps` steps, through the two `edges` in turn. Returns the one that is free, as `turn` must be.
INLINE int take_steps(Patch *patch, Place place, int steps, Weights weights, local Edges *edges, int turn) {
    publish_edges(patch, edges + turn);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float old[ROWS + 2][COLUMNS + 2];
        surround(old, patch, place, edges + turn);
        // One cell's south and east are the west and north of another, so a cell costs two sums and two multiply-adds.
#pragma unroll
        for (int row = 0; row < ROWS; row++)
#pragma unroll
            for (int column = 0; column < COLUMNS; column++) {
                const float before = old[row][column + 1] + old[row + 1][column];
                const float after = old[row + 1][column + 2] + old[row + 2][column + 1];
                patch->cells[row][column] =
                    NEXT(weights, old[row + 1][column + 1], before + after, patch->sources[row][column]);
            }
        turn ^= 1;
        publish_edges(patch, edges + turn);
    }
    return turn;
}
