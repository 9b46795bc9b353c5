// Merge-based CSR (Merrill and Garland, 2016): every work-item does the same work, whatever the rows' lengths.
//
// Merging the rows' ends with the entries' indices gives a path on which each step either adds an entry or finishes a
// row. Each work-item walks ITEMS steps of it. What it has added to a row that it does not finish is carried to the
// work-item that does: by a scan within a group, and by `add_carries` between groups.
//
// An odd ITEMS keeps the work-items off one another's banks.

#include "spmv-csr/carries.cl"
#include "spmv-csr/products.cl"

#define STEPS (GROUP * ITEMS)

// The rows that are finished within that many steps.
INLINE uint rows_within(uint steps, local const uint *ends, uint rows) {
    uint low = 0, high = min(rows, steps);
    while (low < high) {
        const uint middle = (low + high) / 2;
        if (ends[middle] + middle < steps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void merge_path(CSR, VECTORS, CUTS,
                                                                          global Number *restrict carries) {
    local Number terms[STEPS], carried[2][GROUP];
    local uint ends[STEPS + 1], open_rows[GROUP];
    const uint id = get_local_id(0), group = get_group_id(0);
    const uint first_row = cuts[group].row, finished = cuts[group + 1].row - first_row;
    const uint first_entry = cuts[group].entry, entries = cuts[group + 1].entry - first_entry;

    Number products[ITEMS];
    load_products(products, entries, columns + first_entry, values + first_entry, x);
    for (uint row = id; row <= finished; row += GROUP)
        ends[row] = row < finished ? starts[first_row + row + 1] - first_entry : UINT_MAX;
#pragma unroll
    for (uint item = 0; item < ITEMS; item++)
        terms[item * GROUP + id] = products[item];
    barrier(CLK_LOCAL_MEM_FENCE);

    // The first row that this work-item finishes waits for its carry.
    const uint own_row = rows_within(id * ITEMS, ends, finished);
    uint row = own_row, term = id * ITEMS - row;
    Number sum = 0, own_sum = 0;
#pragma unroll
    for (uint step = 0; step < ITEMS; step++) {
        if (term < ends[row]) {
            sum += terms[term++];
        } else {
            if (row == own_row)
                own_sum = sum;
            else
                y[first_row + row] = sum;
            sum = 0;
            row++;
        }
    }

    open_rows[id] = row;
    carried[0][id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint side = 0;
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        if (id >= distance && open_rows[id - distance] == row)
            sum += carried[side][id - distance];
        side ^= 1;
        carried[side][id] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row > own_row)
        y[first_row + own_row] = id ? own_sum + carried[side][id - 1] : own_sum;
    if (id == GROUP - 1)
        carries[group] = sum;
}
