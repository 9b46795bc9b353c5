// Makes a matrix with no empty row from stretches of another's rows: whole rows for `segments`, and their parts in each
// panel for `panels`.
//
// A source is (first entry, entries), or (a column for its zero, 0). `counts` has the lengths of the new rows, to be
// scanned.
//
// GROUP   the work-items of a group

#include "spmv-csr/cut.cl"
#include "spmv-csr/number.cl"
#include "spmv-csr/prepare/facts.cl"
#include "spmv-csr/prepare/search.cl"

#define SOURCES global uint2 *restrict sources, global uint2 *restrict counts

INLINE void set_source(global uint2 *sources, global uint2 *counts, uint row, uint first, uint end, uint column) {
    sources[row] = (uint2)(end > first ? first : column, end - first);
    counts[row] = (uint2)(max(end - first, 1u), 0);
}

// A zero has the column of the entry before it, to keep the columns of a block close together.
kernel void list_rows(CSR, SOURCES) {
    const uint row = get_global_id(0);
    if (row < rows)
        set_source(sources, counts, row, starts[row], starts[row + 1], starts[row] ? columns[starts[row] - 1] : 0);
}

// Each band of `height` rows gets a panel for every `fill` entries.
kernel void count_panels(CSR, uint height, uint fill, global uint2 *restrict firsts) {
    const size_t row = get_global_id(0) * height;
    if (row < rows)
        firsts[get_global_id(0)] =
            (uint2)((max(starts[min(row + height, (size_t)rows)] - starts[row], 1u) - 1) / fill + 1, 0);
}

// The band of a panel, once `firsts` has been scanned.
INLINE uint band_of(uint panel, uint bands, global const uint2 *firsts) {
    uint band = 0;
    for (uint gap = 1 << (31 - clz(bands)); gap; gap /= 2)
        band += band + gap < bands && firsts[band + gap].x <= panel ? gap : 0;
    return band;
}

// A group finds its panel's first column by bisection: the last that leaves no more of the band's entries before it
// than the panel's share. Each work-item narrows down where that is in one row, and leaves (entry, column) in `edges`.
GROUP_KERNEL find_edges(CSR, uint cols, uint height, global const uint2 *restrict firsts,
                        global uint2 *restrict edges) {
    local uint before[32];
    const uint id = get_local_id(0), panel = get_group_id(0), band = band_of(panel, (rows - 1) / height + 1, firsts);
    const uint top = band * height, bottom = min(rows, top + height), row = min(top + id, bottom);
    const uint share =
        (ulong)(starts[bottom] - starts[top]) * (panel - firsts[band].x) / (firsts[band + 1].x - firsts[band].x);
    for (uint bit = id; bit < 32; bit += GROUP)
        before[bit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint start = starts[row];
    uint column = 0, low = start, high = starts[min(row + 1, bottom)];
    for (uint bit = 32 - clz(cols); bit--;) {
        const uint trial = column + (1 << bit);
        uint first = low, end = high;
        while (first < end) {
            const uint middle = first + (end - first) / 2;
            if (columns[middle] < trial)
                first = middle + 1;
            else
                end = middle;
        }
        atomic_add(before + bit, first - start);
        barrier(CLK_LOCAL_MEM_FENCE);
        const bool fits = before[bit] <= share && trial < cols;
        column = fits ? trial : column, low = fits ? first : low, high = fits ? high : first;
    }
    if (id < height)
        edges[panel * height + id] = (uint2)(low, column);
}

kernel void list_parts(CSR, uint count, uint height, global const uint2 *restrict firsts,
                       global const uint2 *restrict edges, SOURCES) {
    const uint part = get_global_id(0), panel = part / height;
    if (part >= count)
        return;
    const uint band = band_of(panel, (rows - 1) / height + 1, firsts), row = band * height + part % height;
    const uint end = panel + 1 < firsts[band + 1].x ? edges[part + height].x : starts[min(row + 1, rows)];
    set_source(sources, counts, part, edges[part].x, end, edges[part].y);
}

kernel void move_starts(uint rows, global const uint2 *restrict counts, global uint *restrict new_starts) {
    if (get_global_id(0) <= rows)
        new_starts[get_global_id(0)] = counts[get_global_id(0)].x;
}

kernel void move_entries(CSR, uint new_rows, global const uint2 *restrict sources,
                         global const uint *restrict new_starts, global uint *restrict new_columns,
                         global Number *restrict new_values) {
    const uint at = get_global_id(0);
    if (at >= new_starts[new_rows])
        return;
    const uint row = row_at(new_starts, 0, new_rows, 0, at), entry = sources[row].x + at - new_starts[row];
    new_columns[at] = sources[row].y ? columns[entry] : entry;
    new_values[at] = sources[row].y ? values[entry] : 0;
}

kernel void cut_panels(uint count, uint height, global const uint *restrict new_starts, global Cut *restrict cuts) {
    const uint panel = get_global_id(0);
    if (panel <= count)
        cuts[panel] = (Cut){panel * height, new_starts[panel * height], 0, 0};
}
