// For CPUs: a work-item takes a whole tile, row by row in vectors of 16, between two rows of costs that stay in the
// first-level cache. While it works on a row, it asks for the weights of a later one.
//
// WIDTH   the most columns of a tile with its halos

#include "pathfinder/leg.cl"

#define LANES 16
#include "common/lanes.cl"

typedef int16 Costs __attribute__((aligned(4)));

// The weights that are asked for ahead of their use, at least.
#define AHEAD 1024

INLINE void step_vector(const int *above, global const int *weights, int *below) {
    const int16 left = *(const Costs *)(above - 1), middle = *(const Costs *)above, right = *(const Costs *)(above + 1);
    const int16 side = left < right ? left : right, cheapest = side < middle ? side : middle;
    *(Costs *)below = as_int16(as_uint16(*(global const Costs *)weights) + as_uint16(cheapest));
}

// Takes `width` columns down `rows` rows.
HOT void descend(global const int *from, global const int *weights, int columns, int width, int rows, int skipped,
                 int written, global int *to) {
    int costs[2][WIDTH + 2 * LANES] __attribute__((aligned(64)));
    int *above = costs[0] + LANES, *below = costs[1] + LANES;
    for (int at = 0; at < width; at++)
        above[at] = from[at];
    const size_t ahead = (size_t)CEIL_DIV(AHEAD, width) * columns;
    for (int row = 0; row < rows; row++, weights += columns) {
        above[-1] = above[0], above[width] = above[width - 1];
        if (width < LANES) {
            for (int at = 0; at < width; at++)
                below[at] = cost_of(weights[at], min(min(above[at - 1], above[at]), above[at + 1]));
        } else {
            for (int at = 0; at < width - LANES; at += LANES) {
                fetch_ahead((global const float *)weights + ahead + at);
                step_vector(above + at, weights + at, below + at);
            }
            step_vector(above + width - LANES, weights + width - LANES, below + width - LANES);
        }
        int *const done = below;
        below = above, above = done;
    }
    for (int at = 0; at < written; at++)
        to[at] = above[skipped + at];
}

kernel void simd(LEG()) {
    const int first = get_global_id(0) * inner, end = min(first + inner, columns);
    const int start = max(first - halo, 0), width = min(end + halo, columns) - start;
    descend(from + start, weights + (size_t)first_row * columns + start, columns, width, end_row - first_row,
            first - start, end - first, to + first);
}
