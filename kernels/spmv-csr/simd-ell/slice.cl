// Items with a row in each lane. Where the rows are consecutive, entries on one diagonal can make a run.

#include "spmv-csr/simd-ell/stream.cl"

// The most entries of such a row.
#define LONGEST 128

typedef struct {
    uint count, rows[WIDTH];
    // The column of each run's first lane.
    uint runs, firsts[LONGEST];
    // The range of each gather's columns.
    uint gathers, lowest[LONGEST], highest[LONGEST];
} Slice;

// Follows the diagonal through each entry of lane `guide`, and makes a run of those that enough lanes have.
static void find_runs(const Matrix *matrix, Slice *slice, uint guide) {
    global const uint *starts = matrix->starts + slice->rows[0], *columns = matrix->columns;
    uint next[WIDTH];
    for (uint lane = 0; lane < WIDTH; lane++)
        next[lane] = starts[lane];
    slice->runs = 0;
    for (uint entry = starts[guide]; entry < starts[guide + 1]; entry++) {
        const uint first = columns[entry] - guide;
        if (columns[entry] < guide || first + WIDTH > matrix->cols)
            continue;
        uint misses = 0;
        for (uint lane = 0; lane < WIDTH && misses <= WIDTH - RUN_LEAST; lane++) {
            while (next[lane] < starts[lane + 1] && columns[next[lane]] < first + lane)
                next[lane]++;
            misses += next[lane] == starts[lane + 1] || columns[next[lane]] != first + lane;
        }
        if (misses <= WIDTH - RUN_LEAST)
            slice->firsts[slice->runs++] = first;
    }
}

// Finds the gathers for what is in no run or, once they are found, puts all entries in `item`.
INLINE void walk_slice(const Matrix *matrix, Slice *slice, const Item *item) {
    uint gathers = 0;
    for (uint lane = 0; lane < slice->count; lane++) {
        const uint row = slice->rows[lane], end = matrix->starts[row + 1];
        for (uint entry = matrix->starts[row], run = 0, step = 0; entry < end; entry++) {
            const uint column = matrix->columns[entry];
            while (run < slice->runs && slice->firsts[run] + lane < column)
                run++;
            if (run < slice->runs && slice->firsts[run] + lane == column) {
                if (item)
                    item->run_values[run * WIDTH + lane] = matrix->values[entry];
                continue;
            }
            if (item) {
                put_gathered(matrix, entry, item, step, lane, slice->lowest[step]);
            } else if (step < gathers) {
                slice->lowest[step] = min(slice->lowest[step], column);
                slice->highest[step] = max(slice->highest[step], column);
            } else {
                slice->lowest[step] = slice->highest[step] = column;
                gathers++;
            }
            step++;
        }
    }
    if (!item)
        slice->gathers = gathers;
}

static void find_gathers(const Matrix *matrix, Slice *slice) {
    walk_slice(matrix, slice, 0);
}

// Its gathers must have been found. `first` is no later than its rows.
static void pack_slice(const Matrix *matrix, Stream *stream, Slice *slice, uint first, uint target) {
    Shape shape = {slice->runs, slice->gathers, false, target};
    for (uint step = 0; step < slice->gathers; step++)
        shape.wide |= is_wide(slice->lowest[step], slice->highest[step]);
    Item item;
    if (!append(stream, first, shape, &item))
        return;
    for (uint run = 0; run < slice->runs; run++)
        item.runs[run] = slice->firsts[run];
    walk_slice(matrix, slice, &item);
    for (uint lane = 0; lane < WIDTH && target == SCATTERED; lane++)
        set_offset(item.target, lane, slice->rows[lane < slice->count ? lane : 0] - first);
}

// Packs the WIDTH rows from `first` on as they come, unless they would cost less among others of their lengths.
static bool pack_in_order(const Matrix *matrix, Stream *stream, Slice *slice, uint first) {
    uint guide = WIDTH / 2;
    for (uint lane = 0; lane < WIDTH; lane++) {
        slice->rows[lane] = first + lane;
        guide = length_of(matrix, first + lane) > length_of(matrix, first + guide) ? lane : guide;
    }
    const uint longest = length_of(matrix, first + guide);
    if (longest > LONGEST)
        return false;
    const uint entries = matrix->starts[first + WIDTH] - matrix->starts[first];
    const uint if_sorted = entries * GATHER_COST / WIDTH + TARGET_COST, if_gathered = longest * GATHER_COST;
    slice->count = WIDTH;
    find_runs(matrix, slice, guide);
    if (slice->runs)
        find_gathers(matrix, slice);
    if (!slice->runs || slice->runs * RUN_COST + slice->gathers * GATHER_COST > min(if_sorted, if_gathered)) {
        if (if_gathered > if_sorted)
            return false;
        slice->runs = 0;
        find_gathers(matrix, slice);
    }
    pack_slice(matrix, stream, slice, first, IN_ORDER);
    return true;
}
