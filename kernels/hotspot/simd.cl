// For CPUs: a work-item sweeps down a tile, and takes all its steps in that one sweep, within the first-level cache.
// Each step is one row behind the step before it, and writes a row over that row's northern neighbour, which is no
// longer needed. So row y after t steps is in place y - t of a ring:
//
//   place   f-4      f-3      f-2      f-1      f
//   row     f-2      f-2      f-1      f-1      f       when the sweep has reached row f
//   steps   2        1        1        0        0
//
// Tiles overlap, and their outermost cells are their own neighbours, as in patch.cl.
//
// LANES   the floats in a vector
// DEPTH   the most steps of a sweep
// WIDTH   the most cells across a tile, with its halo

#include "common/lanes.cl"
#include "hotspot/folded.cl"

#define VECTORS (WIDTH / LANES)
#define PLACES (2 * DEPTH + 1)

// The lanes of `low` and then of `high`, from the `first` on.
#define FROM4(i) i, i + 1, i + 2, i + 3
#define FROM8(i) FROM4(i), FROM4(i + 4)
#define FROM16(i) FROM8(i), FROM8(i + 8)
#if NATIVE
#define WINDOW(low, high, first) __builtin_shufflevector(low, high, WITH_LANES(FROM, LANES)(first))
#else
#define WINDOW(low, high, first) shuffle2(low, high, (WITH_LANES(uint, LANES))(WITH_LANES(FROM, LANES)(first)))
#endif

// The rows and the columns that a tile owns, or reads.
typedef struct {
    int top, bottom, left, right;
} Area;

// One step of a row of `width` cells.
INLINE void step_row(Vector *next, const Vector *north, const Vector *row, const Vector *south, const Vector *sources,
                     uint width, Weights weights) {
    const int last = (width - 1) / LANES;
    Vector cells = row[0], before = cells.s0;
    for (int i = 0; i < last; i++) {
        const Vector after = row[i + 1], west = WINDOW(before, cells, LANES - 1), east = WINDOW(cells, after, 1);
        next[i] = NEXT(weights, cells, (north[i] + west) + (south[i] + east), sources[i]);
        before = cells, cells = after;
    }
    const Vector west = WINDOW(before, cells, LANES - 1);
    const Vector east = lane_numbers() < (int)((width - 1) % LANES) ? WINDOW(cells, cells, 1) : cells;
    next[last] = NEXT(weights, cells, (north[last] + west) + (south[last] + east), sources[last]);
}

HOT void sweep(int n, int steps, Area own, global const float *power, global const float *from, global float *to,
               Weights weights) {
    Vector ring[PLACES][VECTORS], sources[DEPTH + 1][VECTORS];
    const int margin = CEIL_DIV(steps, LANES) * LANES;
    const Area read = {max(own.top - steps, 0), min(own.bottom + steps, n), max(own.left - margin, 0),
                       min(own.right + margin, n)};
    const int width = read.right - read.left;
    for (int front = read.top; front < own.bottom + steps; front++) {
        int place = front % PLACES, source = front % (DEPTH + 1);
        for (int x = 0; x < width && front < n; x += LANES) {
            const int at = front * n + read.left + x;
            const Vector cells = load_some(from + at, width - x);
            ring[place][x / LANES] = cells;
            sources[source][x / LANES] = SOURCE(weights, cells, load_some(power + at, width - x));
            fetch_ahead(from + at + 2 * n), fetch_ahead(power + at + 2 * n), fetch_ahead(to + at - (steps - 1) * n);
        }
        for (int step = 1; step <= steps; step++) {
            const int y = front - step, south = place, middle = south ? south - 1 : PLACES - 1;
            place = middle ? middle - 1 : PLACES - 1;
            source = source ? source - 1 : DEPTH;
            if (y >= max(own.top - (steps - step), 0) && y < n)
                step_row(ring[place], ring[y > 0 ? place : middle], ring[middle], ring[y < n - 1 ? south : middle],
                         sources[source], width, weights);
        }
        for (int x = own.left; x < own.right && front - steps >= own.top; x += LANES)
            store_some(ring[place][(x - read.left) / LANES], to + (front - steps) * n + x, own.right - x);
    }
}

// A tile that has the whole grid may take more steps than `halo`, which is DEPTH: it makes the further sweeps in place.
kernel void simd(int n, int steps, int halo, global const float *power, global const float *from, global float *to,
                 WEIGHTS_PARAMETERS) {
    const int vectors = CEIL_DIV(n, LANES), x = get_group_id(0), y = get_group_id(1);
    const Area own = {share_start(n, 1, y), share_start(n, 1, y + 1), share_start(vectors, 0, x) * LANES,
                      min((int)share_start(vectors, 0, x + 1) * LANES, n)};
    for (int done = 0; done < steps; done += halo)
        sweep(n, min(halo, steps - done), own, power, done ? to : from, to, WEIGHTS);
}
