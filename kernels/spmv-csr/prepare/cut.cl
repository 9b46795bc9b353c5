// Cutting a matrix into pieces of equal work.
//
// GROUP   the work-items of a group

#include "spmv-csr/prepare/facts.cl"
#include "spmv-csr/prepare/piece.cl"
#include "spmv-csr/prepare/search.cl"
#include "spmv-csr/window.cl"

// A cut is made every `step` places, of which an entry takes one and a row's end `weight`. It goes back to the start of
// its row if that means at most `slack` entries.
kernel void cut_evenly(uint rows, global const uint *restrict starts, uint pieces, ulong step, uint weight, uint slack,
                       global Cut *restrict cuts) {
    const uint index = get_global_id(0);
    if (index > pieces)
        return;
    const uint row = index ? row_at(starts, 0, rows, weight, index * step) : 0, start = starts[row];
    const ulong begun = start + (ulong)weight * row;
    const uint inside = row < rows ? min(index * step - begun, (ulong)(starts[row + 1] - start)) : 0;
    const bool is_inside = inside > slack;
    const Cut cut = {row, is_inside ? start + inside : start, is_inside ? index - (begun + slack) / step : 0, 0};
    cuts[index] = cut;
}

// A group finds the lowest and the highest column of its piece.
GROUP_KERNEL measure_pieces(uint rows, global const uint *restrict starts, global const uint *restrict columns, CUTS,
                            global uint2 *restrict ranges, FACTS) {
    local uint lowest, highest;
    const Piece piece = piece_of(cuts, get_group_id(0));
    if (get_local_id(0) == 0)
        lowest = UINT_MAX, highest = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint low = UINT_MAX, high = 0;
    for (uint row = get_local_id(0); row <= piece.rows; row += GROUP) {
        const uint2 own = entries_of(piece, starts, rows, row);
        if (own.x < own.y)
            low = min(low, columns[own.x]), high = max(high, columns[own.y - 1]);
    }
    atomic_min(&lowest, low), atomic_max(&highest, high);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        low = min(lowest, highest);
        ranges[get_group_id(0)] = (uint2)(low, highest);
        atomic_max(facts + MOST_ROWS, piece.rows);
        atomic_max(facts + MOST_ENTRIES, piece.end - piece.first);
        atomic_max(facts + SPAN, highest - low);
    }
}

// A group covers its piece's columns with four windows, each from the lowest column that is left, if that can be done.
GROUP_KERNEL find_windows(global const uint *restrict columns, CUTS, global uint *restrict bases, FACTS) {
    local uint lowest[5];
    const Piece piece = piece_of(cuts, get_group_id(0));
    for (uint window = get_local_id(0); window < 5; window += GROUP)
        lowest[window] = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint window = 0, from = 0; window < 5; window++) {
        uint low = UINT_MAX;
        for (uint entry = piece.first + get_local_id(0); from < UINT_MAX && entry < piece.end; entry += GROUP)
            low = columns[entry] >= from ? min(low, columns[entry]) : low;
        atomic_min(lowest + window, low);
        barrier(CLK_LOCAL_MEM_FENCE);
        from = add_sat(lowest[window], WINDOW);
    }
    if (get_local_id(0) == 0) {
        for (uint window = 0; window < 4; window++)
            bases[4 * get_group_id(0) + window] = piece.first < piece.end ? lowest[window] : 0;
        atomic_or(facts + IS_SCATTERED, lowest[4] < UINT_MAX);
    }
}
