// Makes the format of `simd-ell` from CSR. A work-item takes a window of rows, first to measure and then to pack them.
//
// Slices of rows that are alike stay as they come, and long rows become items of their own. The rest are sorted by
// length and then sliced, as in SELL-C-sigma, which leaves little padding and loops whose lengths seldom change.

#include "spmv-csr/simd-ell/row.cl"
#include "spmv-csr/simd-ell/slice.cl"

#define LARGEST_WINDOW 4096

// Orders `count` rows, given as offsets from `first`, from the longest to the shortest.
static void sort_rows(const Matrix *matrix, uint first, const ushort *rows, uint count, ushort *sorted) {
    ushort places[LONGEST + 1];
    for (uint length = 0; length <= LONGEST; length++)
        places[length] = 0;
    for (uint i = 0; i < count; i++)
        places[length_of(matrix, first + rows[i])]++;
    for (uint length = 0, place = count; length <= LONGEST; length++)
        places[length] = place -= places[length];
    for (uint i = 0; i < count; i++)
        sorted[places[length_of(matrix, first + rows[i])]++] = rows[i];
}

static void pack_window(const Matrix *matrix, Stream *stream, uint first, uint end, uint piece) {
    Slice slice;
    ushort rest[LARGEST_WINDOW], sorted[LARGEST_WINDOW];
    uint count = 0;
    for (uint top = first; top < end; top += WIDTH) {
        if (top + WIDTH <= end && pack_in_order(matrix, stream, &slice, top))
            continue;
        for (uint row = top; row < min(end, top + WIDTH); row++) {
            if (length_of(matrix, row) > LONGEST)
                pack_row(matrix, stream, row, piece);
            else
                rest[count++] = row - first;
        }
    }
    sort_rows(matrix, first, rest, count, sorted);

    slice.runs = 0;
    for (uint done = 0; done < count; done += slice.count) {
        uint if_alone = 0;
        slice.count = min((uint)WIDTH, count - done);
        for (uint lane = 0; lane < slice.count; lane++) {
            slice.rows[lane] = first + sorted[done + lane];
            if_alone += (length_of(matrix, slice.rows[lane]) + WIDTH - 1) / WIDTH * GATHER_COST + TARGET_COST;
        }
        // A row that is far longer than the next ones would make their slice mostly padding.
        if (if_alone < length_of(matrix, slice.rows[0]) * GATHER_COST + TARGET_COST) {
            pack_row(matrix, stream, slice.rows[0], piece);
            slice.count = 1;
        } else {
            find_gathers(matrix, &slice);
            pack_slice(matrix, stream, &slice, first, SCATTERED);
        }
    }
}

// `window` is a work-item's rows, and `piece` the most entries in a piece of a row.
#define WINDOWS uint cols, uint window, uint piece

kernel void measure(CSR, WINDOWS, global uint2 *restrict sizes) {
    const Matrix matrix = {cols, starts, columns, values};
    const uint id = get_global_id(0), first = id * window;
    Stream stream = {0};
    pack_window(&matrix, &stream, first, min(rows, first + window), piece);
    sizes[id] = stream.at;
}

// `places` has the running sums of those sizes, and their total.
kernel void pack(CSR, WINDOWS, global const uint2 *restrict places, uint shares, global Number *restrict packed_values,
                 global uint *restrict words, global uint2 *restrict bounds) {
    const Matrix matrix = {cols, starts, columns, values};
    const uint id = get_global_id(0), first = id * window;
    Stream stream = {places[id], places[get_global_size(0)], shares, packed_values, words, bounds};
    if (id == 0)
        bounds[0] = 0;
    pack_window(&matrix, &stream, first, min(rows, first + window), piece);
}
