// The same matrix with a zero in each row that had no entry.

#include "spmv-csr/number.cl"
#include "spmv-csr/prepare/search.cl"

kernel void mark_empty_rows(uint rows, global const uint *restrict starts, global uint2 *restrict counts) {
    const uint row = get_global_id(0);
    if (row < rows)
        counts[row] = (uint2)(starts[row] == starts[row + 1], 0);
}

kernel void move_starts(uint rows, global const uint *restrict starts, global const uint2 *restrict counts,
                        global uint *restrict new_starts) {
    const uint row = get_global_id(0);
    if (row <= rows)
        new_starts[row] = starts[row] + counts[row].x;
}

// A zero has the column of the entry before it, to keep the columns of a block close together.
kernel void move_entries(CSR, global const uint *restrict new_starts, global uint *restrict new_columns,
                         global Number *restrict new_values) {
    const uint at = get_global_id(0);
    if (at >= new_starts[rows])
        return;
    const uint row = row_at(new_starts, 0, rows, 0, at), entry = starts[row] + at - new_starts[row];
    const bool is_real = entry < starts[row + 1];
    new_columns[at] = is_real ? columns[entry] : entry ? columns[entry - 1] : 0;
    new_values[at] = is_real ? values[entry] : 0;
}
